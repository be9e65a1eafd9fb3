"""Concept lattices: transducers from the arcs of a word lattice to intents and concepts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstslu.lattice import openfst
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET, Graph
from fstslu.lattice.words import WordLattice
from fstslu.text import closed_end

if TYPE_CHECKING:
    import pynini

_NEGLIGIBLE_COST = 16.0


class Kind(IntEnum):
    """What an output label says."""

    NOTHING = 0
    INTENT = 1
    OUT_OF_SCOPE = 2
    OPEN = 3
    VALUE = 4
    CLOSE = 5
    ORIGIN = 6


class Mark(NamedTuple):
    """An output label. `name` is an intent, a concept, a value as JSON, or a system or grammar line."""

    kind: Kind
    name: str = ""

    @property
    def symbol(self) -> str:
        """The label as OpenFst shows it, such as `open:city`."""
        kind = self.kind.name.lower().replace("_", "-")
        return f"{kind}:{self.name}" if self.name else kind


EPSILON, OUT_OF_SCOPE, CLOSE = Mark(Kind.NOTHING), Mark(Kind.OUT_OF_SCOPE), Mark(Kind.CLOSE)


class Span(NamedTuple):
    """A concept on a path: its words' labels in the word lattice, and any value that it gives, as JSON."""

    name: str
    labels: tuple[int, ...]
    value: str | None


class Reading(NamedTuple):
    """One path: the labels of its words, and for each span the slice of them that it takes.

    `intent` is `EPSILON` where the path has none.
    """

    heard: Sequence[int]
    intent: Mark
    spans: list[Span]
    extents: list[tuple[int, int]]
    origins: list[str]
    cost: float

    def placed(self, words: WordLattice) -> tuple[str, list[tuple[int, int]]]:
        """The path's text, and where each span starts and ends in it."""
        text, places = words.spell(self.heard)
        offsets, previous_end = [], 0
        for first, last in self.extents:
            if first < last:
                start = places[first][0]
                end = closed_end(text, start, places[last - 1][1])
            else:
                start = end = max(previous_end, places[first - 1][1] if first else 0)
            offsets.append((start, end))
            previous_end = end
        return text, offsets


class ConceptLattice:
    """Input labels are those of `words`, and above them `phrases`, each of which spans several of its arcs.

    Output label `n` is `marks[n]`. On an arc with both, the mark comes before the words.
    `lost_mass` is the share of the posterior that pruning has removed.
    """

    def __init__(
        self,
        words: WordLattice,
        graph: Graph,
        marks: Sequence[Mark],
        phrases: Sequence[tuple[int, ...]] = (),
        lost_mass: float = 0.0,
    ) -> None:
        self.words, self.graph, self.marks, self.phrases, self.lost_mass = (
            words,
            graph,
            marks,
            phrases,
            lost_mass,
        )

    def with_graph(self, graph: Graph) -> "ConceptLattice":
        """Other arcs, whose labels mean the same."""
        return ConceptLattice(self.words, graph, self.marks, self.phrases, self.lost_mass)

    def word_labels(self, label: int) -> tuple[int, ...]:
        """The labels in the word lattice that an input label stands for."""
        beyond = label - len(self.words.words) - 1
        return self.phrases[beyond] if beyond >= 0 else (label,) if label else ()

    def readings(self) -> Iterator[Reading]:
        """Every path, cheapest first."""
        for cost, arcs in self.graph.paths():
            yield self._read(self.graph.links[arcs, INPUT:].tolist(), cost)

    def _read(self, labels: list[list[int]], cost: float) -> Reading:
        heard: list[int] = []
        intent, spans, extents, origins = EPSILON, [], [], []
        name, value, first = "", None, 0
        for input_label, output_label in labels:
            mark = self.marks[output_label]
            if mark.kind == Kind.OPEN:
                name, value, first = mark.name, None, len(heard)
            elif mark.kind == Kind.VALUE:
                value = mark.name
            elif mark.kind == Kind.CLOSE:
                spans.append(Span(name, tuple(heard[first:]), value))
                extents.append((first, len(heard)))
            elif mark.kind == Kind.ORIGIN:
                origins.append(mark.name)
            elif mark.kind != Kind.NOTHING:
                intent = mark
            heard += self.word_labels(input_label)
        return Reading(heard, intent, spans, extents, origins, cost)

    def intent_posteriors(self) -> dict[Mark, float]:
        """The probability of each intent, summed over all paths."""
        mass = np.bincount(self.graph.links[:, OUTPUT], self.graph.posteriors())
        used = np.flatnonzero(mass).tolist()
        intents = (Kind.INTENT, Kind.OUT_OF_SCOPE)
        return {self.marks[label]: float(mass[label]) for label in used if self.marks[label].kind in intents}

    def span_posteriors(self) -> dict[Span, float]:
        """The probability of each concept over given words, summed over all paths."""
        forward, backward = (
            self.graph.forward(summed=True).tolist(),
            self.graph.backward(summed=True).tolist(),
        )
        posteriors: dict[Span, float] = defaultdict(float)
        # For each state, the concepts still open there, with the posterior of reaching it so.
        unfinished: dict[int, dict[Span, float]] = defaultdict(lambda: defaultdict(float))
        arcs = zip(self.graph.links.tolist(), self.graph.costs.tolist(), strict=True)
        for (source, target, input_label, output_label), cost in arcs:
            detour = cost + backward[target] - backward[source]
            through = forward[source] + cost + backward[target] - backward[0]
            if not through < _NEGLIGIBLE_COST:
                continue
            mark, heard = self.marks[output_label], self.word_labels(input_label)
            if mark.kind == Kind.OPEN:
                unfinished[target][Span(mark.name, heard, None)] += math.exp(-through)
                continue
            for span, mass in unfinished.get(source, {}).items():
                if mark.kind == Kind.CLOSE:
                    posteriors[span] += mass * math.exp(-detour)
                elif mass > 1e-7:
                    value = mark.name if mark.kind == Kind.VALUE else span.value
                    unfinished[target][Span(span.name, span.labels + heard, value)] += mass * math.exp(
                        -detour
                    )
        return dict(posteriors)

    def pruned(self, beam: float, max_arcs: int | None = None) -> "ConceptLattice":
        """Keep the paths within `beam` of the best, and add what the others held to `lost_mass`."""
        graph = self.graph.pruned(beam, max_arcs)
        before, after = self.graph.backward(summed=True)[0], graph.backward(summed=True)[0]
        kept = math.exp(min(0.0, before - after)) if before < math.inf else 1.0
        return ConceptLattice(self.words, graph, self.marks, self.phrases, 1 - (1 - self.lost_mass) * kept)

    @property
    def fst(self) -> "pynini.Fst":
        """The lattice in OpenFst, from words to marks, with symbol tables. A phrase becomes a chain."""
        links, costs, finals = self.graph.links.copy(), self.graph.costs, self.graph.finals
        chains: list[list[int]] = []
        for arc in np.flatnonzero(links[:, INPUT] > len(self.words.words)).tolist():
            first, *rest = self.word_labels(int(links[arc, INPUT]))
            inner = range(len(finals) + len(chains), len(finals) + len(chains) + len(rest))
            states = [*inner, int(links[arc, TARGET])]
            links[arc, TARGET], links[arc, INPUT] = states[0], first
            chains += [[states[at], states[at + 1], label, 0] for at, label in enumerate(rest)]
        links = np.vstack([links, np.array(chains, np.int32).reshape(-1, 4)])
        vocabulary, numbers = self.words.vocabulary
        links[:, INPUT] = numbers[links[:, INPUT]]
        padding = (0, len(chains))
        fst = openfst.to_fst(links, np.pad(costs, padding), np.pad(finals, padding, constant_values=math.inf))
        fst.connect().set_input_symbols(openfst.symbol_table("words", vocabulary))
        return fst.set_output_symbols(openfst.symbol_table("marks", (mark.symbol for mark in self.marks[1:])))


def union(branches: Sequence[tuple[str, float, ConceptLattice]]) -> ConceptLattice:
    """The OpenFst union of (origin, cost, lattice) branches over one word lattice.

    Each branch starts with an arc that outputs its origin and carries its cost.
    """
    import pynini

    words = branches[0][2].words
    marks: dict[Mark, int] = {EPSILON: 0}
    phrases: list[tuple[int, ...]] = []
    united = pynini.Fst()
    for origin, cost, lattice in branches:
        graph = lattice.graph
        numbers = np.array([marks.setdefault(mark, len(marks)) for mark in lattice.marks])
        links = np.vstack([[[-1, 0, 0, 0]], graph.links]).astype(np.int32)
        links[:, [SOURCE, TARGET]] += 1
        links[links[:, INPUT] > len(words.words), INPUT] += len(phrases)
        links[:, OUTPUT] = numbers[links[:, OUTPUT]]
        links[0, OUTPUT] = marks.setdefault(Mark(Kind.ORIGIN, origin), len(marks))
        phrases += lattice.phrases
        united.union(openfst.to_fst(links, np.append(cost, graph.costs), np.append(math.inf, graph.finals)))
    lost_mass = max(lattice.lost_mass for _, _, lattice in branches)
    return ConceptLattice(words, Graph.from_fst(united), list(marks), phrases, lost_mass)
