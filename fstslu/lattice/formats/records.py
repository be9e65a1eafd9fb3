"""Cutting a text file into the records that each hold one lattice, and reading their numbers."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fstslu._io.files import FilePath, check_utf8, name_of, read_blocks
from fstslu.errors import InputError

MAX_RECORD_SIZE = 64_000_000
MAX_RECORD_LINES = 1_000_000
# A boundary that the end of a block cuts in two is found with the next block.
_OVERLAP = 200

PlaceOf = Callable[[int], str]
"""The file and line of an item, by its index."""
Column = Sequence[str] | np.ndarray
"""Fields as written, or numbers that are already read."""


class Record(NamedTuple):
    """Some whole lines of a file, the first of which has the number `line`."""

    name: str
    line: int
    text: str

    def place(self, offset: int = 0) -> str:
        """The file and line, `offset` lines into the record."""
        return f"{self.name}:{self.line + offset}"

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """The place and the fields of each line that is not blank."""
        for offset, line in enumerate(self.text.split("\n")):
            if fields := line.split():
                yield self.place(offset), fields


def read_records(path: FilePath, boundary: re.Pattern[str] | None = None) -> Iterator[Record]:
    """Stream the records that are not blank. Each match of `boundary` ends one."""
    name, line, text = name_of(path), 1, ""
    for block in read_blocks(path):
        searched, start = max(0, len(text) - _OVERLAP), 0
        text += block
        for found in boundary.finditer(text, searched) if boundary else ():
            yield from _checked(Record(name, line, text[start : found.end()]))
            line += text.count("\n", start, found.end())
            start = found.end()
        text = text[start:]
        _check_size(Record(name, line, text))
    yield from _checked(Record(name, line, text))


def _checked(record: Record) -> Iterator[Record]:
    _check_size(record)
    check_utf8(record.text, record.name, record.line)
    # Files joined with `cat` keep their byte-order marks.
    text = record.text.replace("\ufeff", "")
    if text and not text.isspace():
        yield record._replace(text=text)


def _check_size(record: Record) -> None:
    if len(record.text) > MAX_RECORD_SIZE:
        raise InputError(record.place(), f"the lattice is longer than {MAX_RECORD_SIZE:,} characters")
    if len(record.text) > MAX_RECORD_LINES and record.text.count("\n") > MAX_RECORD_LINES:
        raise InputError(record.place(), f"the lattice has more than {MAX_RECORD_LINES:,} lines")


def shown(written: str) -> str:
    """A field, short enough for a message."""
    return repr(written if len(written) <= 40 else f"{written[:37]}...")


def is_number(written: str) -> bool:
    """Whether a field is a number, be it NaN."""
    try:
        float(written)
    except ValueError:
        return False
    return True


def number(written: str, what: str, place: str) -> float:
    """A field's number, which may be infinite. `what` names the field in a message."""
    with suppress(ValueError):
        if not math.isnan(value := float(written)):
            return value
        raise InputError(place, f"the {what} is NaN, not a number")
    raise InputError(place, f"the {what} {shown(written)} is not a number")


def amount(written: str, what: str, place: str) -> float:
    """A number that is finite and not negative, such as a time or a probability."""
    if not 0 <= (value := number(written, what, place)) < 1e30:
        raise InputError(place, f"the {what} {shown(written)} must be finite and not negative")
    return value


def index(written: str, what: str, place: str) -> int:
    """A whole number from 0 up, such as a node's."""
    if not (written.isascii() and written.isdecimal() and len(written) <= 15):
        raise InputError(place, f"the {what} {shown(written)} is not a whole number from 0 up")
    return int(written)


def numbers(column: Column, what: str, place_of: PlaceOf) -> np.ndarray:
    """`number` for a whole column."""
    if isinstance(column, np.ndarray):
        return column
    with suppress(ValueError):
        if not np.isnan(values := np.fromiter(map(float, column), float, len(column))).any():
            return values
    return np.array([number(written, what, place_of(at)) for at, written in enumerate(column)])


def amounts(column: Column, what: str, place_of: PlaceOf) -> np.ndarray:
    """`amount` for a whole column."""
    values = numbers(column, what, place_of)
    for at in np.flatnonzero((values < 0) | (values >= 1e30)).tolist():
        amount(str(column[at]), what, place_of(at))
    return values


def indices(column: Column, what: str, place_of: PlaceOf) -> np.ndarray:
    """`index` for a whole column."""
    values = numbers(column, what, place_of)
    for at in np.flatnonzero((values < 0) | (values >= 1e15) | (values != values.round())).tolist():
        index(f"{values[at]:g}", what, place_of(at))
    return values.astype(np.int64)
