"""Train with and without categorisation, and print the concept value error rates as a Markdown table.

Categorisation is the built-in word categories, and the finding of numbers, dates and times as features.
CORPORA_DIR holds a folder for each corpus, with train.jsonl, dev.jsonl and test.jsonl.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from accuracy import LANGUAGES
from markdown_table import print_header, print_row

import fstslu
from fstslu.features.class_spans import ClassFinder
from fstslu.scoring import score

CORPORA = ["nlupp-hotels", "massive-fr"]
# The day on which NLU++ resolves its relative dates.
NOW = datetime(2022, 3, 15, 9)


@contextmanager
def without_categorisation() -> Iterator[None]:
    """The rules still give a tagged concept its value; only the taggers are kept from them."""
    with (
        patch("fstslu.systems.frontend.word_categories", lambda language: {}),
        patch.object(ClassFinder, "_values", lambda *_: ()),
    ):
        yield


def error_rate(folder: Path, split: str, system: str, seed: int) -> float:
    training, references = (fstslu.read_corpus(folder / f"{name}.jsonl") for name in ("train", split))
    model = fstslu.train(training, system=system, language=LANGUAGES.get(folder.name, "en"), seed=seed)
    return score(references, [model.parse(line.text, now=line.now or NOW) for line in references]).cver or 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("names", nargs="*", default=CORPORA)
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--systems", default="sfst,svm")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    print(f"Seed {arguments.seed}, `{arguments.split}` split, CVER in percent.\n")
    print_header("Corpus", "System", "Without", "With", "Relative change")
    for name in arguments.names:
        for system in arguments.systems.split(","):
            run = arguments.corpora_dir / name, arguments.split, system, arguments.seed
            with without_categorisation():
                before = error_rate(*run)
            after = error_rate(*run)
            change = f"{after / before - 1:+.1%}" if before else ""
            print_row(f"`{name}`", f"`{system}`", f"{before:.1f}", f"{after:.1f}", change)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
