"""`fstslu eval`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli import prepare_process
from fstslu.cli.options import AsJson, Dask, Jobs, ModelPath, Now, ShowErrors, Threshold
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
    jobs: Jobs = 1,
    dask: Dask = None,
) -> None:
    """Parse a labelled corpus with a model, and score the result."""
    from fstslu.batch.bulk import best_parses
    from fstslu.batch.workers import open_workers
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
    with open_workers(jobs, dask, prepare_process) as workers, progress_bar() as progress:
        for share in best_parses(model, requests, now or datetime.now(), workers):
            hypotheses += share
            progress("parsing", len(hypotheses), len(requests))
    print_report(score(references, hypotheses), as_json=as_json, show_errors=show_errors)
