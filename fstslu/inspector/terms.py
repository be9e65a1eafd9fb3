"""The features behind an arc of a trained system, each with its name and weight."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fstslu.features.sentences import feature_room, intent_features
from fstslu.features.templates import PER_TOKEN, token_features
from fstslu.inspector.facts import Fact, Source, Tracer, name_of
from fstslu.lattice import WordLattice
from fstslu.lattice.picture import Shown
from fstslu.lattice.words import WordString
from fstslu.systems.base import ParseContext
from fstslu.systems.crf import Crf
from fstslu.systems.semicrf import Semicrf, features
from fstslu.systems.semicrf.weights import ANY, CLOSING, LATER, OPENING
from fstslu.systems.strategies import ONE_PASS_A, ONE_PASS_B

Term = tuple[str, float]
_NO_TAGS = np.zeros(0, np.int32)


class Terms:
    """Of one system. Each word string is traced once, however many arcs read it."""

    def __init__(self, system: Any, setting: ParseContext) -> None:
        self._system, self._setting = system, setting
        self._sentences: dict[tuple[int, ...], _Sentence] = {}

    def of(self, words: WordLattice, path: Sequence[Shown], at: int) -> dict[str, float]:
        """The terms of `path[at]`, which add up to its score before normalising."""
        system, arc = self._system, path[at]
        heard = tuple(label for it in path for label in it.labels)
        has_features = arc.labels and isinstance(system, Crf | Semicrf)
        if not heard or not (has_features or arc.intent.name):
            return {}
        if heard not in self._sentences:
            records = system.frontend.encode_strings(words, [WordString(list(heard), 0.0)], self._setting)
            said = [words.words[label - 1].word for label in heard]
            self._sentences[heard] = _Sentence(system, Tracer(system.frontend, records, said))
        sentence, intents = self._sentences[heard], system.frontend.labels.intents
        intent = next((it.intent for it in path if it.intent.kind), None)
        intent_id = intents.index(intent.name or None) if intent else len(intents)
        first = sum(len(it.labels) for it in path[:at])
        previous = next((it for it in reversed(path[:at]) if it.labels), None)
        step = _Step(arc, previous, intent_id, first, first + len(arc.labels) - 1)
        if not arc.labels:
            return _summed(sentence.intent_terms(intent_id))
        return _summed((sentence.chain_terms if isinstance(system, Crf) else sentence.segment_terms)(step))


class _Step(NamedTuple):
    """An arc on a path: the arc with words before it, the intent's group, and its first and last token."""

    arc: Shown
    previous: Shown | None
    intent_id: int
    first: int
    last: int


class _Sentence:
    def __init__(self, system: Any, tracer: Tracer) -> None:
        self._system, self._basis = system, system.frontend
        self._words, self._rows, self._traced = tracer.words, tracer.rows, tracer.traced

    def intent_terms(self, intent_id: int) -> Iterator[Term]:
        """The classifier's, as log odds. In one pass the tagger weighs the intents itself."""
        classifier, strategy = self._basis.classifier, getattr(self._system, "strategy", None)
        if strategy and strategy.kind in (ONE_PASS_A, ONE_PASS_B):
            return
        found = self._intent_features
        scale = classifier.inverse_temperature / math.sqrt(
            1e-12 + sum(float(classifier.sizes[it, 0]) ** 2 for it in found)
        )
        yield "bias of the intent", classifier.inverse_temperature * classifier.bias[intent_id]
        for it in found:
            weight = scale * classifier.sizes[it, 1] * classifier.weights[it, intent_id]
            yield name_of(it, None, None, "length of the sentence"), weight

    def chain_terms(self, step: _Step) -> Iterator[Term]:
        weights, tag = self._system.weights, self._tag(step.arc)
        yield from self._transitions(step, self._tag(step.previous), tag)
        state = (
            self._basis.labels.states[0][step.intent_id] + self._basis.labels.state_of[tag, step.intent_id]
        )
        yield "bias of the tag under this intent", weights.bias[state]
        found = np.zeros(PER_TOKEN, object)
        starts, columns, values = weights.features
        for it in found[: self._traced(token_features)(self._basis.index, self._rows, step.first, found)]:
            entries = slice(starts[it], starts[it + 1])
            yield (
                name_of(it, step.first, step.last, "capital"),
                values[entries][columns[entries] == tag].sum(),
            )

    def segment_terms(self, step: _Step) -> Iterator[Term]:
        arc, previous, intent_id, first, last = step
        slot, buffer, rows = self._slot(arc), self._buffer, self._rows
        yield from self._transitions(step, self._slot(previous), slot)
        if not slot:
            return
        intent = Fact(intent_id, Source("this intent"))
        for at in range(first, last + 1):
            parts = [ANY, OPENING if at == first else LATER, *[CLOSING] * (at == last)]
            count = self._traced(features.group_features)(buffer, rows, at, intent)
            found = [*buffer.features[at, : buffer.counts[at]], *buffer.active[:count]]
            for it, weight in self._weighed(found, -1, at, slot, parts):
                name = name_of(it, at, at, "capital")
                yield (name if first == last else f"{self._words[at]}: {name}"), weight
        length = Source(f"{last - first + 1} word{'s' * (last > first)} long")
        count = self._traced(features.score_segment)(
            buffer, self._weightless, rows, first, Fact(last, length)
        )
        for it, weight in self._weighed(buffer.active[:count], first, last, slot, [CLOSING]):
            yield f"segment: {name_of(it, first, last, 'bias')}", weight

    def _weighed(
        self, found: Iterable[int], start: int, at: int, slot: int, parts: list[int]
    ) -> Iterator[tuple[int, float]]:
        """The features, and the lexicon matches that name the slot's concept, each with its weight."""
        weights, buffer = self._system.weights, self._buffer
        for it in found:
            entries = slice(weights.starts[it], weights.ends[it])
            slots = weights.slots[entries]
            yield it, weights.values[entries, 0][(slots == 0) | (slots == slot)][:, parts].sum()
        for match in buffer.lexicon_matches[buffer.match_starts[at] : buffer.match_starts[at + 1]]:
            if match[features.START] == start and match[features.SLOT] == slot:
                yield match[features.SLOT], weights.shared_weights[match[features.SHARED], 0, parts].sum()

    def _transitions(self, step: _Step, previous: int, own: int) -> Iterator[Term]:
        steps = self._system.weights.steps
        before = step.previous and (step.previous.concept or "a word outside concepts")
        yield f"comes after {before}" if before else "starts the sentence", math.log(steps[previous, own])
        if step.last == len(self._rows) - 2:
            yield "ends the sentence", math.log(steps[own, -1])

    def _slot(self, arc: Shown | None) -> int:
        """0 is no concept, and -1 the sentence's edge."""
        return self._basis.labels.concept_numbers.get(arc.concept, -1) + 1 if arc else -1

    def _tag(self, arc: Shown | None) -> int:
        return 2 * self._slot(arc) - arc.opens if arc else -1

    @cached_property
    def _intent_features(self) -> np.ndarray:
        found = np.zeros(self._traced(feature_room)(len(self._rows)), object)
        return found[: self._traced(intent_features)(self._basis.index, self._rows, _NO_TAGS, found)]

    @cached_property
    def _weightless(self) -> Any:
        """Weights without entries, since the templates' own sums would be slow and are not read."""
        return self._system.weights._replace(ends=self._system.weights.starts)

    @cached_property
    def _buffer(self) -> features.FeatureBuffer:
        system = self._system
        buckets, slot_count = system.buckets, len(system.weights.steps) - 1
        buffer = self._traced(features.new_buffer)(
            self._basis.index, buckets, len(self._rows), slot_count, system.strategy.weights.shape[2]
        )
        # Arrays of objects keep the facts.
        numbers = {name: it for name, it in buffer._asdict().items() if isinstance(it, np.ndarray)}
        buffer = buffer._replace(
            **{n: np.zeros(it.shape, object) for n, it in numbers.items() if it.dtype.kind == "i"}
        )
        with np.errstate(over="ignore"):  # Hashes overflow on purpose.
            self._traced(features.extract)(buffer, self._weightless, self._rows, _NO_TAGS)
        return buffer


def _summed(terms: Iterable[Term]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    for name, weight in terms:
        if weight:
            sums[name] += float(weight)
    return sums
