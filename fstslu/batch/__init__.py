"""Answering a stream of requests in batches and in constant memory, for the command line and the server.

A file's lines, of which some may be bad, stay unread until they reach a worker.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from fstslu.corpus import Parse, read_extras
from fstslu.corpus.formats.jsonl import decode_json_line, same_json
from fstslu.errors import FstsluError, InputError
from fstslu.lattice import WordLattice, read_input

if TYPE_CHECKING:
    from fstslu.batch.workers import Workers
    from fstslu.model import Model

Item = TypeVar("Item")

BATCH_SIZE = 512

# A share is some 500 short lines. Long lines and lattices make it shorter, and so bound its memory.
_SHARE, _A_LINE, _A_LATTICE = 100_000, 150, 5_000


@dataclass(frozen=True)
class Request:
    """One utterance to parse. `place` is its file and line, for messages, and `row` its JSON line."""

    place: str
    words: str | WordLattice
    id: str | int | None = None
    now: datetime | None = None
    context: dict[str, Any] | None = None
    lists: dict[str, list[Any]] | None = None
    row: dict[str, Any] | None = None


def read_request(row: dict[str, Any], place: str) -> Request:
    """The request that a JSON line describes."""
    return Request(place, read_input(row, place), **read_extras(row, place), row=row)


def runs(
    items: Iterable[Item],
    size: int,
    *,
    weight: Callable[[Item], int] | None = None,
    alike: Callable[[Item, Item], bool] | None = None,
) -> Iterator[list[Item]]:
    """Runs that end once they hold `size` items, or that `weight`, and whose items are `alike`.

    A full run is given without reading further. If the stream fails, the run so far comes before the error.
    """
    run: list[Item] = []
    held = 0
    try:
        for item in items:
            if alike and run and not alike(run[0], item):
                yield run
                run, held = [], 0
            run.append(item)
            held += weight(item) if weight else 1
            if held >= size:
                yield run
                run, held = [], 0
    except FstsluError:
        if run:
            yield run
        raise
    if run:
        yield run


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
    for batch in _outcomes_in_batches(model, requests, now=now, nbest=nbest, batch_size=batch_size):
        if isinstance(batch, InputError):
            raise batch
        yield batch


def _outcomes_in_batches(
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


Line = tuple[str, str, bool]
"""A place, its line, and whether that is JSON. Plain tuples are the cheapest to send to a worker."""
Entry = Line | Request | InputError


class Refusal(NamedTuple):
    """Why a line has no answer, and its id if it got as far as having one."""

    error: InputError
    id: str | int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON line that stands in for the answer."""
        number = self.error.place.rpartition(":")[2]
        row = {"id": self.id, "line": int(number) if number.isdecimal() else None, "error": str(self.error)}
        return {key: value for key, value in row.items() if value is not None}


def read_entry(entry: Entry) -> Request | Refusal:
    """The request that an entry makes, or what is wrong with it."""
    if not isinstance(entry, tuple):
        return entry if isinstance(entry, Request) else Refusal(entry)
    place, line, is_json = entry
    if not is_json:
        return Request(place, line)
    row: dict[str, Any] = {}
    try:
        row = decode_json_line(line, place)
        return read_request(row, place)
    except InputError as error:
        return Refusal(error, row["id"] if type(row.get("id")) in (str, int) else None)


def shares(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """The entries in runs that are each worth a trip to a worker."""
    return runs(entries, _SHARE, weight=_weight)


def answer_share(
    model: Model, share: list[Entry], *, now: datetime | None, nbest: int = 1
) -> list[Answer | Refusal]:
    """An answer or a refusal for each entry, in order."""
    read = list(map(read_entry, share))
    requests = [it for it in read if isinstance(it, Request)]
    batches = _outcomes_in_batches(model, requests, now=now, nbest=nbest, batch_size=len(share))
    outcomes = (outcome for batch in batches for outcome in (batch if isinstance(batch, list) else [batch]))
    answers: list[Answer | Refusal] = []
    for request in read:
        if isinstance(request, Refusal):
            answers.append(request)
        else:
            outcome = next(outcomes)
            answers.append(Refusal(outcome, request.id) if isinstance(outcome, InputError) else outcome)
    return answers


def best_parses(
    model: Model, requests: Iterable[Request], now: datetime, workers: Workers
) -> Iterator[list[Parse]]:
    """Each request's best reading, a share at a time. For scoring, so a bad request stops the run."""
    return workers.map(partial(_best_parses, now=now), model, shares(requests))


def _best_parses(model: Model, share: list[Any], now: datetime) -> list[Parse]:
    return [answer.readings[0] for batch in answer_in_batches(model, share, now=now) for answer in batch]


def _weight(entry: Entry) -> int:
    if isinstance(entry, tuple):
        return _A_LINE + len(entry[1])
    if isinstance(entry, Request):
        return _A_LINE + len(entry.words) if isinstance(entry.words, str) else _A_LATTICE
    return _A_LINE
