"""An acyclic weighted transducer held as arrays, and the algorithms that need no meaning for its labels."""

import heapq
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice import openfst

if TYPE_CHECKING:
    import pynini

SOURCE, TARGET, INPUT, OUTPUT = range(4)
Semiring = Literal["log", "tropical"]
Arc = tuple[int, int, int, int, float]
"""Source, target, input label, output label, cost."""
# Below this many arcs, interpreting costs less than loading Numba would.
_COMPILED_FROM = 2_000


@dataclass(frozen=True, eq=False)
class Graph:
    """State 0 starts, every arc leads to a higher state, and arcs are in the order of their sources.

    Costs are negative natural logarithms. Label 0 is epsilon. A final cost of infinity is no final state.
    """

    arcs: np.ndarray
    costs: np.ndarray
    finals: np.ndarray

    @classmethod
    def from_unsorted(cls, arcs: np.ndarray, costs: np.ndarray, finals: np.ndarray) -> "Graph":
        """A graph from arcs in any order, each of which leads to a higher state."""
        order = arcs[:, SOURCE].argsort(kind="stable")
        return cls(arcs.take(order, 0), costs.take(order), finals)

    @classmethod
    def from_arcs(cls, arcs: Sequence[Arc], finals: dict[int, float]) -> "Graph":
        """A graph from arcs as tuples, each of which leads to a higher state."""
        table = np.array(arcs, float).reshape(-1, 5)
        links = table[:, :4].astype(np.int32)
        final_costs = np.full(max([links[:, TARGET].max(initial=0), *finals]) + 1, math.inf)
        final_costs[list(finals)] = list(finals.values())
        return cls.from_unsorted(links, table[:, 4], final_costs)

    @classmethod
    def from_fst(cls, fst: "pynini.Fst") -> "Graph":
        """The successful paths of an acyclic tropical FST, which is trimmed and sorted in place."""
        import pynini

        if fst.connect().start() < 0:
            return cls.from_arcs([], {})
        if fst.properties(pynini.CYCLIC, True) == pynini.CYCLIC:
            raise FstsluError("a lattice cannot have a cycle")
        return cls(*openfst.from_fst(fst.topsort())[:3])

    def to_fst(self) -> "pynini.Fst":
        """The same transducer in OpenFst, with integer labels."""
        return openfst.to_fst(self.arcs, self.costs, self.finals)

    def relabelled(self, inputs: np.ndarray, outputs: np.ndarray) -> "Graph":
        """The same arcs with other labels, one of each for every arc."""
        arcs = self.arcs.copy()
        arcs[:, INPUT], arcs[:, OUTPUT] = inputs, outputs
        return Graph(arcs, self.costs, self.finals)

    def compose(self, fst: "pynini.Fst") -> "Graph":
        """Match this graph's outputs with the inputs of `fst`, which should be sorted by input."""
        import pynini

        return Graph.from_fst(pynini.compose(self.to_fst(), fst))

    def forward(self, semiring: Semiring) -> np.ndarray:
        """The cost from the start to each state: of all paths (log), or of the best (tropical)."""
        initial = np.full(len(self.finals), math.inf)
        initial[0] = 0.0
        return shortest_distance(self.arcs, self.costs, initial, semiring == "log", False)[0]

    def backward(self, semiring: Semiring) -> np.ndarray:
        """The cost from each state to the end: of all paths (log), or of the best (tropical)."""
        return shortest_distance(self.arcs, self.costs, self.finals, semiring == "log", True)[0]

    def depth(self, counted: np.ndarray) -> int:
        """The most `counted` arcs that one path has."""
        counting = Graph(self.arcs, -1.0 * counted, np.where(self.finals < math.inf, 0.0, math.inf))
        return int(max(-counting.backward(semiring="tropical")[0], 0))

    def costs_through(self, semiring: Semiring) -> np.ndarray:
        """For each arc, how much more the paths through it cost than all paths (or than the best one)."""
        backward = self.backward(semiring)
        through = self.forward(semiring)[self.arcs[:, SOURCE]] + self.costs + backward[self.arcs[:, TARGET]]
        return through - backward[0] if backward[0] < math.inf else through

    def posteriors(self) -> np.ndarray:
        """For each arc, the share of all paths' probability that passes through it."""
        return np.exp(-self.costs_through(semiring="log"))

    def pruned(self, beam: float, max_arcs: int | None = None) -> "Graph":
        """Keep the paths within `beam` of the best, and at most `max_arcs` arcs besides the best path's."""
        excess = self.costs_through(semiring="tropical")
        keep = excess <= beam + 1e-9
        if max_arcs is not None:
            keep[excess.argsort(kind="stable")[max_arcs:]] = False
        for _, arcs in self.paths():
            keep[arcs] = True
            break
        endings = self.forward(semiring="tropical") + self.finals
        finals = np.where(endings <= endings.min() + beam + 1e-9, self.finals, math.inf)
        return Graph.from_fst(openfst.to_fst(self.arcs[keep], self.costs[keep], finals))

    def at_most(self, max_arcs: int) -> "Graph":
        """The graph itself, or the best paths of one with more arcs."""
        return self if len(self.costs) <= max_arcs else self.pruned(math.inf, max_arcs)

    @cached_property
    def first_arcs(self) -> list[int]:
        """The arcs of state `s` are those from `first_arcs[s]` up to `first_arcs[s + 1]`."""
        return self.arcs[:, SOURCE].searchsorted(np.arange(len(self.finals) + 1)).tolist()

    def paths(self) -> Iterator[tuple[float, list[int]]]:
        """Every path as its cost and its arcs' indices, cheapest first. Of equals, the earlier arc wins."""
        remaining, best = shortest_distance(self.arcs, self.costs, self.finals, False, True)
        best_arcs, targets = best.tolist(), self.arcs[:, TARGET].tolist()

        def completed(arcs: list[int]) -> list[int]:
            while (arc := best_arcs[targets[arcs[-1]] if arcs else 0]) >= 0:
                arcs.append(arc)
            return arcs

        cost, arcs, fixed = float(remaining[0]), completed([]), 0
        if cost == math.inf:
            return
        yield cost, arcs.copy()
        with np.errstate(invalid="ignore"):
            detours = (
                self.costs + remaining[self.arcs[:, TARGET]] - remaining[self.arcs[:, SOURCE]]
            ).tolist()
            stops = (self.finals - remaining).tolist()
        # An entry is a path's first `length` arcs, then one detour; -1 stands for stopping.
        queue: list[tuple[float, int, list[int], int, int]] = []
        order = count()
        while True:
            for length in range(fixed, len(arcs) + 1):
                state = targets[arcs[length - 1]] if length else 0
                for arc in (-1, *range(self.first_arcs[state], self.first_arcs[state + 1])):
                    detour = detours[arc] if arc >= 0 else stops[state]
                    if arc != best_arcs[state] and detour < math.inf:
                        heapq.heappush(queue, (cost + detour, next(order), arcs, length, arc))
            if not queue:
                return
            cost, _, arcs, length, arc = heapq.heappop(queue)
            arcs, fixed = completed([*arcs[:length], arc]) if arc >= 0 else arcs[:length], length + 1
            yield cost, arcs.copy()


def _relax(
    arcs: np.ndarray,
    costs: np.ndarray,
    distances: np.ndarray,
    best: np.ndarray,
    is_log: bool,
    backward: bool,
) -> None:
    for step in range(len(costs)):
        arc = len(costs) - 1 - step if backward else step
        origin, end = (arcs[arc][1], arcs[arc][0]) if backward else (arcs[arc][0], arcs[arc][1])
        through, known = distances[origin] + costs[arc], distances[end]
        if through < known or (through == known and backward and best[end] >= 0):
            best[end] = arc
        low, high = (through, known) if through < known else (known, through)
        distances[end] = low - math.log1p(math.exp(low - high)) if is_log and high < math.inf else low


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    from fstslu._jit import kernel

    return kernel(function)


def fastest(function: Callable[..., Any], arcs: int) -> Callable[..., Any]:
    """A function over so many arcs: compiled, unless that would cost more than it saves."""
    return function if arcs < _COMPILED_FROM and "fstslu._jit" not in sys.modules else _compiled(function)


def shortest_distance(
    arcs: np.ndarray, costs: np.ndarray, initial: np.ndarray, is_log: bool, backward: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each state's distance, in the log semiring if `is_log` and else in the tropical one, and its best arc.

    Arcs lead to higher states, in the order of their sources. The best arc is -1 where none beats `initial`.
    """
    best = np.empty(len(initial), np.int32)
    best.fill(-1)
    if (relax := fastest(_relax, len(costs))) is _relax:
        distances = initial.tolist()
        _relax(arcs.tolist(), costs.tolist(), distances, best, is_log, backward)
        return np.array(distances), best
    distances = initial.copy()
    relax(np.ascontiguousarray(arcs), np.ascontiguousarray(costs), distances, best, is_log, backward)
    return distances, best
