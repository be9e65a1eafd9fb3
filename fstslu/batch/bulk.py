"""Answering a file's lines, of which some may be bad. They stay unread until they reach a worker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from fstslu.batch.batches import Answer, answer_in_batches, outcomes_in_batches
from fstslu.batch.batching import runs
from fstslu.batch.requests import Request, read_request
from fstslu.corpus import Parse
from fstslu.corpus.json_lines import decode_json_line
from fstslu.errors import InputError

if TYPE_CHECKING:
    from fstslu.batch.workers import Workers
    from fstslu.model import Model

Line = tuple[str, str, bool]
"""A place, its line, and whether that is JSON. Plain tuples are the cheapest to send to a worker."""
Entry = Line | Request | InputError

# A share is some 500 short lines. Long lines and lattices make it shorter, and so bound its memory.
_SHARE, _A_LINE, _A_LATTICE = 100_000, 150, 5_000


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
    batches = outcomes_in_batches(model, requests, now=now, nbest=nbest, batch_size=len(share))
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
