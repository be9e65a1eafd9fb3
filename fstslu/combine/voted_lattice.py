"""The concept lattice of a vote: a concept is an arc that gains by how far its odds pass a threshold."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import cast

from fstslu.combine.voting import Candidate, Vote
from fstslu.lattice import ConceptLattice, Graph, Kind, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.graph import TARGET, Arc
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import CLOSE, OutputLabels

_SUREST = 0.9999
_Placed = tuple[int, int, Span, float]
"""A concept over a string's words from the first up to the last, and its cost."""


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
