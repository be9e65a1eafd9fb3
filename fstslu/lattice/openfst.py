"""Arc arrays to and from `pynini.Fst`, in one call each way, through OpenFst's binary format."""

import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from fstslu._io.storage import State, array, typed

if TYPE_CHECKING:
    import pynini

MAGIC = 2125659606
_EXPANDED_AND_MUTABLE = 3
_VECTOR_HEADER = struct.pack("<ii6si8sii", MAGIC, 6, b"vector", 8, b"standard", 2, 0)
_CONST_COUNTS_AT = struct.calcsize("<ii5si8siiQ")


def to_fst(arcs: np.ndarray, costs: np.ndarray, finals: np.ndarray, start: int = 0) -> "pynini.Fst":
    """A tropical FST. Rows of `links` are source, target, input, output, by source."""
    return to_fsts(arcs, costs, finals, [(start, len(finals), len(arcs))])[0]


def to_fsts(
    links: np.ndarray, costs: np.ndarray, finals: np.ndarray, sizes: Iterable[tuple[int, int, int]]
) -> "list[pynini.Fst]":
    """Several FSTs laid end to end, each with its start and its numbers of states and arcs.

    Sources count through them all, and targets within each.
    """
    import pynini

    states, sources = len(finals), links[:, 0]
    counts = np.bincount(sources, minlength=states)
    # A state takes three 32-bit cells (final weight, 64-bit arc count), and each of its arcs four.
    cells = np.zeros(3 * states + 4 * len(links), "<i4")
    weights = cells.view("<f4")
    state_at = 3 * np.arange(states) + 4 * (counts.cumsum() - counts)
    weights[state_at] = finals
    cells[state_at + 1] = counts
    arc_at = 3 * sources + np.arange(3, 3 + 4 * len(links), 4)
    cells[arc_at] = links[:, 2]
    cells[arc_at + 1] = links[:, 3]
    weights[arc_at + 2] = costs
    cells[arc_at + 3] = links[:, 1]
    fsts, end = [], 0
    for start, states, arcs in sizes:
        header, begin = _VECTOR_HEADER + _pack_sizes(_EXPANDED_AND_MUTABLE, start, states, 0), end
        end += 3 * states + 4 * arcs
        fsts.append(pynini.Fst.read_from_string(header + cells[begin:end].tobytes()))
    return fsts


pack_arc = struct.Struct("<iifi").pack
"""Input label, output label, cost and target, for `from_packed`."""
_pack_state = struct.Struct("<fq").pack
_pack_sizes = struct.Struct("<Qqqq").pack


def from_packed(arcs: list[list[bytes]], finals: list[float], start: int = 0) -> "pynini.Fst":
    """A tropical FST from each state's packed arcs. For a few dozen arcs this beats NumPy's overhead."""
    import pynini

    parts = [_VECTOR_HEADER, _pack_sizes(_EXPANDED_AND_MUTABLE, start, len(arcs), 0)]
    for leaving, final in zip(arcs, finals, strict=True):
        parts.append(_pack_state(final, len(leaving)))
        parts += leaving
    return pynini.Fst.read_from_string(b"".join(parts))


def from_fst(fst: "pynini.Fst") -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The links, costs, final costs and start state of a tropical FST. The start is -1 if it is empty."""
    import pywrapfst

    data = pywrapfst.convert(fst, "const").write_to_string()
    start, states, arcs = struct.unpack_from("<qqq", data, _CONST_COUNTS_AT)
    # Counted from the end, since symbol tables may follow the header.
    cells = np.frombuffer(data, "<i4", offset=len(data) - 20 * states - 16 * arcs)
    state_rows, arc_rows = cells[: 5 * states].reshape(-1, 5), cells[5 * states :].reshape(-1, 4)
    links = np.empty((arcs, 4), np.int32)
    links[:, 0] = np.arange(states).repeat(state_rows[:, 2])
    links[:, 1] = arc_rows[:, 3]
    links[:, 2:] = arc_rows[:, :2]
    return links, arc_rows[:, 2].view("<f4").astype(float), state_rows[:, 0].view("<f4").astype(float), start


def symbol_table(name: str, symbols: Iterable[str]) -> "pynini.SymbolTable":
    """A table that numbers distinct symbols from 1, after `<eps>`."""
    import pynini

    table = pynini.SymbolTable(name)
    table.add_symbol("<eps>")
    for symbol in symbols:
        table.add_symbol(symbol)
    return table


def fst_state(fst: "pynini.Fst") -> State:
    """A static FST as a model file holds it. OpenFst's reader trusts its input, so it never gets a file's."""
    arcs, costs, finals, start = from_fst(fst)
    ends = np.flatnonzero(finals < np.inf).astype(np.int32)
    weights = {"costs": costs.astype(np.float32), "finals": finals[ends].astype(np.float32)}
    return {"states": len(finals), "start": start, "links": arcs, "ends": ends, **weights}


def fst_from_state(state: State, inputs: int, outputs: int) -> "pynini.Fst":
    """The FST that gave `state`, sorted by input. Its labels must be below `inputs` and `outputs`."""
    import pynini

    arcs = array(state["links"], np.int32, (None, 4))
    count, start = typed(state["states"], int), typed(state["start"], int)
    if start < 0:
        return pynini.Fst()
    if not start < count <= len(arcs) + 1 or (np.diff(arcs[:, 0]) < 0).any():
        raise ValueError("a transducer's states are out of order")
    for column, bound in enumerate((count, count, inputs, outputs)):
        array(arcs[:, column], np.int32, (None,), below=bound)
    finals, ends = np.full(count, np.inf), array(state["ends"], np.int32, (None,), below=count)
    finals[ends] = array(state["finals"], np.float32, (len(ends),))
    costs = array(state["costs"], np.float32, (len(arcs),))
    if min(costs.min(initial=0), finals.min()) < -1e30:
        raise ValueError("a weight is so low that a path's sum would overflow")
    return to_fst(arcs, costs, finals, start).arcsort("ilabel")
