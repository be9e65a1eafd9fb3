"""Print what rejection costs in scope, and how many sentences that are out of scope it catches.

CORPORA_DIR and the names are as for accuracy.py. No model sees such a sentence in training. A corpus that has
none of its own is given CLINC150's.
"""

import argparse
from pathlib import Path

from accuracy import LANGUAGES
from markdown_table import print_header, print_row

import fstslu

NAMES = ["snips:10-shot", "snips:303", "snips", "clinc-banking:10-shot", "clinc150:10-shot", "clinc150"]
NAMES += ["hwu64:10-shot", "massive-en:10-shot", "massive-en", "hint3-sofmattress"]


def share_right(model: fstslu.Model, lines: list[fstslu.Utterance]) -> str:
    parses = model.parse_batch(line.text for line in lines)
    right = sum(parse.intent == line.intent for parse, line in zip(parses, lines, strict=True))
    return f"{100 * right / len(lines):.1f}" if lines else ""


def measure(corpora_dir: Path, name: str, split: str, threshold: float) -> None:
    corpus, _, sample = name.partition(":")
    folder = corpora_dir / corpus
    if not (path := folder / f"{split}.jsonl").exists():
        return
    training = fstslu.read_corpus(folder / (f"train.{sample}.jsonl" if sample else "train.jsonl"))
    model = fstslu.train(training, language=LANGUAGES.get(corpus, "en")).with_threshold(threshold)
    lines = fstslu.read_corpus(path)
    in_scope, near = [it for it in lines if it.intent], [it for it in lines if not it.intent]
    mixed = share_right(model, lines) if near else ""
    if (path := folder / f"{split}.near-scope.jsonl").exists():
        near = fstslu.read_corpus(path)
    if not (path := folder / f"{split}.out-of-scope.jsonl").exists():
        path = corpora_dir / "clinc150" / path.name
    shares = (share_right(model, it) for it in (in_scope, fstslu.read_corpus(path), near))
    print_row(f"`{name}`", share_right(model.with_threshold(0), in_scope), *shares, mixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir", type=Path, metavar="CORPORA_DIR")
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--threshold", type=float, default=0.5)
    arguments = parser.parse_intermixed_args()
    print_header("Corpus", "Right, rejection off", "Right", "Far rejected", "Near rejected", "Right, mixed")
    for name in arguments.names:
        measure(arguments.corpora_dir, name, arguments.split, arguments.threshold)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
