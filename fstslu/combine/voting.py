"""Lattice voting: from the union of the systems' lattices to posteriors, and from those to a lattice.

In the voted lattice a concept is an arc that gains by how far its odds pass a threshold.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np

from fstslu._io.storage import State
from fstslu.lattice import ConceptLattice, Graph, Kind, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.concepts import Tally, union
from fstslu.lattice.graph import OUTPUT, TARGET, Arc
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import CLOSE, EPSILON, OutputLabels

NEGLIGIBLE = 1e-3
_SUREST = 0.9999
_Placed = tuple[int, int, Span, float]
"""A concept over a string's words from the first up to the last, and its cost."""


class Candidate(NamedTuple):
    """A string of words, its cost, and the concepts that it may have, with their posteriors."""

    labels: Sequence[int]
    cost: float
    spans: list[tuple[Span, float]]


@dataclass(frozen=True)
class Vote:
    """The voted posteriors. `spans` holds, for each intent, those of it and a concept together."""

    intents: dict[OutputLabel, float]
    spans: dict[OutputLabel, dict[Span, float]]

    @property
    def likeliest(self) -> OutputLabel:
        """The intent that wins."""
        return max(self.intents, key=self.intents.__getitem__)

    def intent_posteriors(self) -> dict[OutputLabel, float]:
        """The probability of each intent."""
        return {intent: mass for intent, mass in self.intents.items() if intent.kind}

    def span_posteriors(self) -> dict[Span, float]:
        """The probability of each concept over given words."""
        posteriors: dict[Span, float] = {}
        for spans in self.spans.values():
            for span, mass in spans.items():
                posteriors[span] = posteriors.get(span, 0.0) + mass
        return posteriors

    def choices(self, words: WordLattice, intent: OutputLabel) -> Iterator[Candidate]:
        """What there is to choose from under an intent. The words are a text.

        The likeliest intent may be wrong, so its concepts count by their posteriors over all intents.
        """
        spans, total = self.spans.get(intent, {}), self.intents[intent]
        shares = (
            self.span_posteriors() if intent == self.likeliest else {it: spans[it] / total for it in spans}
        )
        yield Candidate(words.strings()[0].labels, 0.0, [(span, shares[span]) for span in spans])


@dataclass(frozen=True)
class Voters:
    """Each system's costs are multiplied by its scale, and its posteriors count by its weight.

    `factors` multiply the weights for one concept. A concept is chosen where its vote passes `threshold`.
    """

    names: Sequence[str]
    scales: Sequence[float]
    weights: Sequence[float]
    factors: dict[str, list[float]] = field(default_factory=dict)
    threshold: float = 0.35

    @classmethod
    def equal(cls, names: Sequence[str]) -> "Voters":
        """Untuned."""
        return cls(names, [1.0] * len(names), [1 / len(names)] * len(names))

    def united(self, lattices: Sequence[ConceptLattice]) -> ConceptLattice:
        """The union, in which each system's paths together have its weight. One without a path abstains."""
        branches = [
            (name, 0.0, it.scaled(scale))
            for name, scale, it in zip(self.names, self.scales, lattices, strict=True)
        ]
        lattice = union(branches)
        graph = lattice.graph
        totals, marks = graph.backward(semiring="log"), graph.arcs[:, OUTPUT]
        for arc in np.flatnonzero((marks > 0) & (marks <= len(branches))).tolist():
            graph.costs[arc] = -math.log(self.weights[marks[arc] - 1]) - totals[graph.arcs[arc, TARGET]]
        return lattice

    def tally(self, united: ConceptLattice) -> Tally:
        """Who voted for what: each system's posteriors, multiplied by its share of the weight."""
        return united.tally(len(self.names), NEGLIGIBLE)

    def vote(self, tally: Tally) -> Vote:
        """Sum over the systems. The same name and words are one concept, whoever gives it a value."""
        intents: dict[OutputLabel, float] = {}
        spans: dict[OutputLabel, dict[Span, float]] = {}
        valued = {span[:2]: span for (_, span), _ in tally if span and span.value is not None}
        for (intent, span), masses in tally:
            if span is None:
                intents[intent] = sum(masses)
                continue
            factors = self.factors.get(span.name)
            mass = sum(map(float.__mul__, masses, factors)) if factors else sum(masses)
            span, of_intent = (
                valued.get(span[:2], span) if span.labels else span,
                spans.setdefault(intent, {}),
            )
            of_intent[span] = of_intent.get(span, 0.0) + mass
        if (unlabelled := 1 - sum(intents.values())) > 0.01:
            intents[EPSILON] = unlabelled
        return Vote(intents, spans)

    def state(self) -> State:
        """What a model file holds."""
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, names: Sequence[str]) -> "Voters":
        """The voters that gave `state`."""
        rows = np.array([state["scales"], state["weights"], *state["factors"].values()], float)
        if rows.shape[1] != len(names) or not (np.isfinite(rows).all() and rows[:2].min() > 0 <= rows.min()):
            raise ValueError("the vote's weights do not fit its systems")
        if not 0 < state["threshold"] < 1:
            raise ValueError("the vote's threshold is no probability")
        scales, weights, *factors = rows.tolist()
        return cls(
            names, scales, weights, dict(zip(state["factors"], factors, strict=True)), state["threshold"]
        )


def voted_lattice(
    words: WordLattice, marks: OutputLabels, vote: Vote, threshold: float, beam: float
) -> ConceptLattice:
    """The intents within `beam` of the best, whose paths share its voted posterior."""
    builder, bar = _Builder(words, marks), _log_odds(threshold)
    least = max(vote.intents.values()) * math.exp(-beam)
    entries: list[tuple[int, float]] = []
    for intent, mass in vote.intents.items():
        if mass >= least:
            entries.append((len(entries), -math.log(mass)))
            builder.add_intent(
                intent, [(choice, _placed(choice, bar)) for choice in vote.choices(words, intent)]
            )
    graph = Graph.from_arcs(builder.arcs, builder.finals)
    totals = graph.backward(semiring="log")
    for arc, cost in entries:
        graph.costs[arc] = cost - totals[graph.arcs[arc, TARGET]]
    return ConceptLattice(words, graph, marks, builder.phrases)


def best_voted(words: WordLattice, vote: Vote, threshold: float) -> NbestLattice:
    """The voted lattice, pruned to the shortest path of its likeliest intent."""
    intent, bar = vote.likeliest, _log_odds(threshold)
    least, heard, chosen = math.inf, cast(Sequence[int], ()), list[_Placed]()
    for choice in vote.choices(words, intent):
        # The cheapest ways to reach some word: that word, the cost and the concepts.
        ways = [(0, choice.cost, list[_Placed]())]
        for placed in sorted([it for it in _placed(choice, bar) if it[3] < 0], key=itemgetter(1, 0)):
            _, cost, earlier = min([way for way in ways if way[0] <= placed[0]], key=itemgetter(1))
            ways.append((placed[1], cost + placed[3], [*earlier, placed]))
        if (best := min(ways, key=itemgetter(1)))[1] < least:
            heard, (_, least, chosen) = choice.labels, best
    spans, extents = [it[2] for it in chosen], [it[:2] for it in chosen]
    return NbestLattice(words, [Reading(heard, intent, spans, extents, [], 0.0)])


def _log_odds(share: float) -> float:
    """Finite even for a unanimous vote."""
    share = min(max(share, 1 - _SUREST), _SUREST)
    return math.log(share / (1 - share))


def _placed(choice: Candidate, bar: float) -> list[_Placed]:
    """A concept without words comes after them all."""
    placed = []
    for span, share in choice.spans:
        first = choice.labels.index(span.labels[0]) if span.labels else len(choice.labels)
        placed.append((first, first + len(span.labels), span, bar - _log_odds(share)))
    return placed


class _Builder:
    def __init__(self, words: WordLattice, marks: OutputLabels) -> None:
        self._words, self._labels = words, marks.labels
        self.arcs: list[Arc] = []
        self.finals: dict[int, float] = {}
        self.phrases: list[tuple[int, ...]] = []
        self._last = 0

    def add_intent(self, intent: OutputLabel, choices: list[tuple[Candidate, list[_Placed]]]) -> None:
        """One branch."""
        entry = self._last = self._last + 1
        self.arcs.append((0, entry, 0, self._labels[intent], 0.0))
        for (labels, cost, _), placed in choices:
            if len(choices) > 1:
                self._last += 1
                self.arcs.append((entry, self._last, 0, 0, cost))
            wordless = [(span, cost) for _, _, span, cost in placed if not span.labels]
            self._add_string(self._last, labels, [it for it in placed if it[2].labels], wordless)

    def _add_string(
        self, start: int, labels: Sequence[int], placed: list[_Placed], wordless: list[tuple[Span, float]]
    ) -> None:
        # Before each word's state come one in which concepts close, and one for each concept with a value.
        arcs, close = self.arcs, self._labels.get(CLOSE, 0)
        stride = 2 + sum(span.value is not None for _, _, span, _ in placed)
        arcs += [(start + at * stride, start + (at + 1) * stride, it, 0, 0.0) for at, it in enumerate(labels)]
        arcs += [
            (start + last * stride - 1, start + last * stride, 0, close, 0.0)
            for last in {it[1] for it in placed}
        ]
        valued = 0
        for first, last, span, cost in placed:
            target = start + last * stride - 1
            if span.value is not None:
                valued += 1
                arcs.append(
                    (target - valued, target, 0, self._labels[OutputLabel(Kind.VALUE, span.value)], 0.0)
                )
                target -= valued
            self.phrases.append(tuple(labels[first:last]))
            phrase, opening = (
                len(self._words.words) + len(self.phrases),
                self._labels[OutputLabel(Kind.OPEN, span.name)],
            )
            arcs.append((start + first * stride, target, phrase, opening, cost))
        end = start + len(labels) * stride
        for span, cost in wordless:
            value = 0 if span.value is None else self._labels[OutputLabel(Kind.VALUE, span.value)]
            arcs.append((end, end + 1, 0, self._labels[OutputLabel(Kind.OPEN, span.name)], cost))
            arcs += (
                (end + 1, end + 2, 0, value, 0.0),
                (end + 2, end + 3, 0, close, 0.0),
                (end, end + 3, 0, 0, 0.0),
            )
            end += 3
        self.finals[end], self._last = 0.0, end
