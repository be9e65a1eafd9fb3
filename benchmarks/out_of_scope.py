"""Print how many sentences in scope each model gets right, and how many of CLINC150's others it rejects.

CORPORA_DIR and the names are as for accuracy.py. No model sees a sentence that is out of scope in training.
"""

import argparse
from pathlib import Path

from accuracy import CORPORA, LANGUAGES
from markdown_table import print_header, print_row

import fstslu
from fstslu.scoring import score


def measure(corpora_dir: Path, name: str, split: str, thresholds: list[float]) -> None:
    corpus, _, sample = name.partition(":")
    training = fstslu.read_corpus(
        corpora_dir / corpus / (f"train.{sample}.jsonl" if sample else "train.jsonl")
    )
    model = fstslu.train(training, language=LANGUAGES.get(corpus, "en"))
    references = fstslu.read_corpus(corpora_dir / corpus / f"{split}.jsonl")
    others = fstslu.read_corpus(corpora_dir / "clinc150" / f"{split}.out-of-scope.jsonl")
    for threshold in thresholds:
        parse = model.with_threshold(threshold).parse_batch
        report = score(references, parse(line.text for line in references))
        rejected = 100 * sum(it.out_of_scope for it in parse(line.text for line in others)) / len(others)
        error = report.calibration["intents"].ece
        print_row(f"`{name}`", f"{threshold:g}", f"{report.intent:.1f}", f"{rejected:.1f}", f"{error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("names", nargs="*", default=["clinc150", *CORPORA, "snips:303", "massive-fr:303"])
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[0, 0.5, 0.9])
    arguments = parser.parse_intermixed_args()
    print_header(
        "Corpus", "Threshold", "In scope: right (%)", "Out of scope: rejected (%)", "Calibration error"
    )
    for name in arguments.names:
        measure(arguments.corpora_dir, name, arguments.split, arguments.thresholds)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
