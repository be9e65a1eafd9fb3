"""Arc arrays to and from `pynini.Fst`, in one call each way, through OpenFst's binary format."""

import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pynini

_MAGIC = 2125659606
_EXPANDED_AND_MUTABLE = 3
_VECTOR_HEADER = struct.pack("<ii6si8sii", _MAGIC, 6, b"vector", 8, b"standard", 2, 0)
_CONST_COUNTS_AT = struct.calcsize("<ii5si8siiQ")


def to_fst(links: np.ndarray, costs: np.ndarray, finals: np.ndarray) -> "pynini.Fst":
    """A tropical FST that starts at state 0. Rows of `links` are source, target, input, output, by source."""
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
    sizes = struct.pack("<Qqqq", _EXPANDED_AND_MUTABLE, 0, states, 0)
    return pynini.Fst.read_from_string(_VECTOR_HEADER + sizes + cells.tobytes())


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
