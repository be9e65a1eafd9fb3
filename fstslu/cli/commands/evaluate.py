"""`fstslu eval` and `fstslu score`: the scores of a model, or of any tool's parses."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli import prepare_process
from fstslu.cli.options import AsJson, Dask, Jobs, ModelPath, Now, ShowErrors, Threshold, load_model
from fstslu.cli.outputs import print_json_lines, progress_bar
from fstslu.errors import FstsluError

if TYPE_CHECKING:
    from fstslu.corpus import Parse
    from fstslu.scoring import Report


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
    from fstslu.batch import best_parses
    from fstslu.batch.workers import open_workers
    from fstslu.cli.inputs import read_requests, recognised, transcripts

    if corpus == asr == "-":
        raise FstsluError("only one of the two files can be standard input")
    references = fstslu.read_corpus(corpus, prefer="test")
    requests = transcripts(references) if asr is None else recognised(references, list(read_requests(asr)))
    model = load_model(model_path, threshold)
    hypotheses: list[Parse] = []
    with open_workers(jobs, dask, prepare_process) as workers, progress_bar() as progress:
        for share in best_parses(model, requests, now or datetime.now(), workers):
            hypotheses += share
            progress("parsing", len(hypotheses), len(requests))
    _print_report(fstslu.score(references, hypotheses), as_json=as_json, show_errors=show_errors)


def score(
    reference: Annotated[str, typer.Argument(metavar="REFERENCE", help="The labelled utterances.")],
    hypothesis: Annotated[str, typer.Argument(metavar="HYPOTHESIS", help="Their parses, from any tool.")],
    as_json: AsJson = False,
    show_errors: ShowErrors = False,
) -> None:
    """Score parses against labelled utterances, joined by id."""
    from fstslu import scoring

    if reference == hypothesis == "-":
        raise FstsluError("only one of the two files can be standard input")
    pairs = scoring.pair_by_id(
        fstslu.read_corpus(reference, prefer="test"), fstslu.read_corpus(hypothesis, prefer="test")
    )
    references, hypotheses = zip(*pairs, strict=True)
    _print_report(scoring.score(references, hypotheses), as_json=as_json, show_errors=show_errors)


def _print_report(report: "Report", *, as_json: bool, show_errors: bool) -> None:
    """Print one JSON object, or tables. The wrong utterances, which may be thousands, only on request."""
    if as_json:
        scores = report.to_dict()
        if not show_errors:
            del scores["mistakes"]
        print_json_lines([scores])
    else:
        from fstslu.cli.terminal import show_report

        show_report(report, show_errors=show_errors)
