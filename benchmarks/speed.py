"""Time fstslu beside the CRFsuite baseline on one core, and print a Markdown table for each corpus.

Needs Linux and the `benchmarks` extra. CORPORA_DIR is as for accuracy.py. Every measurement runs
in a new process, the two sides take turns, and each figure is the median of its rounds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

import timings
from markdown_table import print_header, print_row

LANGUAGES = {"massive-fr": "fr", "massive-zh": "zh"}
THREAD_SETTINGS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]
FSTSLU = [sys.executable, "-m", "fstslu"]
ONE_KERNEL = [sys.executable, Path(__file__).with_name("one_kernel.py")]


class Usage(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Setup:
    """What one corpus's measurements share."""

    training: Path
    unseen: Path
    system: str
    language: str
    baseline: Path
    model: Path
    baseline_model: Path
    rounds: int
    baseline_training_rounds: int

    def texts(self) -> list[str]:
        """Sentences that are not in the training data, each once, so no cache has met them."""
        seen = {row["text"] for row in timings.read_rows(self.training)}
        texts = dict.fromkeys(row["text"] for row in timings.read_rows(self.unseen))
        return [text for text in texts if text not in seen]


def in_new_process(step: Callable[..., float], *arguments: object) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result()


def run(*command: str | Path) -> Usage:
    """A command's wall time and peak memory. The peak counts this process's, so keep this one small."""
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            raise SystemExit(messages.read().decode())
    return Usage(seconds, usage.ru_maxrss * 1024 / 1e6)


def print_result(what: str, ours: str, theirs: str, ratio: str, target: str, met: bool) -> None:
    print_row(what, ours, theirs, ratio, target, "yes" if met else "**no**")


def print_speed_up(what: str, ours: float, theirs: float, unit: str, target: int) -> None:
    ratio = theirs / ours
    times = f"{ours:.2f} {unit}", f"{theirs:.2f} {unit}"
    print_result(what, *times, f"{ratio:.1f}× as fast", f"{target}× as fast", ratio >= target)


def compare_training(setup: Setup) -> None:
    ours: list[float] = []
    # L-BFGS goes last, so that its tagger is the one kept.
    theirs: dict[str, list[float]] = {"PERCEPTRON": [], "LBFGS": []}
    for number in range(max(setup.rounds, setup.baseline_training_rounds)):
        ours.append(
            in_new_process(timings.train_fstslu, setup.training, setup.system, setup.language, setup.model)
        )
        if number < setup.baseline_training_rounds:
            for algorithm, seconds in theirs.items():
                arguments = setup.training, setup.baseline, algorithm, setup.baseline_model
                seconds.append(in_new_process(timings.train_baseline, *arguments))
    print_speed_up("`fstslu.train`, against L-BFGS", median(ours), median(theirs["LBFGS"]), "s", 20)
    print_speed_up(
        "`fstslu.train`, against the perceptron", median(ours), median(theirs["PERCEPTRON"]), "s", 3
    )


def compare_parsing(setup: Setup) -> None:
    texts = setup.texts()
    rounds = [
        (
            in_new_process(timings.parse_singly, setup.model, texts),
            in_new_process(timings.parse_as_batch, setup.model, texts),
            in_new_process(timings.tag_with_baseline, setup.baseline, setup.baseline_model, texts),
        )
        for _ in range(setup.rounds)
    ]
    singly, batched, theirs = (1e6 * median(seconds) for seconds in zip(*rounds, strict=True))
    print_speed_up("`model.parse`, against features and `tag()`", singly, theirs, "µs", 2)
    print_speed_up("`model.parse_batch`, per utterance", batched, theirs, "µs", 5)


def compare_start_up(setup: Setup) -> None:
    parse = [*FSTSLU, "parse", "-m", setup.model, "--", setup.texts()[0]]
    # The first round fills Numba's cache and is not counted.
    rounds = [(run(*parse).seconds, run(*ONE_KERNEL).seconds) for _ in range(setup.rounds + 1)][1:]
    ours, theirs = (median(seconds) for seconds in zip(*rounds, strict=True))
    what, ratio = "`fstslu parse`, against one cached Numba call", ours / theirs
    print_result(what, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ratio:.2f}× as long", "under 2×", ratio < 2)
    for arguments in (["--help"], ["score", setup.unseen, setup.unseen]):
        traced = [sys.executable, "-X", "importtime", "-m", "fstslu", *arguments]
        imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr.split()
        seconds = median(run(*FSTSLU, *arguments).seconds for _ in range(setup.rounds))
        print_result(
            f"`fstslu {arguments[0]}`", f"{seconds:.2f} s", "", "", "no Numba", "numba" not in imports
        )


def compare_sizes(setup: Setup) -> None:
    training = run(
        *FSTSLU,
        "train",
        setup.training,
        "-o",
        setup.model,
        "--language",
        setup.language,
        "--system",
        setup.system,
    )
    parsing = run(*FSTSLU, "parse", "-m", setup.model, "-i", setup.unseen)
    for command, peak, limit in (("train", training.megabytes, 1000), ("parse -i", parsing.megabytes, 300)):
        what = f"Peak memory of `fstslu {command}`"
        print_result(what, f"{peak:.0f} MB", "", "", f"under {limit} MB", peak < limit)
    ours, theirs = (path.stat().st_size / 1e6 for path in (setup.model, setup.baseline_model))
    sizes = f"{ours:.1f} MB", f"{theirs:.1f} MB"
    print_result("Model file", *sizes, f"{ours / theirs:.2f}× as large", "smaller", ours < theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("--baseline", type=Path, default=timings.BASELINE, help="another baseline script")
    parser.add_argument("names", nargs="*", default=["snips", "massive-fr"])
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="the sentences to parse")
    parser.add_argument("--system", default="crf", help="the targets are those of crf")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--baseline-training-rounds", type=int, default=1, help="each takes minutes")
    parser.add_argument("--core", type=int, default=max(os.sched_getaffinity(0)))
    arguments = parser.parse_intermixed_args()
    if min(arguments.rounds, arguments.baseline_training_rounds) < 1:
        parser.error("there must be at least one round")
    folders = [arguments.corpora_dir / name for name in arguments.names]
    inputs = [folder / f"{split}.jsonl" for folder in folders for split in ("train", arguments.split)]
    if missing := [str(path) for path in (arguments.baseline, *inputs) if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")

    os.sched_setaffinity(0, {arguments.core})
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    print(f"One core, median of {arguments.rounds} rounds", end=" ")
    print(f"({arguments.baseline_training_rounds} for the baseline's training).")
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            setup = Setup(
                training=folder / "train.jsonl",
                unseen=folder / f"{arguments.split}.jsonl",
                system=arguments.system,
                language=LANGUAGES.get(folder.name, "en"),
                baseline=arguments.baseline,
                model=Path(scratch, "model.fstslu"),
                baseline_model=Path(scratch, "model.crfsuite"),
                rounds=arguments.rounds,
                baseline_training_rounds=arguments.baseline_training_rounds,
            )
            print(f"\n`{folder.name}`, parsing {len(setup.texts()):,} unseen sentences:\n")
            print_header("What", "fstslu", "Baseline", "Ratio", "Target", "Met")
            for compare in (compare_training, compare_parsing, compare_start_up, compare_sizes):
                compare(setup)


if __name__ == "__main__":
    main()
