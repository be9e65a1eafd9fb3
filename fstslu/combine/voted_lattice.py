"""The concept lattice of a vote: a concept is an arc that gains by how far its odds pass a threshold."""

import math
from collections.abc import Iterable, Sequence

from fstslu.combine.voting import Vote
from fstslu.lattice import ConceptLattice, Graph, Kind, Mark, Span, WordLattice
from fstslu.lattice.graph import TARGET, Arc
from fstslu.lattice.marks import CLOSE, Marks
from fstslu.lattice.words import STRINGS

_SUREST = 0.9999
_Placed = tuple[int, int, Span, float]
"""A concept over a string's words from the first up to the last, and its posterior."""


def voted_lattice(
    words: WordLattice, marks: Marks, vote: Vote, threshold: float, beam: float
) -> ConceptLattice:
    """The intents within `beam` of the best, whose paths share its voted posterior. `marks` are as united."""
    builder = _Builder(words, marks, threshold)
    least = max(vote.intents.values()) * math.exp(-beam)
    entries: list[tuple[int, float]] = []
    for intent, mass in vote.intents.items():
        if mass >= least:
            entries.append((len(entries), -math.log(mass)))
            given = {span: share / mass for span, share in vote.spans.get(intent, {}).items()}
            builder.add_intent(intent, given)
    graph = Graph.from_arcs(builder.arcs, builder.finals)
    totals = graph.backward(summed=True)
    for arc, cost in entries:
        graph.costs[arc] = cost - totals[graph.links[arc, TARGET]]
    return ConceptLattice(words, graph, marks, builder.phrases)


def log_odds(share: float) -> float:
    """Finite even for a unanimous vote."""
    share = min(max(share, 1 - _SUREST), _SUREST)
    return math.log(share / (1 - share))


class _Builder:
    def __init__(self, words: WordLattice, marks: Marks, threshold: float) -> None:
        self._words, self._labels, self._bar = words, marks.labels, log_odds(threshold)
        self.arcs: list[Arc] = []
        self.finals: dict[int, float] = {}
        self.phrases: list[tuple[int, ...]] = []
        self._last = 0

    def add_intent(self, intent: Mark, spans: dict[Span, float]) -> None:
        """One branch. A recogniser's hypotheses pool their votes for the same name and words."""
        entry = self._last = self._last + 1
        self.arcs.append((0, entry, 0, self._labels[intent], 0.0))
        wordless = [(span, share) for span, share in spans.items() if not span.labels]
        strings = self._words.strings(STRINGS)
        if self._words.text is not None:
            placed = [
                (it.labels[0] - 1, it.labels[-1], it, share) for it, share in spans.items() if it.labels
            ]
            self._add_string(entry, strings[0].labels, placed, wordless)
            return
        pooled: dict[tuple[str, ...], dict[str, tuple[Span, float]]] = {}
        for span, share in spans.items():
            names = pooled.setdefault(self._spelt(span.labels), {})
            known, total = names.get(span.name, (span, 0.0))
            names[span.name] = known, total + share
        pooled.pop((), None)
        for labels, cost in strings:
            said, placed = self._spelt(labels), []
            for phrase, names in pooled.items():
                if phrase[0] in said:
                    starts = [at for at in range(len(said)) if said[at : at + len(phrase)] == phrase]
                    placed += [
                        (at, at + len(phrase), it, share / len(starts))
                        for at in starts
                        for it, share in names.values()
                    ]
            self._last += 1
            self.arcs.append((entry, self._last, 0, 0, cost))
            self._add_string(self._last, labels, placed, wordless)

    def _spelt(self, labels: Iterable[int]) -> tuple[str, ...]:
        return tuple([self._words.words[label - 1].word for label in labels])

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
        for first, last, span, share in placed:
            target = start + last * stride - 1
            if span.value is not None:
                valued += 1
                arcs.append((target - valued, target, 0, self._labels[Mark(Kind.VALUE, span.value)], 0.0))
                target -= valued
            self.phrases.append(tuple(labels[first:last]))
            phrase, opening = (
                len(self._words.words) + len(self.phrases),
                self._labels[Mark(Kind.OPEN, span.name)],
            )
            arcs.append((start + first * stride, target, phrase, opening, self._bar - log_odds(share)))
        end = start + len(labels) * stride
        for span, share in wordless:
            value = 0 if span.value is None else self._labels[Mark(Kind.VALUE, span.value)]
            arcs.append(
                (end, end + 1, 0, self._labels[Mark(Kind.OPEN, span.name)], self._bar - log_odds(share))
            )
            arcs += (
                (end + 1, end + 2, 0, value, 0.0),
                (end + 2, end + 3, 0, close, 0.0),
                (end, end + 3, 0, 0, 0.0),
            )
            end += 3
        self.finals[end], self._last = 0.0, end
