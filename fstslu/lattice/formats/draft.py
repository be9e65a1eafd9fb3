"""From the links that a file lists, in any order, to a checked word lattice."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fstslu.errors import FstsluError, InputError
from fstslu.lattice import openfst
from fstslu.lattice.formats.records import PlaceOf
from fstslu.lattice.graph import INPUT, SOURCE, TARGET, Graph
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice, check_size

_NO_WORD = re.compile(
    r"""!(null|enter|exit|sil|sent_start|sent_end) | \[.+\] | \+\+.+\+\+ | \*delete\* | -pau- | %hesitation
    | </?s> | <(eps|epsilon|sil|unk|blk|blank|noise|spoken_noise)>""",
    re.VERBOSE | re.IGNORECASE,
)
_PRONUNCIATION = re.compile(r"(?<=.)\(\d+\)$")
# Far beyond any real score, yet a path's sum still fits OpenFst's 32-bit weights.
_LARGEST_COST = 1e15


def spoken(word: str) -> str:
    """A recogniser's word without a pronunciation's number. Empty for a filler or a sentence mark."""
    word = _PRONUNCIATION.sub("", word)
    return "" if _NO_WORD.fullmatch(word) else word


class Link(NamedTuple):
    """One link, and its file and line. Times are in seconds."""

    place: str
    source: int
    target: int
    word: str
    cost: float
    start_time: float = math.nan
    end_time: float = math.nan


@dataclass
class Draft:
    """Links between nodes with any numbers. A link that costs infinity is none.

    `finals` has the cost of ending at a node, and `times` each link's start and end.
    """

    place: str
    place_of: PlaceOf
    sources: np.ndarray
    targets: np.ndarray
    words: Sequence[str]
    costs: np.ndarray
    start: int
    finals: dict[int, float]
    times: np.ndarray | None = None

    @classmethod
    def of(cls, place: str, arcs: Iterable[Link], start: int, finals: dict[int, float]) -> "Draft":
        """A draft from links that were read one by one."""
        places, sources, targets, words, costs, *times = list(zip(*arcs, strict=True)) or [()] * 7
        nodes = np.array([sources, targets], np.int64)
        costs_and_times = np.array(costs, float), start, finals, np.array(times, float).T
        return cls(place, lambda at: places[at], nodes[0], nodes[1], words, *costs_and_times)

    def joined(self, arcs: list[Link]) -> "Draft":
        """This draft with some more links. It must have times."""
        if not arcs:
            return self
        more, count = Draft.of(self.place, arcs, self.start, self.finals), len(self.costs)
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(more, name)])
            for name in ("sources", "targets", "costs", "times")
        }
        return replace(
            self,
            place_of=lambda at: self.place_of(at) if at < count else more.place_of(at - count),
            words=[*self.words, *more.words],
            **arrays,
        )

    def lattice(self, identifier: str | int | None) -> WordLattice:
        """The paths from the start to an end."""
        try:
            return self._links().tokenised(identifier)
        except InputError:
            raise
        except FstsluError as error:
            raise InputError(self.place, str(error)) from None

    def _links(self) -> Links:
        check_size(len(self.costs))
        self._check_costs()
        graph, order = self._sorted()
        numbers = {"": 0}
        written = {word: numbers.setdefault(spoken(word), len(numbers)) for word in dict.fromkeys(self.words)}
        labels = np.fromiter(map(written.__getitem__, self.words), int, len(self.words)).take(order)
        times = np.full((len(order), 2), math.nan) if self.times is None else self.times.take(order, 0)
        return Links(graph.relabelled(labels, labels), list(numbers), times.round(6))

    def _check_costs(self) -> None:
        finals = np.array(list(self.finals.values()), float)
        for costs, place_of in (self.costs, self.place_of), (finals, lambda _: self.place):
            for at in np.flatnonzero(~(np.abs(costs) < _LARGEST_COST) & (costs != math.inf))[:1].tolist():
                cause = "is NaN, not a number" if math.isnan(costs[at]) else "is too large to be a logarithm"
                raise InputError(place_of(at), f"a score {cause}")

    def _sorted(self) -> tuple[Graph, np.ndarray]:
        """The graph, trimmed and in topological order, and which link each of its arcs is."""
        import pynini

        usable = np.flatnonzero(self.costs < math.inf)
        usable = usable[self.sources[usable].argsort(kind="stable")]
        ends = np.array([*self.finals, self.start], np.int64)
        nodes, states = np.unique(
            np.concatenate([self.sources[usable], self.targets[usable], ends]), return_inverse=True
        )
        count = len(usable)
        finals = np.full(len(nodes), math.inf)
        finals[states[2 * count : -1]] = list(self.finals.values())
        arcs = np.column_stack([states[:count], states[count : 2 * count], usable, usable])
        fst = openfst.to_fst(arcs, np.zeros(count), finals, int(states[-1]))
        if fst.properties(pynini.CYCLIC, True) == pynini.CYCLIC:
            at = _link_on_cycle(arcs)
            cause = f"the link from {self.sources[at]} to {self.targets[at]} is on a cycle"
            raise InputError(self.place_of(at), f"{cause}, and a lattice cannot have one")
        if fst.connect().start() < 0:
            raise InputError(self.place, self._why_no_path())
        graph = Graph.from_fst(fst)
        order = graph.arcs[:, INPUT]
        return Graph(graph.arcs, self.costs.take(order), graph.finals), order

    def _why_no_path(self) -> str:
        if not self.finals:
            return "no path leads to the end, since there is no final state; the file may be truncated"
        return f"no path leads from the start, node {self.start}, to the end"


def _link_on_cycle(arcs: np.ndarray) -> int:
    """The input label of an arc on a cycle: the last, since files mostly list their links from the start."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sources, targets, size = arcs[:, SOURCE], arcs[:, TARGET], arcs[:, :INPUT].max() + 1
    matrix = coo_array((np.ones(len(arcs)), (sources, targets)), (size, size))
    components = connected_components(matrix, connection="strong")[1]
    return int(arcs[components[sources] == components[targets], INPUT].max())
