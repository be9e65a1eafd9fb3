"""Kernels that decode a batch of sentences: to their best readings, or to one concept lattice.

Both take the model as a plain tuple of its arrays, which Numba receives faster than named ones.
"""

import math
from typing import Any

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL
from fstslu.features.vocabulary import START
from fstslu.systems.crf.trellis import (
    Trellis,
    load,
    new_trellis,
    normalise_locally,
    onward,
    run_backward,
    run_forward,
    score_tokens,
    span_posterior,
    trace_best,
)
from fstslu.systems.discriminative import (
    Shared,
    add_arc,
    add_empty,
    classified,
    finish_rows,
    likeliest,
    prepare,
    swept_from,
)
from fstslu.systems.sparse import SparseWeights
from fstslu.systems.strategies import Strategy, is_one_pass, rivals, share_out

_FLOOR = 1e-10


@subroutine
def _load(trellis: Trellis, model: Any, scores: np.ndarray, length: int, intent_id: int) -> float:
    (_, _, _, state_starts, state_tags, _), _, bias, steps, is_local, _ = model
    tags = state_tags[state_starts[intent_id] : state_starts[intent_id + 1]]
    offset = load(trellis, scores, length, bias[state_starts[intent_id] :], steps, tags)
    if is_local:
        normalise_locally(trellis, length, len(tags))
    return offset


@kernel
def _weigh_intents(
    model: Any,
    frontend: Shared,
    trellis: Trellis,
    sentence: np.ndarray,
    features: np.ndarray,
    scores: np.ndarray,
    posteriors: np.ndarray,
) -> None:
    """In one pass, an intent weighs what all its paths do."""
    strategy, totals, length = Strategy(*model[5]), np.empty(len(posteriors)), len(sentence) - 1
    score_tokens(SparseWeights(*model[1]), frontend.index, sentence, features, scores)
    rivals(strategy, frontend.index, sentence, -1, features, totals)
    for intent_id in range(len(totals)):
        if totals[intent_id] > -math.inf:
            size = frontend.state_starts[intent_id + 1] - frontend.state_starts[intent_id]
            totals[intent_id] += _load(trellis, model, scores, length, intent_id)
            totals[intent_id] += run_forward(trellis, length, size, True, _FLOOR)
    share_out(strategy, totals, posteriors)


@kernel
def best_readings(model: Any, records: bytes) -> tuple[np.ndarray, np.ndarray]:
    """See `Discriminative`."""
    frontend, tokens, starts, longest, features, posteriors = prepare(model[0], records)
    weights, scores = SparseWeights(*model[1]), np.empty((longest, len(frontend.state_of)), np.float32)
    state_starts, state_tags, state_of = frontend.state_starts, frontend.state_tags, frontend.state_of
    trellis = new_trellis(len(scores), scores.shape[1])
    rows, confidences = np.zeros((len(tokens), 3), np.int32), np.zeros(len(tokens), np.float32)
    path, used = np.empty(len(scores), np.int32), 0
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        length, head = len(sentence) - 1, used
        used += 1
        if not classified(frontend, sentence, features, posteriors):
            rows[head, 0], confidences[head] = -1, 1.0
            continue
        if is_one_pass(Strategy(*model[5])):
            _weigh_intents(model, frontend, trellis, sentence, features, scores, posteriors)
        intent_id = chosen = loaded = likeliest(posteriors)
        rows[head, 0], confidences[head] = intent_id, posteriors[intent_id]
        tags = state_tags[state_starts[intent_id] : state_starts[intent_id + 1]]
        if len(tags) == 1:
            finish_rows(rows[head:used], confidences[head:used], sentence, posteriors, frontend, features)
            continue
        score_tokens(weights, frontend.index, sentence, features, scores)
        _load(trellis, model, scores, length, intent_id)
        run_forward(trellis, length, len(tags), False, _FLOOR)
        trace_best(trellis, length, len(tags), path)
        for at in range(length):
            if path[at] % 2:
                rows[used, 0], rows[used, 1] = tags[path[at]], at
                used += 1
            if path[at]:
                rows[used - 1, 2] = at
        least = swept_from(posteriors)
        for intent_id in range(len(posteriors) if used > head + 1 else 0):
            if posteriors[intent_id] < least and intent_id != chosen:
                continue
            tags, swept = state_tags[state_starts[intent_id] : state_starts[intent_id + 1]], False
            for row in range(head + 1, used):
                opening = state_of[rows[row, 0], intent_id]
                if opening < 0:
                    continue
                if not swept:
                    if intent_id != loaded:
                        _load(trellis, model, scores, length, intent_id)
                    run_forward(trellis, length, len(tags), True, _FLOOR)
                    run_backward(trellis, length, len(tags), True, _FLOOR)
                    swept, loaded = True, intent_id
                within = span_posterior(trellis, length, len(tags), opening, rows[row, 1], rows[row, 2])
                confidences[row] += posteriors[intent_id] * within
        used = head + finish_rows(
            rows[head:used], confidences[head:used], sentence, posteriors, frontend, features
        )
    return rows[:used], confidences[:used]


@subroutine
def _add_branch(
    arcs: np.ndarray,
    count: int,
    entry: int,
    sums: Trellis,
    bests: Trellis,
    sentence: np.ndarray,
    tags: np.ndarray,
    least: float,
    nodes: np.ndarray,
) -> tuple[int, int]:
    """Add the transitions whose best path has at least `least` of the best one's probability.

    An arc costs `-log P(tag | previous tag, words, intent)`. A target of -1 is the lattice's end.
    Returns the new number of arcs and the highest state.
    """
    size, length, last = len(tags), len(sentence) - 1, entry
    # By tag: the state before the token, that state once its concept is closed, and the state after.
    before, closed, after = nodes[0], nodes[1], nodes[2]
    for at in range(length):
        for state in range(size):
            before[state], after[state] = after[state] if at else -1, -1
            closed[state] = before[state]
            if state and before[state] >= 0:
                last += 1
                closed[state] = -last - 1
        for target in range(size):
            if bests.forward[at, target] * bests.backward[at, target] < least:
                continue
            last += 1
            after[target] = last
            mark = FIRST_OPEN_LABEL + tags[target] // 2 if target % 2 else 0
            word, rest = sentence[at, START], onward(sums, at, target)
            if at == 0:
                count = add_arc(
                    arcs, count, entry, last, word, mark, -math.log(sums.steps[size, target] * rest)
                )
                continue
            for source in range(size):
                step = sums.steps[source, target]
                if (
                    before[source] < 0
                    or bests.forward[at - 1, source] * step * onward(bests, at, target) < least
                ):
                    continue
                origin = before[source]
                if target == 0 or target % 2:
                    if closed[source] < 0:
                        closed[source] = -closed[source] - 1
                        count = add_arc(arcs, count, origin, closed[source], 0, CLOSE_LABEL, 0.0)
                    origin = closed[source]
                cost = -math.log(step * rest / sums.backward[at - 1, source])
                count = add_arc(arcs, count, origin, last, word, mark, cost)
    for state in range(size):
        if after[state] >= 0:
            count = add_arc(arcs, count, after[state], -1, 0, CLOSE_LABEL if state else 0, 0.0)
    return count, last


@kernel
def lattice_arcs(
    model: Any, records: bytes, costs: np.ndarray, intent_labels: np.ndarray, beam: float, arcs: np.ndarray
) -> tuple[int, int]:
    """See `Discriminative.write_arcs`."""
    frontend, tokens, starts, longest, features, posteriors = prepare(model[0], records)
    weights, scores = SparseWeights(*model[1]), np.empty((longest, len(frontend.state_of)), np.float32)
    state_starts, state_tags = frontend.state_starts, frontend.state_tags
    sums, bests = new_trellis(len(scores), scores.shape[1]), new_trellis(len(scores), scores.shape[1])
    bests = Trellis(sums.steps, sums.reverse, sums.potentials, bests.forward, bests.backward, bests.scales)
    nodes = np.empty((3, scores.shape[1]), np.int64)
    # Not a literal 0, for which Numba would compile each subroutine once more.
    count = last = int(starts[0])
    limit = math.inf
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        length = len(sentence) - 1
        if not classified(frontend, sentence, features, posteriors):
            count = add_empty(arcs, count, intent_labels, costs[number])
            continue
        if is_one_pass(Strategy(*model[5])):
            _weigh_intents(model, frontend, sums, sentence, features, scores, posteriors)
        score_tokens(weights, frontend.index, sentence, features, scores)
        intent_id = likeliest(posteriors)
        while posteriors[intent_id] > 0 and costs[number] - math.log(posteriors[intent_id]) <= limit:
            cost = costs[number] - math.log(posteriors[intent_id])
            tags = state_tags[state_starts[intent_id] : state_starts[intent_id + 1]]
            _load(sums, model, scores, length, intent_id)
            best = cost + run_forward(sums, length, len(tags), True, 0.0)
            best -= run_forward(bests, length, len(tags), False, 0.0)
            limit = min(limit, best + beam)
            if best <= limit:
                run_backward(sums, length, len(tags), True, 0.0)
                run_backward(bests, length, len(tags), False, 0.0)
                count = add_arc(arcs, count, 0, last + 1, 0, intent_labels[intent_id], cost)
                least = math.exp(best - limit - 1e-9)
                count, last = _add_branch(arcs, count, last + 1, sums, bests, sentence, tags, least, nodes)
            posteriors[intent_id] = 0.0
            intent_id = likeliest(posteriors)
    return count, last + 1
