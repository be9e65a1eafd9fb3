"""Second opinions on an intent and on each concept, from the n-grams that the recogniser expects.

Both are logistic models that start from the systems' posteriors, so with little evidence they change little.
"""

import math
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import kernel, wide
from fstslu.asr.pooling import ConceptEvent, Pool
from fstslu.combine.voting import Vote
from fstslu.features.tagset import TagSet
from fstslu.lattice import OutputLabel, WordLattice

NGRAM_BUCKETS, EVENT_BUCKETS = 1 << 14, 1 << 18
SUMMARIES = 3
_LEAST_SHARE = 1e-3


class ExpectedNgrams(NamedTuple):
    """Hashed n-grams, each with the root of the probability that it was heard. The first is a bias."""

    buckets: np.ndarray
    values: np.ndarray


class Part(NamedTuple):
    """The strings that have the same negations, their share, and what the recogniser expects among such."""

    share: float
    words: WordLattice
    expected: ExpectedNgrams


@kernel
def expected_ngrams(
    words: np.ndarray, ends: np.ndarray, terms: np.ndarray, word_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `ExpectedNgrams` n-grams of `Strings`, up to trigrams. Bigrams and trigrams may reach an edge."""
    room, total = 3 * (len(words) + len(ends)) + 1, 0.0
    buckets, values, owners = np.zeros(room, np.int64), np.zeros(room), np.full(room, -1)
    places, count = np.zeros(NGRAM_BUCKETS, np.uint16), 1
    for number in range(len(ends)):
        start, share = ends[number - 1] if number else 0, math.exp(terms[0, -1] - terms[number, -1])
        total += share
        for last in range(start, ends[number] + 1):
            hashed = wide(0)
            for at in range(last, max(last - 3, start - 2), -1):
                word = min(words[at, 1], word_count) if start <= at < ends[number] else -1
                hashed = (hashed + word + 2) * 6364136223846793005 ^ hashed >> 29
                bucket = 1 + (hashed >> 32 & 0x7FFFFFFF) % (NGRAM_BUCKETS - 1)
                if not places[bucket]:
                    places[bucket], buckets[count] = count, bucket
                    count += 1
                if owners[places[bucket]] != number:
                    owners[places[bucket]] = number
                    values[places[bucket]] += share
    for at in range(count):
        values[at] = math.sqrt(values[at] / total) if at else 1.0
    return buckets[:count], values[:count]


def intent_logs(pool: Pool, labels: TagSet) -> np.ndarray:
    """The log of the systems' posterior of each intent."""
    shares, marks = np.full(len(labels.intents), _LEAST_SHARE), labels.intent_marks
    for intent, mass in pool.intents.items():
        if intent in marks:
            shares[marks[intent]] += mass
    return np.log(shares)


@lru_cache(maxsize=1 << 12)
def _hashes(name: str, value: str, times: int) -> tuple[int, int]:
    return zlib.crc32(ascii((name, value, times)).encode()), zlib.crc32(ascii((name, times)).encode())


def event_rows(events: dict[ConceptEvent, float]) -> tuple[np.ndarray, np.ndarray]:
    """For each claim, hashes of its meaning and its name; and its log odds, share and rivals' share."""
    names: dict[str, float] = {}
    for ((name, _), _), share in events.items():
        names[name] = names.get(name, 0.0) + share
    hashes, summaries = [], []
    for ((name, value), times), share in events.items():
        hashes.append(_hashes(name, value, times))
        bounded = min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)
        summaries.append((math.log(bounded / (1 - bounded)), 3 * share, 3 * (names[name] - share)))
    return np.array(hashes, np.int64).reshape(-1, 2), np.array(summaries).reshape(-1, SUMMARIES)


def event_buckets(hashes: np.ndarray, expected: ExpectedNgrams) -> np.ndarray:
    """By claim, hash and n-gram, the weight's bucket."""
    return (hashes[:, :, None] + expected.buckets * 40_503) & (EVENT_BUCKETS - 1)


def _add(sums: dict[Any, float], masses: dict[Any, float], weight: float) -> None:
    for key, mass in masses.items():
        sums[key] = sums.get(key, 0.0) + weight * mass


class Recalibrator(NamedTuple):
    """`trust` weighs `intent_logs`, and `summaries` those of `event_rows`. The others weigh n-grams."""

    trust: float
    intents: np.ndarray
    summaries: np.ndarray
    events: np.ndarray

    @classmethod
    def blank(cls, intent_count: int) -> "Recalibrator":
        """One that agrees with the systems."""
        intents, events = (
            np.zeros((NGRAM_BUCKETS, intent_count), np.float32),
            np.zeros(EVENT_BUCKETS, np.float32),
        )
        return cls(1.0, intents, np.array([1, 0, 0], np.float32), events)

    def revised(
        self, pool: Pool, parts: list[Part], labels: TagSet, beam: float, vote: Callable[[WordLattice], Vote]
    ) -> Pool:
        """The pool as judged. Each of several parts gets its own `vote` and keeps its share."""
        if len(parts) == 1:
            return self._revised(pool, parts[0].expected, labels, beam)
        intents, overall, meanings = (
            dict[OutputLabel, float](),
            dict[ConceptEvent, float](),
            dict(pool.meanings),
        )
        joint: dict[OutputLabel, dict[ConceptEvent, float]] = {}
        for share, words, expected in parts:
            part = vote(words)
            assert isinstance(part, Pool)
            part = self._revised(part, expected, labels, max(beam, -math.log(_LEAST_SHARE)))
            meanings |= part.meanings
            _add(intents, part.intents, share)
            _add(overall, part.overall, share)
            for intent, mass in part.intents.items():
                _add(joint.setdefault(intent, {}), part.events[intent], share * mass)
        events = {
            intent: {event: it / intents[intent] for event, it in masses.items()}
            for intent, masses in joint.items()
            if intents[intent]
        }
        return Pool(intents, pool.spans, meanings, events, overall)

    def _revised(self, pool: Pool, expected: ExpectedNgrams, labels: TagSet, beam: float) -> Pool:
        """Each intent within `beam` of the best takes the concepts that it allows."""
        hashes, summaries = event_rows(pool.overall)
        odds = summaries @ self.summaries + (
            self.events.take(event_buckets(hashes, expected)) @ expected.values
        ).sum(1)
        overall = {
            event: 0.5 + math.tanh(it / 2) / 2 for event, it in zip(pool.overall, odds.tolist(), strict=True)
        }
        # A grammar's own intents are not the recalibrator's to weigh.
        intents = {intent: mass for intent, mass in pool.intents.items() if intent not in labels.intent_marks}
        events = {intent: pool.events.get(intent, {}) if intent.kind else overall for intent in intents}
        if labels.intents:
            scores = self.trust * intent_logs(pool, labels) + expected.values @ self.intents.take(
                expected.buckets, 0
            )
            shares = np.exp(scores - scores.max())
            scale, least = max(1 - sum(intents.values()), 0.0) / shares.sum(), math.exp(-beam)
            for intent, names, share in zip(
                labels.intent_marks, labels.allowed_names, shares.tolist(), strict=False
            ):
                if share >= least and scale:
                    intents[intent] = share * scale
                    events[intent] = {event: it for event, it in overall.items() if event[0][0] in names}
        return Pool(intents, pool.spans, pool.meanings, events, overall)

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, intent_count: int) -> "Recalibrator":
        """The recalibrator that gave `state`."""
        if not math.isfinite(state["trust"]):
            raise ValueError("a weight is not a number")
        shapes = {
            "intents": (NGRAM_BUCKETS, intent_count),
            "summaries": (SUMMARIES,),
            "events": (EVENT_BUCKETS,),
        }
        return cls(state["trust"], *(array(state[name], np.float32, shape) for name, shape in shapes.items()))
