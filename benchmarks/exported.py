"""Run an exported model.fst on a corpus with OpenFst's own programs, and print a Markdown table.

CORPUS_DIR holds train.jsonl, dev.jsonl and test.jsonl. Debian's libfst-tools must be installed.
fstslu only splits the sentences into words and gives the scores of `model.parse` beside those of the file.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from markdown_table import print_header, print_row

import fstslu
from fstslu._export import export_model
from fstslu.corpus import Parse
from fstslu.text import tokenise

DECODE = (
    "fstcompile --acceptor --isymbols=words.txt | fstcompose - model.fst | fstshortestpath | fsttopsort"
    " | fstprint --osymbols=marks.txt"
)
Reading = tuple[str | None, set[tuple[str, int, int]]]


def shell(command: str, folder: str, text: str = "") -> str:
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        input=text,
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def decode(text: str, known: set[str], folder: str) -> Reading | None:
    """The intent and the concepts on the best path, if there is a path."""
    tokens = tokenise(text)
    arcs = [f"{at} {at + 1} {it.word if it.word in known else '<unk>'}\n" for at, it in enumerate(tokens)]
    rows = [line.split("\t") for line in shell(DECODE, folder, f"{''.join(arcs)}{len(arcs)}\n").splitlines()]
    intent, concepts, read, opened = None, set(), 0, ("", 0)
    for word, mark in (row[2:4] for row in rows if len(row) > 3):
        kind, _, name = mark.partition(":")
        if kind == "intent":
            intent = name
        elif kind == "open":
            opened = name, tokens[read].start
        elif kind == "close":
            concepts.add((*opened, tokens[read - 1].end))
        read += word != "0"
    return (intent, concepts) if rows else None


def reading(parse: Parse) -> Reading:
    return parse.intent, {(it.name, it.start, it.end) for it in parse.concepts}


def scores(found: list[Reading | None], references: list[Reading]) -> list[str]:
    pairs = [(it, right) for it, right in zip(found, references, strict=True) if it]
    concepts = sum(len(it[1]) for it in (*filter(None, found), *references))
    shares = (
        len(pairs) / len(found),
        sum(it[0] == right[0] for it, right in pairs) / len(found),
        2 * sum(len(it[1] & right[1]) for it, right in pairs) / max(concepts, 1),
    )
    return [f"{100 * share:.1f}" for share in shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_dir", type=Path, metavar="CORPUS_DIR")
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="tune on dev, report on test")
    parser.add_argument("--systems", default="sfst,mt")
    arguments = parser.parse_args()
    training, lines = (
        fstslu.read_corpus(arguments.corpus_dir / f"{it}.jsonl") for it in ("train", arguments.split)
    )
    texts, references = [line.text for line in lines], list(map(reading, lines))
    print_header("System", "Decoder", "MB", "Has a path", "Intent", "Span F1")
    for system in arguments.systems.split(","):
        model = fstslu.train(training, system=system)
        with tempfile.TemporaryDirectory() as folder:
            export_model(model, folder)
            size = Path(folder, "model.fst").stat().st_size / 1e6
            shell("fstprint --save_isymbols=words.txt --save_osymbols=marks.txt model.fst /dev/null", folder)
            known = set(Path(folder, "words.txt").read_text("utf-8").split()[::2])
            # Read once for each sentence, so in the layout that loads fastest.
            shell(
                "fstsymbols --clear_isymbols --clear_osymbols model.fst | fstconvert --fst_type=const - m",
                folder,
            )
            Path(folder, "m").replace(Path(folder, "model.fst"))
            found = [decode(text, known, folder) for text in texts]
        print_row(f"`{system}`", "`model.fst`", f"{size:.1f}", *scores(found, references))
        print_row(
            f"`{system}`", "`model.parse`", "", *scores([*map(reading, model.parse_batch(texts))], references)
        )


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
