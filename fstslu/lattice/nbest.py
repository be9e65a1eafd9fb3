"""A concept lattice of a few whole readings, whose arcs are laid out only when somebody asks for them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from fstslu.lattice.concepts import ConceptLattice, Reading, Span
from fstslu.lattice.graph import Arc, Graph
from fstslu.lattice.output_labels import CLOSE, EPSILON, Kind, OutputLabel, OutputLabels
from fstslu.lattice.words import WordLattice


class NbestLattice(ConceptLattice):
    """Each reading is a path of its own. Of two that cost the same, the earlier is the shorter path."""

    def __init__(self, words: WordLattice, readings: Iterable[Reading], lost_mass: float = 0.0) -> None:
        self.words, self.phrases, self.lost_mass = words, (), max(lost_mass, words.lost_mass)
        self._readings = sorted(readings, key=attrgetter("cost"))

    def readings(self) -> Iterator[Reading]:
        return iter(self._readings)

    def intent_posteriors(self) -> dict[OutputLabel, float]:
        posteriors: dict[OutputLabel, float] = {}
        for reading, share in self._shares:
            if reading.intent.kind:
                posteriors[reading.intent] = posteriors.get(reading.intent, 0.0) + share
        return posteriors

    def span_posteriors(self) -> dict[Span, float]:
        posteriors: dict[Span, float] = {}
        for reading, share in self._shares:
            for span in reading.spans:
                posteriors[span] = posteriors.get(span, 0.0) + share
        return posteriors

    @property
    def _shares(self) -> list[tuple[Reading, float]]:
        masses = [math.exp(self._readings[0].cost - reading.cost) for reading in self._readings]
        total = sum(masses)
        return [(reading, mass / total) for reading, mass in zip(self._readings, masses, strict=True)]

    @property
    def graph(self) -> Graph:  # type: ignore[override]
        return self._laid_out[0]

    @property
    def marks(self) -> OutputLabels:  # type: ignore[override]
        return self._laid_out[1]

    @cached_property
    def _laid_out(self) -> tuple[Graph, OutputLabels]:
        marks = {EPSILON: 0}
        arcs: list[Arc] = []
        finals, previous = {}, -math.inf
        for reading in self._readings:
            # OpenFst breaks ties its own way, so none is left to it.
            state, cost = 0, max(reading.cost, previous + 1e-4)
            previous = cost
            for label, mark in _steps(reading):
                arcs.append((state, len(arcs) + 1, label, marks.setdefault(mark, len(marks)), cost))
                state, cost = len(arcs), 0.0
            finals[state] = 0.0
        return Graph.from_arcs(arcs, finals), OutputLabels(marks)


def _steps(reading: Reading) -> list[tuple[int, OutputLabel]]:
    steps = [(0, reading.intent), *((0, OutputLabel(Kind.ORIGIN, origin)) for origin in reading.origins)]
    reached = 0
    for span, (first, last) in zip(reading.spans, reading.extents, strict=True):
        steps += [(label, EPSILON) for label in reading.heard[reached:first]]
        steps.append((0, OutputLabel(Kind.OPEN, span.name)))
        steps += [(label, EPSILON) for label in span.labels]
        steps += (
            [(0, CLOSE)] if span.value is None else [(0, OutputLabel(Kind.VALUE, span.value)), (0, CLOSE)]
        )
        reached = last
    return steps + [(label, EPSILON) for label in reading.heard[reached:]]
