"""What `fstslu parse` prints. The workers decode and encode JSON, so the main process only moves bytes."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fstslu.batch.batches import Answer
from fstslu.batch.bulk import Entry, Refusal, answer_share
from fstslu.batch.workers import Workers
from fstslu.cli.json_output import encode_json_lines, print_bytes
from fstslu.cli.messages import say
from fstslu.corpus import Parse

if TYPE_CHECKING:
    from fstslu.model import Model


class Run(NamedTuple):
    """What to parse, and how. Each method returns the number of bad lines."""

    model: "Model"
    shares: Iterable[list[Entry]]
    workers: Workers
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
        from fstslu.cli.terminal.parses import show_parses

        refused = 0

        def results() -> Iterator[tuple[str | int | None, list[Parse]]]:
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
    model: "Model", share: list[Entry], now: datetime | None, nbest: int
) -> tuple[bytes, int, list[str]]:
    outcomes = answer_share(model, share, now=now, nbest=nbest)
    lines = encode_json_lines(
        it.to_dict(with_alternatives=nbest > 1) if isinstance(it, Answer) else it.to_dict() for it in outcomes
    )
    return lines, len(outcomes), [str(it.error) for it in outcomes if isinstance(it, Refusal)]
