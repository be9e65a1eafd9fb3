"""Time each system and the vote beside the whole baseline, in one process on one core.

CORPORA_DIR is as for accuracy.py. The two sides take turns at parsing, and each figure is a median of three.
"""

import argparse
import os
import resource
import time
from pathlib import Path
from statistics import median

import timings
from accuracy import LANGUAGES
from markdown_table import print_header, print_row
from recognised import seconds_each

import fstslu

FIVE = "crf,logpos,svm,sfst,mt"


def measure(folder: Path, baseline_path: Path, systems: list[str]) -> None:
    corpus, dev, test = (fstslu.read_corpus(folder / f"{split}.jsonl") for split in ("train", "dev", "test"))
    language, texts = LANGUAGES.get(folder.name, "en"), [line.text for line in test][:700]
    fstslu.train(corpus[::50], dev[:50], system=f"default,{FIVE}", language=language)  # Loads the kernels.
    rows, module = timings.read_rows(folder / "train.jsonl"), timings.import_file(baseline_path)
    started = time.perf_counter()
    baseline = module.Baseline(rows)
    their_training = time.perf_counter() - started
    print(f"\n`{folder.name}`. The baseline trains in {their_training:.0f} s.\n")
    print_header("System", "Training (s)", "As fast", "`parse` (µs)", "The baseline's (µs)", "As fast")
    for system in systems:
        started = time.perf_counter()
        model = fstslu.train(corpus, dev, system=system, language=language)
        training = time.perf_counter() - started
        # Each round has sentences of its own, so that no cache has met them.
        rounds = [
            (seconds_each(model.parse, texts[at::3]), seconds_each(baseline.parse, texts[at::3]))
            for at in range(3)
        ]
        ours, theirs = (1e6 * median(seconds) for seconds in zip(*rounds, strict=True))
        cells = f"{training:.1f}", f"{their_training / training:.1f}×", f"{ours:.0f}", f"{theirs:.0f}"
        print_row(f"`{system}`", *cells, f"{theirs / ours:.1f}×")
    print(f"\nPeak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("--baseline", type=Path, default=timings.BASELINE, help="another baseline script")
    parser.add_argument("names", nargs="*", default=["snips", "massive-fr"])
    parser.add_argument("--systems", nargs="+", default=["default", *FIVE.split(","), FIVE, "ensemble"])
    arguments = parser.parse_intermixed_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in arguments.names:
        measure(arguments.corpora_dir / name, arguments.baseline, arguments.systems)


if __name__ == "__main__":
    main()
