"""Kernels that decode a batch of sentences: to their best readings, or to one lattice of segments."""

import math
from typing import Any, NamedTuple

import numpy as np

from fstslu._jit import called, kernel, subroutine, wide
from fstslu.features.conjunctions import Buckets
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL
from fstslu.features.vocabulary import START
from fstslu.systems.discriminative import (
    Shared,
    add_arc,
    add_empty,
    classified,
    finish_rows,
    likeliest,
    phrase_label,
    prepare,
    swept_from,
)
from fstslu.systems.semicrf.features import FeatureBuffer, extract, new_buffer
from fstslu.systems.semicrf.trellis import (
    FIRST,
    LABEL,
    LAST,
    PREVIOUS,
    Trellis,
    new_trellis,
    run_backward,
    run_forward,
    trace_best,
)
from fstslu.systems.semicrf.weights import SegmentWeights
from fstslu.systems.strategies import Strategy, is_one_pass, rivals, share_out


class _Work(NamedTuple):
    frontend: Shared
    weights: SegmentWeights
    strategy: Strategy
    buffer: FeatureBuffer
    trellis: Trellis
    features: np.ndarray
    posteriors: np.ndarray
    scores: np.ndarray
    floor: float


@kernel
def _prepare(model: Any, records: bytes, floor: float) -> tuple[_Work, np.ndarray, np.ndarray]:
    frontend, tokens, starts, longest, features, posteriors = prepare(model[0], records)
    weights, strategy = SegmentWeights(*model[2]), Strategy(*model[3])
    buffer = new_buffer(
        frontend.index, Buckets(*model[1]), longest, len(weights.steps) - 1, strategy.weights.shape[2]
    )
    trellis, scores = new_trellis(longest, len(weights.steps) - 1), np.empty(len(posteriors))
    return (
        _Work(frontend, weights, strategy, buffer, trellis, features, posteriors, scores, floor),
        tokens,
        starts,
    )


@called
def _sweep(work: _Work, sentence: np.ndarray, intent_id: int) -> tuple[float, int]:
    """The log partition function of a group, and its number of labels."""
    tags = work.frontend.state_tags[
        work.frontend.state_starts[intent_id] : work.frontend.state_starts[intent_id + 1]
    ]
    total = run_forward(work.trellis, work.buffer, work.weights, sentence, intent_id, tags, work.floor)
    run_backward(work.trellis, len(sentence) - 1, len(tags) // 2 + 1)
    return total, len(tags) // 2 + 1


@called
def _read(work: _Work, sentence: np.ndarray) -> bool:
    """Find a sentence's features and its intents' posteriors, and say whether it has any word."""
    if not classified(work.frontend, sentence, work.features, work.posteriors):
        return False
    extract(work.buffer, work.weights, sentence, work.features[:0])
    if is_one_pass(work.strategy):
        rivals(work.strategy, work.frontend.index, sentence, -1, work.features, work.scores)
        for intent_id in range(len(work.scores)):
            if work.scores[intent_id] > -math.inf:
                work.scores[intent_id] += _sweep(work, sentence, intent_id)[0]
        share_out(work.strategy, work.scores, work.posteriors)
    return True


@kernel
def best_readings(model: Any, records: bytes, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """See `Discriminative`."""
    work, tokens, starts = _prepare(model, records, floor)
    trellis, posteriors, state_of = work.trellis, work.posteriors, work.frontend.state_of
    rows, confidences = np.zeros((len(tokens), 3), np.int32), np.zeros(len(tokens), np.float32)
    segments, used = trellis.segments, 0
    for number in range(len(starts) - 1):
        sentence, head = tokens[starts[number] : starts[number + 1]], used
        used += 1
        if not _read(work, sentence):
            rows[head, 0], confidences[head] = -1, 1.0
            continue
        chosen = likeliest(posteriors)
        rows[head, 0], confidences[head] = chosen, posteriors[chosen]
        last = -1
        if work.frontend.state_starts[chosen + 1] - work.frontend.state_starts[chosen] > 1:
            last, _ = trace_best(trellis, len(sentence) - 1, _sweep(work, sentence, chosen)[1])
        at = last
        while at >= 0:
            used, at = used + (segments[at, LABEL] > 0), segments[at, PREVIOUS]
        row, at = used, last
        while at >= 0:
            if segments[at, LABEL]:
                row -= 1
                rows[row, 0] = 2 * trellis.slots[segments[at, LABEL]] - 1
                rows[row, 1], rows[row, 2] = segments[at, FIRST], segments[at, LAST]
                confidences[row] = posteriors[chosen] * trellis.posteriors[at]
            at = segments[at, PREVIOUS]
        least = swept_from(posteriors)
        for intent_id in range(len(posteriors)):
            is_swept = False
            for row in range(head + 1, used if intent_id != chosen and posteriors[intent_id] >= least else 0):
                opening, first, last = state_of[rows[row, 0], intent_id], rows[row, 1], rows[row, 2]
                if opening < 0:
                    continue
                if not is_swept:
                    _sweep(work, sentence, intent_id)
                    is_swept = True
                for at in range(trellis.ends[last], trellis.ends[last + 1]):
                    if segments[at, FIRST] == first and segments[at, LABEL] == (opening + 1) // 2:
                        confidences[row] += posteriors[intent_id] * trellis.posteriors[at]
        own = rows[head:used], confidences[head:used]
        used = head + finish_rows(*own, sentence, posteriors, work.frontend, work.features)
    return rows[:used], confidences[:used]


@subroutine
def _add_branch(
    arcs: np.ndarray,
    count: int,
    entry: int,
    trellis: Trellis,
    first_row: int,
    sentence: np.ndarray,
    size: int,
    least: float,
    nodes: np.ndarray,
) -> tuple[int, int]:
    """Add an arc for each segment and label before it whose joint posterior is at least `least`.

    Returns the new number of arcs and the highest state. `nodes` holds the states, by boundary and label.
    """
    length, highest = len(sentence) - 1, entry
    for at in range(length + 1):
        for label in range(size + 1):
            nodes[at, label] = entry if at == 0 and label == size else -1
    for number in range(trellis.ends[length]):
        if trellis.posteriors[number] < least:
            continue
        first, last, label = (
            trellis.segments[number, FIRST],
            trellis.segments[number, LAST],
            trellis.segments[number, LABEL],
        )
        rest = trellis.potentials[number] * trellis.backward[last + 1, label]
        mark = FIRST_OPEN_LABEL + trellis.slots[label] - 1 if label else 0
        word = sentence[first, START] if first == last else phrase_label(first_row + first, last - first + 1)
        for source in range(size + 1):
            through = trellis.steps[source, label] * rest
            if nodes[first, source] < 0 or trellis.closed[first, source] * through < least:
                continue
            if nodes[last + 1, label] < 0:
                # A concept closes on an arc of its own, from the state before this one.
                highest += 1 + (label > 0)
                nodes[last + 1, label] = highest
                if label:
                    count = add_arc(arcs, count, highest - 1, highest, 0, CLOSE_LABEL, 0.0)
            cost = -math.log(through / trellis.backward[first, source] if first else through)
            count = add_arc(
                arcs, count, nodes[first, source], nodes[last + 1, label] - (label > 0), word, mark, cost
            )
    for label in range(size):
        if nodes[length, label] >= 0:
            count = add_arc(arcs, count, nodes[length, label], -1, 0, 0, 0.0)
    return count, highest


@kernel
def lattice_arcs(
    model: Any,
    records: bytes,
    costs: np.ndarray,
    intent_labels: np.ndarray,
    beam: float,
    floor: float,
    arcs: np.ndarray,
) -> tuple[int, int]:
    """See `Discriminative.write_arcs`."""
    work, tokens, starts = _prepare(model, records, floor)
    trellis, posteriors = work.trellis, work.posteriors
    nodes = np.empty(trellis.closed.shape, np.int64)
    count = last = wide(0)
    limit = np.float64(math.inf)
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        if costs[number] > limit:
            break
        if not _read(work, sentence):
            count = add_empty(arcs, count, intent_labels, costs[number])
            continue
        intent_id = likeliest(posteriors)
        while posteriors[intent_id] > 0 and costs[number] - math.log(posteriors[intent_id]) <= limit:
            cost, size = costs[number] - math.log(posteriors[intent_id]), _sweep(work, sentence, intent_id)[1]
            best = cost - math.log(max(trace_best(trellis, len(sentence) - 1, size)[1], 1e-300))
            limit = min(limit, best + beam)
            if best <= limit:
                count = add_arc(arcs, count, 0, last + 1, 0, intent_labels[intent_id], cost)
                least, row = math.exp(max(cost - limit, -beam - 5) - 1e-9), starts[number] - number
                count, last = _add_branch(arcs, count, last + 1, trellis, row, sentence, size, least, nodes)
            posteriors[intent_id] = 0.0
            intent_id = likeliest(posteriors)
    return count, last + 1
