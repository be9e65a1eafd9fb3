"""`fstslu parse`."""

import sys
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from typing import Annotated

import typer

import fstslu
from fstslu.cli import prepare_process
from fstslu.cli.options import AsJson, Dask, Jobs, ModelPath, Now, Threshold
from fstslu.cli.terminal.progress import progress_bar

_SOME_LINES_BAD = 3


def parse(
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Sentences, each in quotes.")
    ] = None,
    model_path: ModelPath = None,
    input_path: Annotated[
        str | None,
        typer.Option(
            "--input", "-i", metavar="FILE", help="Texts, JSON Lines or lattices; - for standard input."
        ),
    ] = None,
    as_json: AsJson = False,
    nbest: Annotated[int, typer.Option(metavar="N", min=1, help="Give up to N readings of each input.")] = 1,
    now: Now = None,
    threshold: Threshold = None,
    jobs: Jobs = 1,
    dask: Dask = None,
) -> None:
    """Find the intent and the concepts of each input.

    Prints one JSON line for each input when the output is not a terminal.
    A bad line gets an error line, and the exit status is then 3.
    """
    if not texts and input_path is None:
        if sys.stdin.isatty():
            raise typer.BadParameter("give a sentence in quotes, or a file with -i")
        input_path = "-"

    from fstslu.batch.bulk import Entry, shares
    from fstslu.batch.workers import open_workers
    from fstslu.cli.answers_output import Run
    from fstslu.cli.inputs import may_wait_for_answers, read_arguments, read_entries

    entries: Iterable[Entry] = read_arguments(texts or [])
    if input_path is not None:
        entries = chain(entries, read_entries(input_path))
    model = fstslu.load(model_path)
    if threshold is not None:
        model = model.with_threshold(threshold)
    with open_workers(jobs, dask, prepare_process) as workers:
        is_dialogue = not workers.are_elsewhere and bool(input_path and may_wait_for_answers(input_path))
        if is_dialogue:
            run = Run(model, ([entry] for entry in entries), workers, now, nbest)
        else:
            # One clock for all lines, whatever the workers' time zones.
            run = Run(model, shares(entries), workers, now or datetime.now(), nbest)
        if sys.stdout.isatty() and not as_json:
            refused = run.show()
        else:
            # A bar would be drawn over results that reach the screen, and a pipe's may.
            with progress_bar(
                wanted=bool(input_path) and not is_dialogue and _output_is_a_file()
            ) as progress:
                refused = run.print_json(progress)
    if refused:
        raise typer.Exit(_SOME_LINES_BAD)


def _output_is_a_file() -> bool:
    return not sys.stdout.isatty() and sys.stdout.seekable()
