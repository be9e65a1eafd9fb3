"""`fstslu eval`."""

from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli.options import AsJson, ModelPath, Now, ShowErrors, Threshold
from fstslu.cli.terminal.progress import progress_bar
from fstslu.errors import FstsluError

if TYPE_CHECKING:
    from fstslu.corpus import Parse


def evaluate(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="The labelled utterances.")],
    model_path: ModelPath = None,
    asr: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Recogniser output to parse in place of the texts, joined by id."),
    ] = None,
    now: Now = None,
    as_json: AsJson = False,
    show_errors: ShowErrors = False,
    threshold: Threshold = None,
) -> None:
    """Parse a labelled corpus with a model, and score the result."""
    from fstslu.answering.batches import answer_in_batches
    from fstslu.cli.inputs import read_requests
    from fstslu.cli.references import recognised, transcripts
    from fstslu.cli.report_output import print_report
    from fstslu.corpus import read_corpus
    from fstslu.scoring import score

    if corpus == asr == "-":
        raise FstsluError("only one of the two files can be standard input")
    references = read_corpus(corpus, prefer="test")
    requests = transcripts(references) if asr is None else recognised(references, list(read_requests(asr)))
    model = fstslu.load(model_path)
    if threshold is not None:
        model = model.with_threshold(threshold)
    hypotheses: list[Parse] = []
    with progress_bar() as progress:
        for batch in answer_in_batches(model, requests, now=now):
            hypotheses += (answer.readings[0] for answer in batch)
            progress("parsing", len(hypotheses), len(requests))
    print_report(score(references, hypotheses), as_json=as_json, show_errors=show_errors)
