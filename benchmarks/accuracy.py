"""Train on each corpus and print its scores as a Markdown table.

CORPORA_DIR holds a folder for each corpus, with train.jsonl, dev.jsonl and test.jsonl.
A name such as snips:303 trains on that folder's train.303.jsonl.
"""

import argparse
from datetime import datetime
from pathlib import Path

from markdown_table import print_header, print_row

import fstslu
from fstslu.scoring import score

CORPORA = ["snips", "massive-en", "massive-fr", "massive-zh"]
NOW = {"nlupp-hotels": datetime(2022, 3, 15, 9)}
LANGUAGES = {"massive-fr": "fr", "massive-zh": "zh"}


def measure(corpora_dir: Path, name: str, split: str, system: str, seed: int) -> None:
    corpus, _, sample = name.partition(":")
    folder = corpora_dir / corpus
    training = fstslu.read_corpus(folder / (f"train.{sample}.jsonl" if sample else "train.jsonl"))
    references = fstslu.read_corpus(folder / f"{split}.jsonl")
    # No development set: the baseline has none, and it may be the split that is scored.
    model = fstslu.train(training, system=system, language=LANGUAGES.get(corpus, "en"), seed=seed)
    report = score(
        references, [model.parse(line.text, now=line.now or NOW.get(corpus)) for line in references]
    )
    lenient = score(references, model.with_threshold(0).parse_batch(line.text for line in references))
    rates = (report.f1, lenient.intent, report.intent, report.exact, report.cer, report.cver)
    errors = [
        f"{it.ece:.3f}" if (it := report.calibration.get(kind)) else "" for kind in ("intents", "concepts")
    ]
    print_row(f"`{name}`", *("" if rate is None else f"{rate:.1f}" for rate in rates), *errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("names", nargs="*", default=CORPORA)
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--system", default="default")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    print(f"System `{arguments.system}`, seed {arguments.seed}, `{arguments.split}` split, in percent.\n")
    print_header(
        "Corpus",
        "Span F1",
        "Intent, rejection off",
        "Intent",
        "Exact",
        "CER",
        "CVER",
        "ECE, intents",
        "ECE, concepts",
    )
    for name in arguments.names:
        measure(arguments.corpora_dir, name, arguments.split, arguments.system, arguments.seed)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
