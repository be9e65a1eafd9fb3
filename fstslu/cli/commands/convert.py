"""`fstslu convert`."""

from typing import Annotated

import typer

from fstslu.cli.messages import say
from fstslu.cli.outputs import check_output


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
    from fstslu.corpus import read_corpus
    from fstslu.corpus.conversion import convert_corpus, format_for

    to = format_for(output, to)
    if to != "seq":
        check_output(output, "corpus", "OUT", [source])
    lines = read_corpus(source, partition)
    for loss in convert_corpus(lines, output, to):
        say(f"warning: {to} cannot hold {loss}")
    say(f"Converted {len(lines):,} utterance{'s' * (len(lines) > 1)} and wrote {output}")
