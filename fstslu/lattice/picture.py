"""What there is to show of a lattice: its likeliest paths, in arcs that each say something."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice.concepts import ConceptLattice
from fstslu.lattice.graph import SOURCE, TARGET, Graph
from fstslu.lattice.output_labels import EPSILON, Kind, OutputLabel
from fstslu.lattice.words import Word, WordLattice
from fstslu.text import tokenise


class Shown(NamedTuple):
    """One arc of a picture. It stands for `parts`, a run of the lattice's arcs.

    `concept` holds the words, and `opens` says that it starts here. `rank` counts the paths that were
    chosen before the first one through this arc, so the best path has rank 0.
    """

    source: int
    target: int
    parts: tuple[int, ...]
    labels: tuple[int, ...]
    marks: tuple[OutputLabel, ...]
    cost: float
    posterior: float
    rank: int
    concept: str = ""
    opens: bool = False

    def named(self, kind: Kind) -> list[str]:
        """The names of its marks of one kind."""
        return [mark.name for mark in self.marks if mark.kind is kind]

    @property
    def intent(self) -> OutputLabel:
        """The intent that it outputs, or `EPSILON`."""
        return next((it for it in self.marks if it.kind in (Kind.INTENT, Kind.OUT_OF_SCOPE)), EPSILON)


@dataclass(frozen=True)
class Picture:
    """`arcs` lead from state 0 to one last state, in the order of their sources.

    They stand for `kept` of the lattice's arcs. `total` is the cost of all the lattice's paths together.
    """

    lattice: ConceptLattice
    arcs: list[Shown]
    kept: int
    total: float

    @classmethod
    def of(
        cls, given: WordLattice | ConceptLattice, max_arcs: int, paths: Iterable[Sequence[int]] = ()
    ) -> "Picture":
        """Whole paths, best first, until they have `max_arcs` arcs. The best and `paths` are always there."""
        if max_arcs < 1:
            raise FstsluError(f"a picture needs room for at least one arc, not {max_arcs}")
        lattice = as_concepts(given)
        graph, count = _with_one_end(lattice.graph), len(lattice.graph.costs)
        ranks = _choose(graph, max_arcs, count)
        endings = dict(zip(graph.arcs[count:, SOURCE].tolist(), range(count, len(graph.costs)), strict=True))
        for path in paths:
            rank = max(ranks.values(), default=0) + 1
            for arc in (*path, endings[int(graph.arcs[path[-1], TARGET]) if path else 0]):
                ranks.setdefault(arc, rank)
        posteriors, arcs = graph.posteriors(), []
        for arc, rank in sorted(ranks.items()):
            source, target, label, output = graph.arcs[arc].tolist()
            parts, marks = (arc,) if arc < count else (), (lattice.marks[output],) if output else ()
            weights = float(graph.costs[arc]), min(1.0, float(posteriors[arc]))
            arcs.append(Shown(source, target, parts, lattice.word_labels(label), marks, *weights, rank))
        total = float(graph.backward(semiring="log")[0])
        return cls(lattice, _renumbered(_folded(_tagged(arcs))), sum(arc < count for arc in ranks), total)

    @cached_property
    def graph(self) -> Graph:
        """The picture's own arcs, without labels."""
        end = max((arc.target for arc in self.arcs), default=0)
        return Graph.from_arcs([(arc.source, arc.target, 0, 0, arc.cost) for arc in self.arcs], {end: 0.0})

    @property
    def note(self) -> str:
        """What the picture leaves out, if anything."""
        count = len(self.lattice.graph.costs)
        if not self.arcs:
            return "The lattice has no path."
        if self.kept == count:
            return ""
        share = min(math.exp(self.total - self.graph.backward(semiring="log")[0]), 0.999)
        held = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        return f"Pruned for drawing: {self.kept:,} of {count:,} arcs, with {held} of the probability."

    def words(self, arc: Shown) -> list[str]:
        """An arc's words as they were written."""
        return [_as_written(self.lattice.words.words[label - 1]) for label in arc.labels]

    def tag(self, arc: Shown) -> str:
        """An arc's concept and any value that it gives. Dots mean that the concept began earlier."""
        values = [f" = {value}" for value in arc.named(Kind.VALUE) if value != "null"]
        return ("" if arc.opens else "…") + arc.concept + "".join(values) if arc.concept else ""

    def path_of(self, parts: Iterable[int]) -> list[int]:
        """The picture's arcs for a path of the lattice's."""
        wanted, path, state = set(parts), [], 0
        while leaving := [
            arc
            for arc in range(*self.graph.first_arcs[state : state + 2])
            if wanted >= {*self.arcs[arc].parts}
        ]:
            path.append(max(leaving, key=lambda arc: len(self.arcs[arc].parts)))
            state = self.arcs[path[-1]].target
        return path

    def path_through(self, arc: int) -> list[int]:
        """The picture's best path through one of its arcs."""
        return self._routes.through(arc)

    @cached_property
    def _routes(self) -> "_Routes":
        return _Routes(self.graph)


def as_concepts(lattice: WordLattice | ConceptLattice) -> ConceptLattice:
    """A word lattice as the concept lattice that outputs nothing."""
    if isinstance(lattice, ConceptLattice):
        return lattice
    arcs = lattice.graph.arcs.copy()
    arcs[:, -1] = 0
    return ConceptLattice(lattice, Graph(arcs, lattice.graph.costs, lattice.graph.finals), [EPSILON])


class _Routes:
    """The best path through each arc of a graph whose one final state is its last."""

    def __init__(self, graph: Graph) -> None:
        self._links, self._end = graph.arcs, len(graph.finals) - 1
        self.excess = graph.costs_through(semiring="tropical")
        # Of the arcs at a state, the one with the best path is assigned last.
        order = self.excess.argsort(kind="stable")[::-1]
        self._into, self._out = np.zeros((2, len(graph.finals)), int)
        self._into[graph.arcs[order, TARGET]], self._out[graph.arcs[order, SOURCE]] = order, order

    def through(self, arc: int) -> list[int]:
        path = [arc]
        while source := self._links[path[-1], SOURCE]:
            path.append(int(self._into[source]))
        path.reverse()
        while (target := self._links[path[-1], TARGET]) != self._end:
            path.append(int(self._out[target]))
        return path


def _with_one_end(graph: Graph) -> Graph:
    """Each final cost becomes an arc. They come last, which a sweep allows since none leads further."""
    states, end = np.flatnonzero(graph.finals < math.inf), len(graph.finals)
    endings = np.zeros((len(states), 4), np.int32)
    endings[:, SOURCE], endings[:, TARGET] = states, end
    return Graph(
        np.vstack([graph.arcs, endings]),
        np.append(graph.costs, graph.finals[states]),
        np.append(np.full(end, math.inf), 0.0),
    )


def _choose(graph: Graph, max_arcs: int, count: int) -> dict[int, int]:
    """The rank of each chosen arc. Only the first `count` arcs take up room."""
    routes, rank = _Routes(graph), 0
    ranks: dict[int, int] = {}
    for arc in routes.excess.argsort(kind="stable").tolist():
        if routes.excess[arc] == math.inf:
            break
        if arc not in ranks:
            new = [it for it in routes.through(arc) if it not in ranks]
            max_arcs -= sum(it < count for it in new)
            if rank and max_arcs < 0:
                break
            ranks.update(dict.fromkeys(new, rank))
            rank += 1
    return ranks


def _tagged(arcs: list[Shown]) -> list[Shown]:
    """Give each arc the concept that is open on it."""
    tagged, inside = [], {0: ""}
    for arc in sorted(arcs, key=lambda arc: arc.source):
        opened = arc.named(Kind.OPEN)
        concept = opened[0] if opened else "" if arc.named(Kind.CLOSE) else inside[arc.source]
        inside[arc.target] = concept
        tagged.append(arc._replace(concept=concept, opens=bool(opened)))
    return tagged


def _folded(arcs: list[Shown]) -> list[Shown]:
    """Join each arc that has little to say to its neighbours, where that adds no arc and changes no path."""
    live, end = dict(enumerate(arcs)), max((arc.target for arc in arcs), default=0)
    into: defaultdict[int, set[int]] = defaultdict(set)
    out: defaultdict[int, set[int]] = defaultdict(set)
    for number, arc in live.items():
        into[arc.target].add(number)
        out[arc.source].add(number)
    for number in range(len(arcs)):
        arc = live[number]
        kinds = {mark.kind for mark in arc.marks}
        if arc.labels:
            continue
        if kinds <= {Kind.CLOSE, Kind.VALUE, Kind.ORIGIN} and arc.source and len(out[arc.source]) == 1:
            for other in into[arc.source]:
                live[other] = _joined(live[other], arc, live[other])
            into[arc.target] = into[arc.target] - {number} | into[arc.source]
        elif kinds in (set(), {Kind.CLOSE}, {Kind.OPEN}) and arc.target != end and len(into[arc.target]) == 1:
            for other in out[arc.target]:
                main = live[other]._replace(concept=arc.concept, opens=True) if arc.opens else live[other]
                live[other] = _joined(arc, live[other], main)
            out[arc.source] = out[arc.source] - {number} | out[arc.target]
        else:
            continue
        del live[number]
    return list(live.values())


def _joined(first: Shown, second: Shown, main: Shown) -> Shown:
    return main._replace(
        source=first.source,
        target=second.target,
        parts=first.parts + second.parts,
        marks=first.marks + second.marks,
        cost=first.cost + second.cost,
        rank=max(first.rank, second.rank),
    )


def _renumbered(arcs: list[Shown]) -> list[Shown]:
    numbers = {state: n for n, state in enumerate(sorted({state for arc in arcs for state in arc[:2]}))}
    arcs = sorted(arcs, key=lambda arc: (arc.source, arc.rank))
    return [arc._replace(source=numbers[arc.source], target=numbers[arc.target]) for arc in arcs]


def _as_written(word: Word) -> str:
    """With the marks around it, such as the brackets of `[noise]`, unless another token shares them."""
    before, after = word.piece[: word.start], word.piece[word.end :]
    whole = before.rpartition(" ")[2] + word.surface + after.partition(" ")[0]
    return whole if len(tokenise(whole)) == 1 else word.surface
