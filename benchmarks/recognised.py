"""Score and time recogniser output beside the baseline, and print Markdown tables.

DSTC2_DIR holds SPLIT.jsonl and SPLIT.KIND.jsonl. The gain is split between lattice input and training.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import timings
from markdown_table import print_header, print_row

import fstslu
from fstslu.scoring import score

KINDS = ["live-nbest", "batch-nbest", "batch-sausage"]


def first_guess(words: fstslu.WordLattice) -> str:
    return next((words.spell(labels)[0] for labels, _ in words.strings(1)), "")


def seconds_each(work: Callable[[object], object], inputs: list) -> float:
    work(inputs[0])
    started = time.perf_counter()
    for given in inputs:
        work(given)
    return (time.perf_counter() - started) / len(inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DSTC2_DIR")
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--baseline", type=Path, default=timings.BASELINE, help="another baseline script")
    parser.add_argument("--large", type=Path, help="a large lattice file, to time")
    arguments = parser.parse_intermixed_args()
    folder, split = arguments.folder, arguments.split
    training, references = (fstslu.read_corpus(folder / f"{name}.jsonl") for name in ("train", split))
    dev = fstslu.read_corpus(folder / "dev.jsonl") if split == "test" else None
    plain, timed = fstslu.train(training), {}

    def cell(model: fstslu.Model, inputs: list) -> str:
        report = score(references, model.parse_batch(inputs))
        return f"{report.cver:.1f} / {report.intent:.1f}"

    texts = [line.text for line in references]
    print(f"CVER / intent accuracy on `{split}`. On transcripts: {cell(plain, texts)}.\n")
    print_header("Output", "First guess", "Whole output", "Trained with `--asr`", "That model on transcripts")
    for kind in arguments.kinds:
        by_id = {words.id: words for words in fstslu.read_lattices(folder / f"{split}.{kind}.jsonl")}
        heard = [by_id[line.id] for line in references]
        paths = [folder / f"{name}.{kind}.jsonl" for name in ("train", "dev")[: 1 + bool(dev)]]
        adapted, guesses = fstslu.train(training, dev, asr=paths), list(map(first_guess, heard))
        print_row(
            f"`{kind}`", cell(plain, guesses), cell(plain, heard), cell(adapted, heard), cell(adapted, texts)
        )
        timed[f"`{kind}`"] = plain.parse, heard
        timed[f"`{kind}`, trained with `--asr`"] = adapted.parse, heard
    baseline = timings.import_file(arguments.baseline).Baseline(timings.read_rows(folder / "train.jsonl"))
    if arguments.large:
        timed["Reading and parsing the large lattice"] = (
            lambda path: plain.parse(fstslu.read_lattices(path)[0]),
            [arguments.large] * 5,
        )
    print()
    print_header("Input", "fstslu (µs)", "The baseline's `parse` of a text (µs)", "Ratio")
    for name, (work, inputs) in timed.items():
        rounds = [
            (seconds_each(work, inputs[:1000]), seconds_each(baseline.parse, texts[:1000])) for _ in range(3)
        ]
        ours, theirs = (1e6 * median(seconds) for seconds in zip(*rounds, strict=True))
        print_row(name, f"{ours:,.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}× as long")


if __name__ == "__main__":
    main()
