"""One utterance to parse, with the settings that came with it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fstslu.corpus import read_extras
from fstslu.lattice import WordLattice, read_input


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
