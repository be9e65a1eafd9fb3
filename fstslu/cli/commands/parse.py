"""`fstslu parse`."""

import sys
from itertools import chain
from typing import Annotated

import typer

import fstslu
from fstslu.cli.json_output import print_json_lines
from fstslu.cli.options import AsJson, ModelPath, Now, Threshold
from fstslu.cli.terminal.progress import progress_bar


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
) -> None:
    """Find the intent and the concepts of each input.

    Prints one JSON line for each input when the output is not a terminal.
    """
    if not texts and input_path is None:
        if sys.stdin.isatty():
            raise typer.BadParameter("give a sentence in quotes, or a file with -i")
        input_path = "-"

    from fstslu.answering.batches import BATCH_SIZE, answer_in_batches
    from fstslu.cli.inputs import may_wait_for_answers, read_arguments, read_requests

    requests = read_arguments(texts or [])
    if input_path is not None:
        requests = chain(requests, read_requests(input_path))
    is_dialogue = input_path is not None and may_wait_for_answers(input_path)
    model = fstslu.load(model_path)
    if threshold is not None:
        model = model.with_threshold(threshold)
    batches = answer_in_batches(
        model, requests, now=now, nbest=nbest, batch_size=1 if is_dialogue else BATCH_SIZE
    )

    if sys.stdout.isatty() and not as_json:
        from fstslu.cli.terminal.parses import show_parses

        show_parses((request.id, readings) for batch in batches for request, readings in batch)
        return
    # A bar would be drawn over results that reach the screen, and a pipe's may.
    with progress_bar(wanted=input_path is not None and not is_dialogue and _output_is_a_file()) as progress:
        done = 0
        for batch in batches:
            print_json_lines(answer.to_dict(with_alternatives=nbest > 1) for answer in batch)
            done += len(batch)
            progress("parsing", done, 0)


def _output_is_a_file() -> bool:
    return not sys.stdout.isatty() and sys.stdout.seekable()
