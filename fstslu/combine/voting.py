"""Lattice voting: from the union of the systems' lattices to the posterior of each intent and concept."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State
from fstslu.lattice import ConceptLattice, OutputLabel, Span, WordLattice
from fstslu.lattice.concepts import Tally, union
from fstslu.lattice.graph import OUTPUT, TARGET
from fstslu.lattice.output_labels import EPSILON

NEGLIGIBLE = 1e-3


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
