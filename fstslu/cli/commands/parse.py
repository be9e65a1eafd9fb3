"""`fstslu parse`. The workers decode and encode JSON, so the main process only moves bytes."""

import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from fstslu.cli import prepare_process
from fstslu.cli.options import AsJson, Dask, Jobs, ModelPath, Now, Threshold, load_model
from fstslu.cli.outputs import encode_json_lines, print_bytes, progress_bar, say

if TYPE_CHECKING:
    from fstslu.batch import Entry
    from fstslu.batch.workers import Workers
    from fstslu.corpus import Parse
    from fstslu.model import Model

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

    from fstslu.batch import shares
    from fstslu.batch.workers import open_workers
    from fstslu.cli.inputs import may_wait_for_answers, read_arguments, read_entries

    entries: Iterable[Entry] = read_arguments(texts or [])
    if input_path is not None:
        entries = chain(entries, read_entries(input_path))
    model = load_model(model_path, threshold)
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


class Run(NamedTuple):
    """What to parse, and how. Each method returns the number of bad lines."""

    model: "Model"
    shares: Iterable[list["Entry"]]
    workers: "Workers"
    now: datetime | None
    nbest: int

    def print_json(self, progress: Callable[[str, int, int], None]) -> int:
        """A JSON line for each entry."""
        done = refused = 0
        encode = partial(_encoded, now=self.now, nbest=self.nbest)
        for lines, count, errors in self.workers.map(encode, self.model, self.shares):
            print_bytes(lines)
            for error in errors:
                say(f"error: {error}")
            done, refused = done + count, refused + len(errors)
            progress("parsing", done, 0)
        return refused

    def show(self) -> int:
        """Highlighted sentences, for a terminal."""
        from fstslu.batch import Answer, answer_share
        from fstslu.cli.terminal import show_parses

        refused = 0

        def results() -> Iterator[tuple[str | int | None, list["Parse"]]]:
            nonlocal refused
            answer = partial(answer_share, now=self.now, nbest=self.nbest)
            for share in self.workers.map(answer, self.model, self.shares):
                for outcome in share:
                    if isinstance(outcome, Answer):
                        yield outcome.request.id, outcome.readings
                    else:
                        say(f"error: {outcome.error}")
                        refused += 1

        show_parses(results())
        return refused


def _encoded(
    model: "Model", share: list["Entry"], now: datetime | None, nbest: int
) -> tuple[bytes, int, list[str]]:
    from fstslu.batch import Answer, Refusal, answer_share

    outcomes = answer_share(model, share, now=now, nbest=nbest)
    lines = encode_json_lines(
        it.to_dict(with_alternatives=nbest > 1) if isinstance(it, Answer) else it.to_dict() for it in outcomes
    )
    return lines, len(outcomes), [str(it.error) for it in outcomes if isinstance(it, Refusal)]
