"""`fstslu check` and `fstslu convert`: the tools for a corpus's files."""

from typing import Annotated

import typer

import fstslu
from fstslu._io.printing import printable
from fstslu.cli.options import AsJson
from fstslu.cli.outputs import check_output, print_json_lines, say
from fstslu.errors import FstsluError

_PLACES_SHOWN = 5


def check(
    corpora: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="Labelled utterances, in any format.")
    ],
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="A test set that should share no utterance.")
    ] = None,
    rare: Annotated[
        int, typer.Option(metavar="N", min=0, help="A label with fewer distinct utterances is rare.")
    ] = 3,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on conflicting labels or overlap.")] = False,
    as_json: AsJson = False,
) -> None:
    """Report a corpus's conflicting labels, duplicates, rare concepts and overlap with a test set."""
    from fstslu.corpus import read_corpora, read_corpus
    from fstslu.corpus.checking import KINDS, check_corpus

    lines = read_corpora(corpora, prefer="train")
    findings = check_corpus(lines, [] if test is None else read_corpus(test, prefer="test"), rare)
    by_kind = {kind: [it.to_dict() for it in findings if it.kind == kind] for kind in KINDS}
    if as_json:
        print_json_lines([{"utterances": len(lines), **by_kind}])
    else:
        for _, message, (first, *others) in findings:
            shown = others[:_PLACES_SHOWN] + ["..."] * (len(others) > _PLACES_SHOWN)
            print(printable(f"{first}: {message}" + f" (see {', '.join(shown)})" * bool(others)))
        counts = "; ".join(f"{KINDS[kind]}: {len(found):,}" for kind, found in by_kind.items() if found)
        print(f"Utterances: {len(lines):,}; {counts or 'nothing to report'}")
    if strict and (by_kind["conflicts"] or by_kind["overlap"]):
        raise FstsluError("the corpus has conflicting labels, or overlaps the test set")


def convert(
    source: Annotated[str, typer.Argument(metavar="IN", help="A corpus in any format, or a folder.")],
    output: Annotated[str, typer.Argument(metavar="OUT", help="The file to write, or a folder/ for seq.in.")],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="jsonl, csv, tsv, rasa, snips-json, snips-yaml, conll or seq. By default, as OUT ends.",
        ),
    ] = None,
    partition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a file that has several: train, dev, test or all.")
    ] = None,
) -> None:
    """Write a corpus in another format, and say what that format cannot hold."""
    from fstslu.corpus.conversion import convert_corpus, format_for

    to = format_for(output, to)
    if to != "seq":
        check_output(output, "corpus", "OUT", [source])
    lines = fstslu.read_corpus(source, partition)
    for loss in convert_corpus(lines, output, to):
        say(f"warning: {to} cannot hold {loss}")
    say(f"Converted {len(lines):,} utterance{'s' * (len(lines) > 1)} and wrote {output}")
