"""The path of a lattice that is nearest to a reference."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice.graph import SOURCE, TARGET, Graph

_MAX_CELLS = 20_000_000


def oracle(graph: Graph, symbols: Sequence[Hashable], reference: Sequence[Hashable]) -> tuple[int, list[int]]:
    """The fewest substitutions, insertions and deletions of any path, and the cheapest such path's arcs.

    `symbols` has what each arc says, or None.
    """
    if len(graph.finals) * (len(reference) + 1) > _MAX_CELLS:
        raise FstsluError("the lattice is too large to align with its reference; prune it first")
    remaining = graph.backward(semiring="tropical")
    if remaining[0] == math.inf:
        return len(reference), []
    sources, targets = graph.arcs[:, SOURCE], graph.arcs[:, TARGET]
    with np.errstate(invalid="ignore"):
        detours = np.nan_to_num(graph.costs + remaining[targets] - remaining[sources], posinf=0.0)
        stops = np.where(graph.finals < math.inf, graph.finals - remaining, math.inf)
    # Costs are shrunk until no path's add up to one error, so they only break ties.
    shrink = 0.5 / (1.0 + detours.sum() + stops[stops < math.inf].sum())
    ties, places = (detours * shrink).tolist(), np.arange(len(reference) + 1.0)
    wrong = {symbol: np.array([symbol != it for it in reference], float) for symbol in set(symbols)}

    # left[s, q] is the least that it costs to end from state s, with the reference from position q.
    left = (stops * shrink)[:, None] + places[::-1]

    def moves(arc: int) -> tuple[np.ndarray, np.ndarray]:
        """What it costs to take the arc at each position: alone, and for the reference's symbol there."""
        after = left[targets[arc]] + ties[arc]
        if symbols[arc] is None:
            return after, after[1:] + 1
        return after + 1, after[1:] + wrong[symbols[arc]]

    first_arcs = graph.first_arcs
    for state in reversed(range(len(left))):
        row = left[state]
        for arc in range(first_arcs[state], first_arcs[state + 1]):
            alone, paired = moves(arc)
            np.minimum(row, alone, out=row)
            np.minimum(row[:-1], paired, out=row[:-1])
        row[:] = np.minimum.accumulate((row + places)[::-1])[::-1] - places

    path: list[int] = []
    state = at = 0
    while True:
        steps = [(stops[state] * shrink + len(reference) - at, -1, 0)]
        if at < len(reference):
            steps.append((left[state, at + 1] + 1, -1, 1))
        for arc in range(first_arcs[state], first_arcs[state + 1]):
            alone, paired = moves(arc)
            steps += [(alone[at], arc, 0), *((cost, arc, 1) for cost in paired[at : at + 1])]
        _, arc, advance = min(steps)
        if arc < 0 and not advance:
            return int(left[0, 0] + 0.25), path
        at += advance
        if arc >= 0:
            path.append(arc)
            state = int(targets[arc])
