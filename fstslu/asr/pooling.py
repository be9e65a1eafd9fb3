"""Summing posteriors over the word strings that give the same concept and value."""

import json
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from fstslu.combine.voting import Candidate, Vote
from fstslu.lattice import OutputLabel, Span, WordLattice
from fstslu.text import closed_end, match_key, words_of

Meaning = tuple[str, str]
"""A concept's name, and its value in a form that can be compared."""
ConceptEvent = tuple[Meaning, int]
"""That an utterance has a meaning more than so many times."""
Valuer = Callable[[Span, str], Any]
# The concepts choose the string, and its own cost mostly breaks ties.
_STRING_WEIGHT = 0.1
_MOST_REPEATS = 20


def meaning_of(name: str, value: Any) -> Meaning:
    """Case, punctuation and spaces do not tell two values apart."""
    if isinstance(value, str):
        return name, value.lower() if value.isascii() and value.isalpha() else match_key(words_of(value))
    return name, json.dumps(value, sort_keys=True)


def span_meaning(span: Span, words: WordLattice, value_of: Valuer) -> Meaning:
    """The meaning of a concept among a recogniser's hypotheses."""
    text, places = words.spell(span.labels)
    start, end = (places[0][0], places[-1][1]) if places else (0, 0)
    return meaning_of(span.name, value_of(span, text[start : closed_end(text, start, end)]))


def events_of(counts: dict[Meaning, float]) -> dict[ConceptEvent, float]:
    """From how often each meaning is expected, how likely its first, second and further times are."""
    return {
        (meaning, times): min(count - times, 1.0)
        for meaning, count in counts.items()
        for times in range(min(int(count + 0.999), _MOST_REPEATS))
    }


@dataclass(frozen=True)
class Pool(Vote):
    """A vote over a recogniser's strings. `events` are given each intent; `overall` ones are not."""

    meanings: dict[Span, Meaning]
    events: dict[OutputLabel, dict[ConceptEvent, float]]
    overall: dict[ConceptEvent, float]

    @classmethod
    def of(cls, vote: Vote, words: WordLattice, value_of: Valuer) -> "Pool":
        """Pool the spans of a vote by their meanings."""
        meanings: dict[Span, Meaning] = {}
        known: dict[Hashable, Meaning] = {}
        events, overall, spelt = {}, dict[Meaning, float](), words.words
        for intent, spans in vote.spans.items():
            counts, total = dict[Meaning, float](), vote.intents.get(intent, 1.0)
            for span, mass in spans.items():
                if (meaning := meanings.get(span)) is None:
                    same = (span.name, span.value, *[spelt[label - 1][0] for label in span.labels])
                    meaning = meanings[span] = known.get(same) or span_meaning(span, words, value_of)
                    known[same] = meaning
                counts[meaning] = counts.get(meaning, 0.0) + mass / total
                overall[meaning] = overall.get(meaning, 0.0) + mass
            events[intent] = events_of(counts)
        return cls(vote.intents, vote.spans, meanings, events, events_of(overall))

    def span_posteriors(self) -> dict[Span, float]:
        """All that a meaning has goes to one of its spans."""
        spans, posteriors = {meaning: span for span, meaning in self.meanings.items()}, dict[Span, float]()
        for (meaning, _), share in self.overall.items():
            posteriors[spans[meaning]] = posteriors.get(spans[meaning], 0.0) + share
        return posteriors

    def choices(self, words: WordLattice, intent: OutputLabel) -> Iterator[Candidate]:
        """Each string offers its own spans. Of those with one meaning, the likelier has the earlier claim."""
        events, masses = self.events.get(intent, {}), super().span_posteriors()
        spans = sorted(masses, key=masses.__getitem__, reverse=True)
        spans = [span for span in spans if (self.meanings[span], 0) in events]
        strings = words.strings()
        for (labels, _), cost in zip(strings, words.own_costs or [it.cost for it in strings], strict=True):
            offered, counts, own = [], dict[Meaning, int](), set(labels)
            for span in [span for span in spans if own.issuperset(span.labels)]:
                meaning = self.meanings[span]
                times = counts[meaning] = counts.get(meaning, -1) + 1
                if share := events.get((meaning, times)):
                    offered.append((span, share))
            yield Candidate(labels, _STRING_WEIGHT * cost, offered)
