"""The `key=value` lines of HTK's Standard Lattice Format, as a header and two tables of columns."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fstslu.errors import InputError
from fstslu.lattice.formats.records import Column, Record, shown

_FIELD = re.compile(r"""([^\s=]+)=("(?:\\.|[^"\\])*"(?!\S)|'(?:\\.|[^'\\=])*'(?!\S)|(?:\\.|\S)*)|(\S+)""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""^['"]|[\\\s=\x00-\x1f\ufeff]""")
_EXACT_DIGITS = 15
_HEADER_KEYS = {"NODES": "N", "LINKS": "L", "U": "UTTERANCE", "S": "SUBLAT"}
_NODE_KEYS = {"I": "I", "time": "t", "WORD": "W", "L": "L"}
EXTRA_SCORES = {"ds": "duscale", **{f"x{number}": f"x{number}scale" for number in range(1, 10)}}
"""The keys of a link's further scores, each with that of its scale in the header."""
_LINK_KEYS = {
    "START": "S",
    "END": "E",
    "WORD": "W",
    "acoustic": "a",
    "language": "l",
    "ngram": "n",
    "posterior": "p",
    **{key: key for key in ("r", *EXTRA_SCORES)},
}


class Table(NamedTuple):
    """The nodes or the links of a lattice: their lines in the record, and a column for each short key.

    A line that lacks a key has "" in its column.
    """

    record: Record
    offsets: Sequence[int]
    columns: Mapping[str, Column]

    def place_of(self, row: int) -> str:
        """A row's file and line."""
        return self.record.place(self.offsets[row])

    def column(self, key: str, default: str = "") -> Column:
        """Each row's value for a key."""
        values = self.columns.get(key, [""] * len(self.offsets))
        return values if self.first_without(key) is None else [value or default for value in values]

    def first_without(self, key: str) -> int | None:
        """The first row that lacks a key, if any does."""
        values = self.columns.get(key, [""] if self.offsets else [])
        return None if isinstance(values, np.ndarray) or "" not in values else values.index("")


class Fields(NamedTuple):
    """`header` has each key's value and place."""

    header: dict[str, tuple[str, str]]
    nodes: Table
    links: Table


def read_fields(record: Record) -> Fields:
    """A lattice's fields, with their values as written."""
    return _read_in_bulk(record) or _read_by_line(record)


def unescaped(value: str) -> str:
    """A value without its quotes and escapes. HTK writes bytes beyond ASCII in octal."""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    if "\\" not in value:
        return value
    data = _ESCAPE.sub(lambda it: bytes([int(it[1], 8)]) if len(it[1]) == 3 else it[1], value.encode())
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def escaped(text: str) -> str:
    """A text as a value."""
    return _NEEDS_ESCAPE.sub(lambda it: "".join(f"\\{byte:03o}" for byte in it[0].encode()), text)


def _read_by_line(record: Record) -> Fields:
    header: dict[str, tuple[str, str]] = {}
    rows: dict[str, dict[int, dict[str, str]]] = {"I": {}, "J": {}}
    for offset, line in enumerate(record.text.split("\n")):
        if line.strip() in ("", ".") or line.lstrip().startswith("#"):
            continue
        fields = {}
        for key, value, stray in _FIELD.findall(line):
            if stray.startswith("#"):
                break
            if stray or not (value or (key[0].islower() and len(key) > 1)):
                hint = "; the file may be truncated" if offset == record.text.count("\n") else ""
                raise InputError(record.place(offset), f"expected key=value, not {shown(stray or key)}{hint}")
            fields[key] = value
        if "J" in fields or "I" in fields:
            rows["J" if "J" in fields else "I"][offset] = fields
        else:
            header |= {_HEADER_KEYS.get(key, key): (it, record.place(offset)) for key, it in fields.items()}
    return Fields(header, _table(record, rows["I"], _NODE_KEYS), _table(record, rows["J"], _LINK_KEYS))


def _table(record: Record, rows: dict[int, dict[str, str]], keys: dict[str, str]) -> Table:
    columns = {
        short: [row.get(short) or row.get(long, "") for row in rows.values()] for long, short in keys.items()
    }
    return Table(record, list(rows), {key: column for key, column in columns.items() if any(column)})


def _read_in_bulk(record: Record) -> Fields | None:
    """The usual layout, read a column at a time: all nodes, then all links, each kind with the same keys."""
    text = record.text
    node_start, node_end = _lines_of(text, "\nI=")
    link_start, link_end = _lines_of(text, "\nJ=")
    if not 0 <= node_start < node_end <= link_start < link_end:
        return None
    first_node = text.count("\n", 0, node_start) + 1
    nodes = _bulk_table(record, text[node_start:node_end], first_node, _NODE_KEYS)
    if nodes is None:
        return None
    first_link = first_node + len(nodes.offsets) + text.count("\n", node_end, link_start)
    links = _bulk_table(record, text[link_start:link_end], first_link, _LINK_KEYS)
    between_and_after = (text[node_end:link_start] + text[link_end:]).split("\n")
    if links is None or any(line.strip()[:1] not in ("", "#", ".") for line in between_and_after):
        return None
    top = _read_by_line(record._replace(text=text[: node_start + 1]))
    return None if top.nodes.offsets or top.links.offsets else Fields(top.header, nodes, links)


def _lines_of(text: str, opening: str) -> tuple[int, int]:
    return text.find(opening), text.find("\n", text.rfind(opening) + 1)


def _bulk_table(record: Record, block: str, first: int, keys: dict[str, str]) -> Table | None:
    """`block` has a line feed before each of its lines."""
    if "#" in block or '"' in block or ("\\" in block and re.search(r"\\\s", block)):
        return None
    data = np.frombuffer(f"{block}\n".encode(), np.uint8)
    lines = np.flatnonzero(data == ord("\n"))[:-1]
    is_space = data <= ord(" ")
    starts = np.flatnonzero(is_space[:-1] > is_space[1:]) + 1
    ends = np.flatnonzero(is_space[:-1] < is_space[1:]) + 1
    if (
        (ends - starts < 3).any()
        or (data[starts + 1] != ord("=")).any()
        or (data[starts + 2] == ord("'")).any()
    ):
        return None
    if (data[lines + 1] != data[1]).any():
        return None
    columns: dict[str, Column] = {}
    letters = data[starts]
    for key in (it for it in keys.values() if len(it) == 1):
        fields = np.flatnonzero(letters == ord(key))
        if not len(fields):
            continue
        firsts, lasts = starts[fields] + 2, ends[fields]
        if len(fields) != len(lines) or (firsts < lines).any() or (firsts[:-1] > lines[1:]).any():
            return None
        values = None if key == "W" else _decimals(data, firsts, lasts)
        # The key comes first in the pattern, so that the search can skip to it.
        columns[key] = re.findall(rf"(?a){key}=(?<=\s{key}=)(\S+)", block) if values is None else values
        if len(columns[key]) != len(lines):
            return None
    return Table(record, range(first, first + len(lines)), columns)


def _decimals(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
    """The numbers between these bytes, if all are as plain as -12.5. This is much faster than `float`."""
    is_negative = data[starts] == ord("-")
    lengths = ends - starts - is_negative
    if not 0 < lengths.min() <= lengths.max() <= _EXACT_DIGITS:
        return None
    # Numbers are aligned on the right, and padded with zeros.
    places = np.arange(lengths.max(), 0, -1)[:, None]
    cells = np.where(places > lengths, np.uint8(ord("0")), data.take(ends - places, mode="clip"))
    is_point = cells == ord(".")
    digits, points = cells - np.uint8(ord("0")), is_point.sum(0)
    if ((digits > 9) > is_point).any() or (points > (lengths > 1)).any():
        return None
    values, scales = np.zeros(len(starts)), np.ones(len(starts))
    for place, digit, point in zip(places[:, 0].tolist(), digits, is_point, strict=True):
        if point.any():
            values, scales[point] = np.where(point, values, values * 10 + digit), 10.0 ** (place - 1)
        else:
            values = values * 10 + digit
    return np.where(is_negative, -values, values) / scales
