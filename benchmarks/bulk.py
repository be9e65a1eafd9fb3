"""Time `fstslu parse -i` on many lines beside `parse_batch`, and print a Markdown table.

Needs Linux and two idle cores. The lines are those of CORPUS, repeated. Times include start-up.
Memory is the peak of the largest process, on a tenth of the lines and on all of them.
"""

import argparse
import json
import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import timings
from markdown_table import print_header, print_row
from speed import FSTSLU, THREAD_SETTINGS, in_new_process, run

A_CALL = 10_000


def write_input(path: Path, texts: list[str], count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(cycle(texts), count)):
            print(text if path.suffix == ".txt" else json.dumps({"id": number, "text": text}), file=file)
    return path


def parse_batch_seconds(path: Path, texts: list[str], count: int) -> float:
    """Only the calls are timed, with the model loaded and warm."""
    import fstslu

    model, lines, seconds = fstslu.load(path), islice(cycle(texts), count), 0.0
    model.parse_batch(texts[:100])
    while batch := list(islice(lines, A_CALL)):
        started = time.perf_counter()
        model.parse_batch(batch)
        seconds += time.perf_counter() - started
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a JSON Lines corpus")
    parser.add_argument("--model", type=Path, help="by default, one trained on the corpus")
    parser.add_argument("--lines", type=int, default=1_000_000)
    arguments = parser.parse_args()
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    texts = [" ".join(row["text"].split()) for row in timings.read_rows(arguments.corpus)]
    count = arguments.lines
    with tempfile.TemporaryDirectory() as folder:
        model = arguments.model or Path(folder, "model")
        if not arguments.model:
            run(*FSTSLU, "train", arguments.corpus, "-o", model)
        library = in_new_process(parse_batch_seconds, model, texts, count)
        print_header("Input", "Jobs", "Lines a second", "Speed", "Target", "MB, a tenth", "MB, all")
        print_row("`parse_batch`", "1", f"{count / library:,.0f}", "", "", "", "")
        for extension in (".txt", ".jsonl"):
            paths = [write_input(Path(folder, f"{n}{extension}"), texts, n) for n in (count // 10, count)]
            against = library
            for jobs, base, target in (("1", "`parse_batch`", 0.5), ("2", "one job", 1.6)):
                tenth, whole = (run(*FSTSLU, "parse", "-m", model, "-i", it, "--jobs", jobs) for it in paths)
                speeds = (
                    f"{count / whole.seconds:,.0f}",
                    f"{against / whole.seconds:.2f}× {base}",
                    f"{target}×",
                )
                print_row(f"`{extension}`", jobs, *speeds, f"{tenth.megabytes:.0f}", f"{whole.megabytes:.0f}")
                against = whole.seconds


if __name__ == "__main__":
    main()
