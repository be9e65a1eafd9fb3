"""OpenFst's binary format. OpenFst's own reader trusts its input, so this one never calls it."""

import math
import struct
from collections.abc import Iterator

import numpy as np

from fstslu._io.files import FilePath, name_of, read_start
from fstslu.errors import InputError
from fstslu.lattice.formats import Options, stem_of
from fstslu.lattice.formats.draft import Draft
from fstslu.lattice.formats.records import MAX_RECORD_LINES, MAX_RECORD_SIZE, shown
from fstslu.lattice.formats.symbols import Symbols
from fstslu.lattice.openfst import MAGIC
from fstslu.lattice.words import WordLattice

_TABLE_MAGIC = 2125658996
_HAS_INPUTS, _HAS_OUTPUTS, _IS_ALIGNED = 1, 2, 4
_ARC = np.dtype([("input", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])
_CONST_STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u4", 2)])


class _Cursor:
    def __init__(self, data: bytes, place: str) -> None:
        self._data, self._at, self.place = data, 0, place

    @property
    def is_at_end(self) -> bool:
        return self._at == len(self._data)

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._data) - self._at:
            raise InputError(self.place, f"the file is truncated or damaged at byte {self._at:,}")
        self._at += size
        return self._data[self._at - size : self._at]

    def unpack(self, layout: str) -> tuple:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def string(self) -> str:
        try:
            return self.take(*self.unpack("<i")).decode()
        except UnicodeDecodeError:
            raise InputError(self.place, f"the text before byte {self._at:,} is not UTF-8") from None

    def array(self, kind: np.dtype, count: int, is_aligned: bool) -> np.ndarray:
        self.take(-self._at % 16 if is_aligned else 0)
        return np.frombuffer(self.take(count * kind.itemsize), kind)

    def check_count(self, count: int, what: str) -> None:
        if count > MAX_RECORD_LINES:
            raise InputError(self.place, f"the file has more than {MAX_RECORD_LINES:,} {what}")


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The one lattice of a `vector` or `const` FST. A transducer's words are its outputs."""
    place, data = name_of(path), read_start(path, MAX_RECORD_SIZE + 1)
    if len(data) > MAX_RECORD_SIZE:
        raise InputError(place, f"the lattice is longer than {MAX_RECORD_SIZE:,} bytes")
    cursor = _Cursor(data, place)
    if cursor.unpack("<i") != (MAGIC,):
        raise InputError(place, "not a binary OpenFst file")
    layout, arc_type = cursor.string(), cursor.string()
    if layout not in ("vector", "const") or arc_type not in ("standard", "log"):
        cause = f"only vector and const FSTs of standard or log arcs can be read, not {shown(layout)}"
        raise InputError(place, f"{cause} of {shown(arc_type)}")
    version, flags, _, start, states, arc_count = cursor.unpack("<iiQqqq")
    cursor.check_count(states, "states")
    tables = [_read_table(cursor) for flag in (_HAS_INPUTS, _HAS_OUTPUTS) if flags & flag]
    if layout == "vector":
        finals, counts, arcs = _read_vector(cursor, states)
    else:
        finals, counts, arcs = _read_const(cursor, states, arc_count, version == 1 or flags & _IS_ALIGNED > 0)
    if not 0 <= start < len(finals):
        raise InputError(place, "the start state is missing, so no path leads to the end")
    for target in arcs["target"][(arcs["target"] < 0) | (arcs["target"] >= len(finals))][:1]:
        raise InputError(place, f"an arc leads to state {target}, which is missing")

    # An acceptor may have only its input table.
    has_table = flags & _HAS_OUTPUTS or (tables and (arcs["input"] == arcs["output"]).all())
    labels, beside = arcs["output"].tolist(), Symbols(path, options)
    if has_table and options.words is None:
        words = tables[-1] | {0: ""}
        for label in set(labels) - set(words):
            raise InputError(place, f"word {label} is not in the file's symbol table")
    else:
        words = {label: beside.word(label, place) for label in set(labels)}
    with np.errstate(invalid="ignore"):
        costs = arcs["cost"].astype(float)
    ends = {state: cost for state, cost in enumerate(finals) if cost != math.inf}
    nodes = np.arange(len(finals)).repeat(counts), arcs["target"].astype(np.int64)
    draft = Draft(place, lambda _: place, *nodes, [words[label] for label in labels], costs, start, ends)
    yield place, draft.lattice(stem_of(path))


def _read_table(cursor: _Cursor) -> dict[int, str]:
    if cursor.unpack("<i") != (_TABLE_MAGIC,):
        raise InputError(cursor.place, "a symbol table is damaged")
    cursor.string()
    _, size = cursor.unpack("<qq")
    cursor.check_count(size, "symbols")
    entries = ((cursor.string(), cursor.unpack("<q")[0]) for _ in range(size))
    return {label: symbol for symbol, label in entries}


def _read_vector(cursor: _Cursor, states: int) -> tuple[list[float], list[int], np.ndarray]:
    finals: list[float] = []
    counts, arcs = [], []
    # A file that was written to a pipe does not count its states.
    while not cursor.is_at_end if states == -1 else len(finals) < states:
        final, count = cursor.unpack("<fq")
        finals.append(final)
        counts.append(count)
        arcs.append(cursor.take(count * _ARC.itemsize))
        cursor.check_count(len(finals), "states")
    return finals, counts, np.frombuffer(b"".join(arcs), _ARC)


def _read_const(
    cursor: _Cursor, states: int, arcs: int, is_aligned: bool
) -> tuple[list[float], list[int], np.ndarray]:
    rows = cursor.array(_CONST_STATE, states, is_aligned)
    counts = rows["arcs"].astype(np.int64)
    if counts.sum() != arcs or (rows["first"] != counts.cumsum() - counts).any():
        raise InputError(cursor.place, "the file is damaged: its states and its arcs do not agree")
    return rows["final"].tolist(), counts.tolist(), cursor.array(_ARC, arcs, is_aligned)
