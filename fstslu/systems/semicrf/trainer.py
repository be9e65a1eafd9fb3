"""Training the semi-Markov model: AdaGrad on the conditional likelihood, one sentence at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.features.conjunctions import Buckets
from fstslu.features.templates import PER_ROW, ROW, SEEN, Index
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet, augment, batches, chance, descend
from fstslu.systems.semicrf.features import (
    COVERED,
    LISTED,
    SHARED,
    SHARED_COUNT,
    SLOT,
    START,
    FeatureBuffer,
    extract,
    group_features,
    new_buffer,
    score_segment,
)
from fstslu.systems.semicrf.trellis import FIRST, LABEL, Trellis, new_trellis, run_backward, run_forward
from fstslu.systems.semicrf.weights import ANY, CLOSING, LATER, OPENING, PARTS, SegmentWeights
from fstslu.systems.strategies import Strategy, is_swept, learn_intents, rivals

_PASSES = 8
_TRUST_IN_LISTS = 3.0
_REPETITION = -2.0
# The margin makes scores too sure, the more so the more lines there are. By the log10 of their number.
_SHARPNESS = (2.5, 4.0), (0.9, 0.68)
_SMALLEST_WEIGHT = 0.025
_LAST_RATE = 0.1
_FLOOR = 1e-2
_ENTRIES_A_TOKEN = 64


class Learner(NamedTuple):
    """Weights in training, each beside the sum of its squared gradients. `used[0]` entries are taken."""

    weights: SegmentWeights
    transitions: np.ndarray
    used: np.ndarray

    @classmethod
    def blank(cls, feature_count: int, slot_count: int, room: int) -> "Learner":
        """All weights at zero. Room that is never used takes no memory."""
        starts, ends = np.zeros((2, feature_count), np.int32)
        entries = np.zeros(room, np.uint16), np.zeros((room, 2, PARTS), np.float32)
        shared_weights, steps = (
            np.zeros((SHARED_COUNT, 2, PARTS), np.float32),
            np.ones((slot_count + 1,) * 2, np.float32),
        )
        transitions = np.zeros((slot_count + 1, 2, slot_count + 1), np.float32)
        return cls(
            SegmentWeights(starts, ends, *entries, shared_weights, steps), transitions, np.zeros(1, np.int64)
        )

    def with_room(self) -> "Learner":
        """The same weights, with at least half of the room free."""
        weights, used = self.weights, self.used[0]
        if 2 * used <= len(weights.slots):
            return self
        slots, values = np.zeros(4 * used, np.uint16), np.zeros((4 * used, 2, PARTS), np.float32)
        slots[:used], values[:used] = weights.slots[:used], weights.values[:used]
        return self._replace(weights=weights._replace(slots=slots, values=values))

    def trained(self, scale: float, smallest: float, inverse_temperature: float = 1.0) -> SegmentWeights:
        """The features' weights times `scale`, without the entries that are then nowhere above `smallest`.

        `inverse_temperature` multiplies every score, which changes confidences and no best path.
        """
        weights = self.weights
        sizes = weights.ends - weights.starts
        owners = np.arange(len(sizes)).repeat(sizes)
        entries = np.arange(len(owners)) + (weights.starts - (sizes.cumsum() - sizes))[owners]
        values = weights.values[entries, :1] * np.float32(scale)
        kept = np.abs(values).max((1, 2)) > smallest
        starts = np.append(0, np.bincount(owners[kept], minlength=len(sizes)).cumsum()).astype(np.int32)
        # Rounded as in a model file, so that saving changes nothing.
        values = (values[kept] * inverse_temperature).astype(np.float16).astype(np.float32)
        shared_weights = weights.shared_weights[:, :1] * np.float32(scale * inverse_temperature)
        return SegmentWeights(
            starts[:-1],
            starts[1:],
            weights.slots[entries[kept]],
            values,
            shared_weights,
            weights.steps**inverse_temperature,
        )


@subroutine
def _entry(learner: Learner, feature: int, slot: int) -> int:
    """A feature's entry for a slot, made if need be; -1 if there is no room. A full run moves and doubles."""
    weights = learner.weights
    start, end = wide(weights.starts[feature]), wide(weights.ends[feature])
    for entry in range(start, end):
        if weights.slots[entry] == slot:
            return entry
    size = end - start
    if size != 1 and size & (size - 1) == 0:
        moved = learner.used[0]
        if moved + 2 * size + 2 > len(weights.slots):
            return -1
        learner.used[0] += max(2 * size, 2)
        for at in range(size):
            weights.slots[moved + at] = weights.slots[start + at]
            for part in range(PARTS):
                weights.values[moved + at, 0, part] = weights.values[start + at, 0, part]
                weights.values[moved + at, 1, part] = weights.values[start + at, 1, part]
        weights.starts[feature], end = moved, moved + size
    weights.slots[end], weights.ends[feature] = slot, end + 1
    return end


@subroutine
def _update(
    learner: Learner, features: np.ndarray, count: int, errors: np.ndarray, params: Hyperparameters
) -> None:
    """Step on features, given the errors by slot and part."""
    for slot in range(len(errors)):
        error = errors[slot]
        if max(abs(error[0]), abs(error[1]), abs(error[2]), abs(error[3])) <= params.negligible:
            continue
        for at in range(count):
            entry = _entry(learner, features[at], slot)
            for part in range(PARTS if entry >= 0 else 0):
                if abs(error[part]) > params.negligible / 4:
                    descend(learner.weights.values[entry], part, error[part], params)


@subroutine
def _update_shared(
    learner: Learner, buffer: FeatureBuffer, start: int, at: int, errors: np.ndarray, params: Hyperparameters
) -> None:
    for number in range(buffer.match_starts[at], buffer.match_starts[at + 1]):
        match = buffer.lexicon_matches[number]
        for part in range(PARTS if match[START] == start and match[SLOT] else 0):
            if abs(errors[match[SLOT], part]) > params.negligible / 4:
                descend(
                    learner.weights.shared_weights[match[SHARED]], part, errors[match[SLOT], part], params
                )


@subroutine
def _clear(errors: np.ndarray) -> None:
    for slot in range(len(errors)):
        for part in range(PARTS):
            errors[slot, part] = 0.0


@subroutine
def _count(errors: np.ndarray, first: int, last: int, slot: int, mass: float) -> None:
    for each in (0, slot):
        errors[last, each, CLOSING] += mass
        for at in range(first, last + 1):
            errors[at, each, OPENING if at == first else LATER] += mass
            errors[at, each, ANY] += mass


@subroutine
def _gold_start(tags: np.ndarray, last: int) -> int:
    """Where the concept that ends at a token starts, or -1 if none ends there."""
    if not tags[last] or (tags[last + 1] and tags[last + 1] % 2 == 0):
        return -1
    while tags[last] % 2 == 0:
        last -= 1
    return last


@subroutine
def _learn_segments(
    learner: Learner,
    buffer: FeatureBuffer,
    trellis: Trellis,
    sentence: np.ndarray,
    tags: np.ndarray,
    share: float,
    is_gold: bool,
    errors: np.ndarray,
    params: Hyperparameters,
) -> None:
    """Step on the segments' own features, and write the tokens' errors. Their last row is work space."""
    own, segments = errors[-1], trellis.segments
    for last in range(len(sentence) - 1):
        _clear(errors[last])
        number, end = trellis.ends[last] + 1, trellis.ends[last + 1]
        gold = _gold_start(tags, last) if is_gold else -1
        while number < end or gold >= 0:
            first = segments[number, FIRST] if number < end else gold
            largest = 0.0
            if first == gold:
                own[(tags[last] + 1) // 2, CLOSING] = own[0, CLOSING] = -1.0
                _count(errors, first, last, (tags[last] + 1) // 2, -1.0)
                gold, largest = -1, 1.0
            while number < end and segments[number, FIRST] == first:
                mass, slot = share * trellis.posteriors[number], trellis.slots[segments[number, LABEL]]
                number += 1
                if mass > params.negligible / 20:
                    own[slot, CLOSING] += mass
                    own[0, CLOSING] += mass
                    _count(errors, first, last, slot, mass)
                    largest += mass
            if largest > params.negligible:
                count = score_segment(buffer, learner.weights, sentence, first, last)
                _update(learner, buffer.active, count, own, params)
                _update_shared(learner, buffer, first, last, own, params)
            if largest:
                _clear(own)


@subroutine
def _learn_transitions(
    learner: Learner,
    trellis: Trellis,
    tags: np.ndarray,
    size: int,
    share: float,
    is_gold: bool,
    errors: np.ndarray,
    params: Hyperparameters,
) -> None:
    slots, previous = trellis.slots, trellis.slots[size]
    for at in range(len(tags)):
        for source in range(size + 1):
            for target in range(size + 1 if trellis.closed[at, source] else 0):
                through = (
                    trellis.closed[at, source] * trellis.steps[source, target] * trellis.onward[at, target]
                )
                errors[slots[source], slots[target]] += share * through
        if is_gold and (tags[at] == 0 or tags[at] % 2):
            following = (tags[at] + 1) // 2 if at < len(tags) - 1 else slots[size]
            errors[previous, following] -= 1.0
            previous = following
    for row in range(size + 1):
        for column in range(size + 1):
            source, target = wide(slots[row]), wide(slots[column])
            if abs(errors[source, target]) > params.negligible:
                descend(learner.transitions[source], target, errors[source, target], params)
                learner.weights.steps[source, target] = math.exp(learner.transitions[source, 0, target])
            errors[source, target] = 0.0


@kernel
def learn(
    learner: Learner,
    strategy: Strategy,
    params: Hyperparameters,
    index: Index,
    buckets: Buckets,
    states: tuple[np.ndarray, np.ndarray],
    training_set: TrainingSet,
    order: np.ndarray,
    floor: float,
) -> None:
    """Take one step for each sentence in `order`."""
    (state_starts, state_tags), weights, longest = states, learner.weights, training_set.longest
    slot_count = len(weights.steps) - 1
    buffer, trellis = (
        new_buffer(index, buckets, longest, slot_count, strategy.weights.shape[2]),
        new_trellis(longest, slot_count),
    )
    rows, all_tags = np.empty((longest, ROW), np.int32), np.empty(longest, np.int32)
    features, shares = np.empty(PER_ROW * longest + SEEN, np.int32), np.empty(len(state_starts) - 1)
    errors, summed = np.zeros((2, longest + 1, slot_count, PARTS), np.float32)
    step_errors = np.zeros((slot_count + 1, slot_count + 1))
    buffer.dropout_mask[1] = params.dropout * 0x10000
    for number in order:
        gold, length = (
            wide(training_set.intent_ids[number]),
            augment(training_set, number, index, params, rows, all_tags),
        )
        sentence, tags = rows[: length + 1], all_tags[: length + 1]
        count = rivals(strategy, index, sentence, gold, features, shares)
        if length == 0 or (count < 0 and state_starts[gold + 1] - state_starts[gold] == 1):
            continue
        buffer.dropout_mask[0] = chance(training_set.random) * 2.0**50
        extract(buffer, weights, sentence, tags)
        for at in range(length):
            _clear(summed[at])
            if tags[at]:
                buffer.base[at, (tags[at] + 1) // 2, OPENING if tags[at] % 2 else LATER] -= params.margin
            else:
                buffer.base[at, 0, ANY] += params.margin
        for is_learning in (False, True):
            for intent_id in range(len(shares) if is_learning or count >= 0 else 0):
                if not is_swept(shares, intent_id, gold, is_learning, params):
                    continue
                allowed = state_tags[state_starts[intent_id] : state_starts[intent_id + 1]]
                log_total = run_forward(trellis, buffer, weights, sentence, intent_id, allowed, floor)
                if not is_learning:
                    shares[intent_id] += log_total
                    continue
                size, share = len(allowed) // 2 + 1, shares[intent_id]
                run_backward(trellis, length, size)
                _learn_transitions(
                    learner, trellis, tags, size, share, intent_id == gold, step_errors, params
                )
                _learn_segments(
                    learner, buffer, trellis, sentence, tags, share, intent_id == gold, errors, params
                )
                for at in range(length):
                    _update(
                        learner,
                        buffer.active,
                        group_features(buffer, sentence, at, intent_id),
                        errors[at],
                        params,
                    )
                    for slot in range(slot_count):
                        for part in range(PARTS):
                            summed[at, slot, part] += errors[at, slot, part]
            if not is_learning and count >= 0:
                learn_intents(strategy, features, count, shares, gold, params)
        for at in range(length):
            _update(learner, buffer.features[at], buffer.counts[at], summed[at], params)
            _update_shared(learner, buffer, -1, at, summed[at], params)


def train_weights(
    frontend: Frontend,
    training_set: TrainingSet,
    buckets: Buckets,
    strategy: Strategy,
    params: Hyperparameters,
    seed: int,
    progress: Callable[[int, int], None],
) -> SegmentWeights:
    """Fit the weights, and the strategy's. The rate falls as it goes, which does what averaging would."""
    room = _ENTRIES_A_TOKEN * min(len(training_set.tokens), 100_000) + (1 << 20)
    learner = Learner.blank(buckets.end, len(frontend.labels.concepts) + 1, room)
    # A list that arrives at run time must count, though training never saw one.
    learner.weights.shared_weights[LISTED, 0, ANY] = learner.weights.shared_weights[COVERED, 0, CLOSING] = (
        _TRUST_IN_LISTS
    )
    # A long value is one concept and not two, unless the corpus shows otherwise.
    for slot in range(1, len(frontend.labels.concepts) + 1):
        learner.transitions[slot, 0, slot] = _REPETITION
        learner.weights.steps[slot, slot] = math.exp(_REPETITION)
    states, floor = frontend.labels.states, _FLOOR * params.negligible
    for order, done in batches(len(training_set.intent_ids), _PASSES, seed, progress):
        learner, slowed = (
            learner.with_room(),
            params._replace(rate=params.rate * (1 - (1 - _LAST_RATE) * done)),
        )
        learn(learner, strategy, slowed, frontend.index, buckets, states, training_set, order, floor)
    # In one pass the scores weigh intents too, against features that keep their scale.
    inverse_temperature = (
        1.0 if len(strategy.weights) else np.interp(math.log10(len(training_set.intent_ids)), *_SHARPNESS)
    )
    # Training saw only some of the features at a time, and parsing sees them all.
    return learner.trained(1 - params.dropout, _SMALLEST_WEIGHT, float(inverse_temperature))
