"""Concept lattices: transducers from the arcs of a word lattice to intents and concepts."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from fstslu.lattice import openfst
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET, Graph
from fstslu.lattice.output_labels import EPSILON, Kind, OutputLabel, OutputLabels
from fstslu.lattice.words import WordLattice
from fstslu.text import closed_end

if TYPE_CHECKING:
    import pynini

_NO_ARC, _NOT_FINAL = np.zeros((1, 4), np.int32), np.array([math.inf])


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
    intent: OutputLabel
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


Tally = list[tuple[tuple[OutputLabel, Span | None], list[float]]]
"""Each intent, and each concept together with its path's intent; and their posteriors, by voter."""


class Evidence(Protocol):
    """What confidences are read from: a concept lattice, or a vote."""

    def intent_posteriors(self) -> dict[OutputLabel, float]: ...

    def span_posteriors(self) -> dict[Span, float]: ...


class ConceptLattice:
    """Input labels are those of `words`, and above them `phrases`, each of which spans several of its arcs.

    Output label `n` is `marks[n]`. On an arc with both, the mark comes before the words.
    `lost_mass` is the share of the posterior that pruning has removed.
    """

    def __init__(
        self,
        words: WordLattice,
        graph: Graph,
        marks: Sequence[OutputLabel],
        phrases: Sequence[tuple[int, ...]] = (),
        lost_mass: float = 0.0,
    ) -> None:
        self.words, self.graph, self.phrases = words, graph, phrases
        self.lost_mass = max(lost_mass, words.lost_mass)
        self.marks = marks if isinstance(marks, OutputLabels) else OutputLabels(marks)

    def with_graph(self, graph: Graph) -> "ConceptLattice":
        """Other arcs, whose labels mean the same."""
        return ConceptLattice(self.words, graph, self.marks, self.phrases, self.lost_mass)

    def scaled(self, scale: float) -> "ConceptLattice":
        """The same paths with every cost multiplied."""
        if scale == 1:
            return self
        return self.with_graph(Graph(self.graph.arcs, self.graph.costs * scale, self.graph.finals * scale))

    def word_labels(self, label: int) -> tuple[int, ...]:
        """The labels in the word lattice that an input label stands for."""
        beyond = label - len(self.words.words) - 1
        return self.phrases[beyond] if beyond >= 0 else (label,) if label else ()

    def readings(self) -> Iterator[Reading]:
        """Every path, cheapest first."""
        # Each step of decoding asks for the first.
        yield from self._best
        yield from islice(self._paths(), 1, None)

    @cached_property
    def _best(self) -> list[Reading]:
        return list(islice(self._paths(), 1))

    def _paths(self) -> Iterator[Reading]:
        for cost, arcs in self.graph.paths():
            yield self._read(self.graph.arcs.take(arcs, 0).tolist(), cost)

    def reading(self, arcs: list[int]) -> Reading:
        """The path along these arcs, whose cost leaves out that of its final state."""
        return self._read(self.graph.arcs.take(arcs, 0).tolist(), float(self.graph.costs.take(arcs).sum()))

    def _read(self, labels: list[list[int]], cost: float) -> Reading:
        heard: list[int] = []
        intent, spans, extents, origins = EPSILON, [], [], []
        name, value, first = "", None, 0
        for _, _, input_label, output_label in labels:
            kind, text = mark = self.marks[output_label]
            if not kind:
                pass
            elif kind is Kind.OPEN:
                name, value, first = text, None, len(heard)
            elif kind is Kind.CLOSE:
                spans.append(Span(name, tuple(heard[first:]), value))
                extents.append((first, len(heard)))
            elif kind is Kind.VALUE:
                value = text
            elif kind is Kind.ORIGIN:
                origins.append(text)
            else:
                intent = mark
            if input_label:
                heard += self.word_labels(input_label)
        return Reading(heard, intent, spans, extents, origins, cost)

    def intent_posteriors(self) -> dict[OutputLabel, float]:
        """The probability of each intent, summed over all paths."""
        return {intent: mass for (intent, span), (mass,) in self._tally if span is None}

    def span_posteriors(self) -> dict[Span, float]:
        """The probability of each concept over given words, summed over all paths."""
        posteriors: dict[Span, float] = {}
        for (_, span), (mass,) in self._tally:
            if span is not None:
                posteriors[span] = posteriors.get(span, 0.0) + mass
        return posteriors

    @cached_property
    def _tally(self) -> Tally:
        return self.tally()

    def tally(self, voters: int = 0, least: float = 0.0) -> Tally:
        """The posteriors above `least` in total. In a `union` of `voters` branches, each has its share."""
        from fstslu.lattice.span_posteriors import tally

        graph, room = self.graph, 64 + len(self.graph.costs)
        backward = graph.backward(semiring="log")
        while not len((found := tally(graph.arcs, graph.costs, backward, self.marks.kinds, voters, room))[0]):
            room *= 4
        nodes, marks, entries = found[0].tolist(), self.marks, []
        kept = (found[1].sum(1) > least).nonzero()[0]
        for node, masses in zip(kept.tolist(), found[1].take(kept, 0).tolist(), strict=True):
            intent, name, value = EPSILON, None, None
            labels: tuple[int, ...] = ()
            while node:
                node, symbol = nodes[node]
                if symbol > 0:
                    labels = self.word_labels(symbol) + labels
                elif marks[-symbol].kind is Kind.OPEN:
                    name = marks[-symbol].name
                elif marks[-symbol].kind is Kind.VALUE:
                    value = marks[-symbol].name
                else:
                    intent = marks[-symbol]
            entries.append(((intent, None if name is None else Span(name, labels, value)), masses))
        return entries

    def pruned(self, beam: float, max_arcs: int | None = None) -> "ConceptLattice":
        """Keep the paths within `beam` of the best, and add what the others held to `lost_mass`."""
        graph = self.graph.pruned(beam, max_arcs)
        before, after = self.graph.backward(semiring="log")[0], graph.backward(semiring="log")[0]
        kept = math.exp(min(0.0, before - after)) if before < math.inf else 1.0
        return ConceptLattice(self.words, graph, self.marks, self.phrases, 1 - (1 - self.lost_mass) * kept)

    def _repr_svg_(self) -> str | None:
        from fstslu.lattice.drawing import notebook_svg

        return notebook_svg(self)

    @property
    def fst(self) -> "pynini.Fst":
        """The lattice in OpenFst, from words to marks, with symbol tables. A phrase becomes a chain."""
        arcs, costs, finals = self.graph.arcs.copy(), self.graph.costs, self.graph.finals
        chains: list[list[int]] = []
        for arc in np.flatnonzero(arcs[:, INPUT] > len(self.words.words)).tolist():
            first, *rest = self.word_labels(int(arcs[arc, INPUT]))
            inner = range(len(finals) + len(chains), len(finals) + len(chains) + len(rest))
            states = [*inner, int(arcs[arc, TARGET])]
            arcs[arc, TARGET], arcs[arc, INPUT] = states[0], first
            chains += [[states[at], states[at + 1], label, 0] for at, label in enumerate(rest)]
        arcs = np.vstack([arcs, np.array(chains, np.int32).reshape(-1, 4)])
        vocabulary, numbers = self.words.vocabulary
        arcs[:, INPUT] = numbers[arcs[:, INPUT]]
        padding = (0, len(chains))
        fst = openfst.to_fst(arcs, np.pad(costs, padding), np.pad(finals, padding, constant_values=math.inf))
        fst.connect().set_input_symbols(openfst.symbol_table("words", vocabulary))
        return fst.set_output_symbols(openfst.symbol_table("marks", (mark.symbol for mark in self.marks[1:])))


def union(branches: Sequence[tuple[str, float, ConceptLattice]]) -> ConceptLattice:
    """The OpenFst union of (origin, cost, lattice) branches over one word lattice.

    Each branch starts with an arc that outputs its origin and carries its cost. Branch `n` has label `n + 1`.
    """
    words = branches[0][2].words
    origins = tuple(origin for origin, _, _ in branches)
    marks, numbers = _joined(origins, *(lattice.marks for _, _, lattice in branches))
    graphs = [lattice.graph for _, _, lattice in branches]
    # The origin's arc leaves a new start, which comes last so that no state changes its number.
    sizes = [(len(graph.finals), len(graph.finals) + 1, len(graph.costs) + 1) for graph in graphs]
    links = np.concatenate([part for graph in graphs for part in (graph.arcs, _NO_ARC)])
    costs = np.concatenate(
        [part for it, graph in zip(branches, graphs, strict=True) for part in (graph.costs, it[1:2])]
    )
    finals = np.concatenate([part for graph in graphs for part in (graph.finals, _NOT_FINAL)])
    phrases: list[tuple[int, ...]] = []
    first_arc = first_state = 0
    for label, ((_, _, lattice), (start, states, arcs)) in enumerate(zip(branches, sizes, strict=True), 1):
        own = links[first_arc : first_arc + arcs]
        own[:, OUTPUT] = numbers[label - 1].take(own[:, OUTPUT])
        own[-1, SOURCE], own[-1, OUTPUT] = start, label
        own[:, SOURCE] += first_state
        if phrases and lattice.phrases:
            own[own[:, INPUT] > len(words.words), INPUT] += len(phrases)
        phrases += lattice.phrases
        first_arc, first_state = first_arc + arcs, first_state + states
    fsts = openfst.to_fsts(links, costs, finals, sizes)
    lost_mass = max(lattice.lost_mass for _, _, lattice in branches)
    return ConceptLattice(words, Graph.from_fst(fsts[0].union(*fsts[1:])), marks, phrases, lost_mass)


@lru_cache(maxsize=16)
def _joined(origins: tuple[str, ...], *parts: OutputLabels) -> tuple[OutputLabels, list[np.ndarray]]:
    """The marks of a union, and for each branch its labels' new numbers."""
    marks = OutputLabels((EPSILON, *(OutputLabel(Kind.ORIGIN, origin) for origin in origins)))
    marks = marks.with_more(mark for part in parts for mark in part)
    return marks, [np.array([marks.labels[mark] for mark in part], np.int32) for part in parts]
