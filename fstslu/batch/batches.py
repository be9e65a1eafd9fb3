"""Parsing a stream of requests in batches, in constant memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from fstslu.batch.batching import runs
from fstslu.batch.requests import Request
from fstslu.corpus import Parse
from fstslu.corpus.json_lines import same_json
from fstslu.errors import FstsluError, InputError

if TYPE_CHECKING:
    from fstslu.model import Model

BATCH_SIZE = 512


class Answer(NamedTuple):
    """A request and its readings, best first."""

    request: Request
    readings: list[Parse]

    def to_dict(self, *, with_alternatives: bool = False) -> dict[str, Any]:
        """The JSON line: the request's id, the best reading, and perhaps the others."""
        best, *others = self.readings
        row = best.to_dict() if self.request.id is None else {"id": self.request.id, **best.to_dict()}
        if with_alternatives:
            row["alternatives"] = [other.to_dict() for other in others]
        return row


def answer_in_batches(
    model: Model,
    requests: Iterable[Request],
    *,
    now: datetime | None = None,
    nbest: int = 1,
    batch_size: int = BATCH_SIZE,
) -> Iterator[list[Answer]]:
    """Every request's answer, in order. A bad request raises only after all before it are answered."""
    for batch in outcomes_in_batches(model, requests, now=now, nbest=nbest, batch_size=batch_size):
        if isinstance(batch, InputError):
            raise batch
        yield batch


def outcomes_in_batches(
    model: Model, requests: Iterable[Request], *, now: datetime | None, nbest: int, batch_size: int
) -> Iterator[list[Answer] | InputError]:
    """`answer_in_batches`, which gives an error in each bad request's place and goes on."""
    for batch in runs(requests, batch_size, alike=_same_settings):
        try:
            answers = _answer(model, batch, now, nbest)
        except FstsluError:
            # The model cannot say which line was at fault, so take them one at a time.
            for request in batch:
                try:
                    answers = _answer(model, [request], now, nbest)
                except FstsluError as error:
                    yield InputError(request.place, str(error))
                else:
                    yield answers
        else:
            yield answers


def _answer(model: Model, batch: list[Request], default_now: datetime | None, nbest: int) -> list[Answer]:
    now, context = batch[0].now or default_now, batch[0].context
    model = model.with_lists(batch[0].lists) if batch[0].lists else model
    if nbest > 1:
        return [
            Answer(request, model.nbest(request.words, nbest, now=now, context=context)) for request in batch
        ]
    parses = model.parse_batch([request.words for request in batch], now=now, context=context)
    return [Answer(request, [parse]) for request, parse in zip(batch, parses, strict=True)]


def _same_settings(first: Request, second: Request) -> bool:
    # Equal instants in two time zones may fall on different days.
    same_zone = (first.now and first.now.tzinfo) == (second.now and second.now.tzinfo)
    return (
        first.now == second.now
        and same_zone
        and same_json(first.context, second.context)
        and same_json(first.lists, second.lists)
    )
