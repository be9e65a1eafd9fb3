"""Dynamic programming over the segments of one sentence under one intent.

Label 0 is one word outside concepts, and the others are the intent's concepts. A segment has no longest
length: it grows for as long as it keeps a share of the mass. Scores are held as their exponentials.
"""

import math
from typing import NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.systems.semicrf.features import FeatureBuffer, score_group, score_segment
from fstslu.systems.semicrf.weights import ANY, CLOSING, LATER, OPENING, SegmentWeights

FIRST, LAST, LABEL, PREVIOUS = range(4)
_MOST_GROWING, _MOST_OPENING = 96, 160
_LARGEST_SCORE = 60.0


class Trellis(NamedTuple):
    """Work space. The segments that end at token `n` are those from `ends[n]` up to `ends[n + 1]`.

    `slots` gives each label's slot, and `steps` the transitions between labels; after the labels comes the
    sentence's edge. By boundary and label, `closed` and `entering` hold the mass from the start before and
    after a transition, and `backward` and `onward` that to the end. The others are by segment.
    """

    slots: np.ndarray
    steps: np.ndarray
    ends: np.ndarray
    segments: np.ndarray
    carried: np.ndarray
    potentials: np.ndarray
    posteriors: np.ndarray
    closed: np.ndarray
    entering: np.ndarray
    backward: np.ndarray
    onward: np.ndarray


@kernel
def new_trellis(length: int, size: int) -> Trellis:
    """Allocate the work space for up to `length` tokens and `size` labels."""
    room = length * (_MOST_GROWING + min(size, _MOST_OPENING) + 1)
    masses, rows = np.empty((3, room)), np.empty((4, length + 1, size + 1))
    slots, steps = np.empty(size + 1, np.int64), np.empty((size + 1, size + 1))
    ends, segments = np.empty(length + 1, np.int64), np.empty((room, 4), np.int32)
    return Trellis(
        slots, steps, ends, segments, masses[0], masses[1], masses[2], rows[0], rows[1], rows[2], rows[3]
    )


@subroutine
def _potential(score: float) -> float:
    return math.exp(min(max(score, -_LARGEST_SCORE), _LARGEST_SCORE))


@subroutine
def _token_potential(scores: np.ndarray, slot: int, part: int) -> float:
    return _potential(scores[0, ANY] + scores[0, part] + scores[slot, ANY] + scores[slot, part])


@subroutine
def _add(trellis: Trellis, count: int, first: int, last: int, label: int, carried: float) -> int:
    segment, trellis.carried[count] = trellis.segments[count], carried
    segment[FIRST], segment[LAST], segment[LABEL] = first, last, label
    return count + 1


@subroutine
def _grow(trellis: Trellis, scores: np.ndarray, at: int, size: int, floor: float) -> float:
    """List the segments that reach a token, scaled so that the heaviest has mass 1, and return the scale."""
    entering, segments, slots = trellis.entering, trellis.segments, trellis.slots
    count, opening, best = trellis.ends[at], trellis.backward[0], entering[at, 0]
    growing = range(trellis.ends[at - 1] + 1 if at else 0, count)
    for old in growing:
        label = segments[old, LABEL]
        trellis.carried[old] *= _token_potential(scores, slots[label], LATER)
        best = max(best, entering[segments[old, FIRST], label] * trellis.carried[old])
    for label in range(1, size):
        opening[label] = _token_potential(scores, slots[label], OPENING)
        best = max(best, entering[at, label] * opening[label])
    count = _add(trellis, count, at, at, 0, 1 / best)
    for old in growing:
        first, label, carried = segments[old, FIRST], segments[old, LABEL], trellis.carried[old] / best
        mass = entering[first, label] * carried
        if mass > floor and (count - trellis.ends[at] < _MOST_GROWING // (1 + (mass < 0.01 < size / 8))):
            count = _add(trellis, count, first, at, label, carried)
    room = count + _MOST_OPENING
    for label in range(1, size):
        if entering[at, label] * opening[label] > floor * best and count < room:
            count = _add(trellis, count, at, at, label, opening[label] / best)
    trellis.ends[at + 1] = count
    return best


@subroutine
def run_forward(
    trellis: Trellis,
    buffer: FeatureBuffer,
    weights: SegmentWeights,
    sentence: np.ndarray,
    intent_id: int,
    tags: np.ndarray,
    floor: float,
) -> float:
    """Find the segments and their potentials, and return the log of all paths' potential.

    `tags` are the group's. A segment whose mass falls to `floor` times the heaviest one's is dropped.
    """
    length, size, slots = len(sentence) - 1, len(tags) // 2 + 1, trellis.slots
    for label in range(size + 1):
        slots[label] = tags[2 * label] // 2 if label < size else len(weights.steps) - 1
    for source in range(size + 1):
        for target in range(size + 1):
            trellis.steps[source, target] = weights.steps[slots[source], slots[target]]
        trellis.closed[0, source], trellis.entering[0, source] = (
            source == size,
            weights.steps[-1, slots[source]],
        )
    score_group(buffer, weights, sentence, intent_id)
    trellis.ends[0], log_total = 0, 0.0
    for at in range(length):
        scores, closed, entering = buffer.scores[at], trellis.closed[at + 1], trellis.entering[at + 1]
        log_total += math.log(_grow(trellis, scores, at, size, floor))
        for label in range(size + 1):
            closed[label] = entering[label] = 0.0
        scored = -1
        for number in range(trellis.ends[at], trellis.ends[at + 1]):
            first, label = trellis.segments[number, FIRST], trellis.segments[number, LABEL]
            potential, slot = trellis.carried[number], slots[label]
            if label:
                if first != scored:
                    score_segment(buffer, weights, sentence, first, at)
                    scored = first
                own = buffer.segment[0, CLOSING] + buffer.segment[slot, CLOSING]
                potential *= _potential(own + scores[0, CLOSING] + scores[slot, CLOSING])
            trellis.potentials[number] = potential
            closed[label] += trellis.entering[first, label] * potential
        for source in range(size):
            for target in range(size + 1 if closed[source] else 0):
                entering[target] += closed[source] * trellis.steps[source, target]
    return log_total + math.log(trellis.entering[length, size])


@subroutine
def run_backward(trellis: Trellis, length: int, size: int) -> None:
    """Fill in the posteriors after `run_forward`."""
    for at in range(length + 1):
        for label in range(size + 1):
            trellis.onward[at, label] = 0.0
    trellis.onward[length, size] = 1 / trellis.entering[length, size]
    for at in range(length, 0, -1):
        for source in range(size):
            total = 0.0
            for target in range(size + 1 if trellis.closed[at, source] else 0):
                total += trellis.steps[source, target] * trellis.onward[at, target]
            trellis.backward[at, source] = total
        for number in range(trellis.ends[at - 1], trellis.ends[at]):
            first, label = trellis.segments[number, FIRST], trellis.segments[number, LABEL]
            rest = trellis.potentials[number] * trellis.backward[at, label]
            trellis.onward[first, label] += rest
            trellis.posteriors[number] = trellis.entering[first, label] * rest


@subroutine
def trace_best(trellis: Trellis, length: int, size: int) -> tuple[int, float]:
    """The best path's last segment and its probability. Each segment then names the one before it, or -1."""
    segments, bests = trellis.segments, trellis.carried
    previous, best = -1, 0.0
    for number in range(trellis.ends[length] + 1):
        is_end = number == trellis.ends[length]
        first, label = (
            (length, size) if is_end else (wide(segments[number, FIRST]), wide(segments[number, LABEL]))
        )
        previous, best = -1, -1.0 if first else trellis.steps[size, label]
        for other in range(trellis.ends[first - 1] if first else 0, trellis.ends[first]):
            through = bests[other] * trellis.steps[segments[other, LABEL], label]
            if through > best:
                previous, best = other, through
        if not is_end:
            segments[number, PREVIOUS], bests[number] = previous, best * trellis.potentials[number]
    return previous, best / trellis.entering[length, size]
