"""`fstslu score`."""

from typing import Annotated

import typer

from fstslu.cli.options import AsJson, ShowErrors
from fstslu.errors import FstsluError


def score(
    reference: Annotated[str, typer.Argument(metavar="REFERENCE", help="The labelled utterances.")],
    hypothesis: Annotated[str, typer.Argument(metavar="HYPOTHESIS", help="Their parses, from any tool.")],
    as_json: AsJson = False,
    show_errors: ShowErrors = False,
) -> None:
    """Score parses against labelled utterances, joined by id."""
    from fstslu import scoring
    from fstslu.cli.report_output import print_report
    from fstslu.corpus import read_corpus

    if reference == hypothesis == "-":
        raise FstsluError("only one of the two files can be standard input")
    pairs = scoring.pair_by_id(read_corpus(reference, prefer="test"), read_corpus(hypothesis, prefer="test"))
    references, hypotheses = zip(*pairs, strict=True)
    print_report(scoring.score(references, hypotheses), as_json=as_json, show_errors=show_errors)
