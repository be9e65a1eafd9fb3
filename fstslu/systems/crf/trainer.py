"""CRF training: AdaGrad on the conditional likelihood, one sentence at a time.

Feature and transition weights belong to tags, so intents that share a concept share its weights.
A sentence competes with the other paths through the allowed states of the intents that the strategy names.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.features.class_spans import FIRST_CONCEPT_CLASS
from fstslu.features.tagset import TagSet
from fstslu.features.templates import (
    ALONE,
    FIRST,
    LAST,
    MIDDLE,
    PER_ROW,
    PER_TOKEN,
    PLACES,
    ROW,
    SEEN,
    Index,
    token_features,
)
from fstslu.systems.crf.trellis import (
    ChainWeights,
    Trellis,
    load,
    new_trellis,
    onward,
    run_backward,
    run_forward,
    well_formed,
)
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet, augment, batches, chance, descend
from fstslu.systems.strategies import Strategy, is_swept, learn_intents, rivals

_PASSES = 8
_TRUST_IN_LISTS = 5.0
_SMALLEST_WEIGHT = 0.08


class Learner(NamedTuple):
    """Weights in training. Along the axis of length 2, each stands beside the sum of its squared gradients.

    A feature gets a row of `features` when it first moves: `rows` gives it, and `rows[-1]` counts them.
    """

    rows: np.ndarray
    features: np.ndarray
    bias: np.ndarray
    transitions: np.ndarray
    steps: np.ndarray

    @classmethod
    def blank(cls, feature_count: int, labels: TagSet) -> "Learner":
        """All weights at zero. Rows that are never used take no memory."""
        tags = labels.tag_count
        return cls(
            np.zeros(feature_count + 1, np.int32),
            np.zeros((feature_count + 1, 2, tags), np.float32),
            np.zeros((2, len(labels.states[1])), np.float32),
            np.zeros((tags + 1, 2, tags + 1), np.float32),
            well_formed(tags).astype(float),
        )

    def trust_lists(self, concept_count: int) -> None:
        """Start from the belief that a concept's list is right, so that one given at run time counts."""
        for concept in range(concept_count):
            for place, part in ((ALONE, 1), (FIRST, 1), (MIDDLE, 2), (LAST, 2)):
                self.rows[-1] += 1
                self.rows[PLACES * (FIRST_CONCEPT_CLASS + concept) + place] = self.rows[-1]
                self.features[self.rows[-1], 0, 2 * concept + part] = _TRUST_IN_LISTS


@subroutine
def _local_posteriors(trellis: Trellis, gold: np.ndarray, size: int) -> None:
    for at in range(len(gold)):
        steps, total = trellis.steps[gold[at - 1] if at else size], 0.0
        for state in range(size):
            trellis.forward[at, state] = steps[state] * trellis.potentials[at, state]
            total += trellis.forward[at, state]
        for state in range(size):
            trellis.backward[at, state] = 1 / total


@subroutine
def _update_transitions(
    learner: Learner,
    trellis: Trellis,
    tags: np.ndarray,
    gold: np.ndarray,
    share: float,
    params: Hyperparameters,
    gradient: np.ndarray,
) -> None:
    """`share` is the intent's posterior. Under a wrong intent, `gold` is all -1."""
    size, length, edge = len(tags), len(gold), len(learner.steps) - 1
    for target in range(size + 1):
        for source in range(size + 1):
            gradient[target, source] = 0.0
    previous = size
    for at in range(length):
        for state in range(size):
            posterior = share * trellis.forward[at, state] * trellis.backward[at, state]
            if at == 0 or params.is_local:
                gradient[state, previous] += posterior
            elif posterior > params.negligible / 10:
                weight, row = share * onward(trellis, at, state), gradient[state]
                for source in range(size):
                    row[source] += trellis.forward[at - 1, source] * trellis.reverse[state, source] * weight
            if at == length - 1 and not params.is_local:
                gradient[size, state] += posterior
        if gold[at] >= 0:
            gradient[gold[at], previous] -= 1.0
            previous = gold[at]
    gradient[size, previous] -= gold[0] >= 0 and not params.is_local
    for target in range(size + 1):
        for source in range(size + 1):
            if abs(gradient[target, source]) > params.negligible:
                before, after = (
                    tags[source] if source < size else edge,
                    tags[target] if target < size else edge,
                )
                descend(learner.transitions[before], after, gradient[target, source], params)
                learner.steps[before, after] = math.exp(learner.transitions[before, 0, after])


@subroutine
def _score_tokens(
    learner: Learner,
    index: Index,
    sentence: np.ndarray,
    dropout: float,
    random: np.ndarray,
    features: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write each token's scores, and the features that dropout left it, whose number comes last."""
    for at in range(len(sentence) - 1):
        active, score, count = features[at], scores[at], 0
        for slot in range(token_features(index, sentence, at, active)):
            active[count] = active[slot]
            count += chance(random) >= dropout
        active[-1] = count
        for tag in range(len(score)):
            score[tag] = 0.0
        for slot in range(count):
            row = learner.rows[active[slot]]
            if row:
                for tag in range(len(score)):
                    score[tag] += learner.features[row, 0, tag]


@subroutine
def _update_features(
    learner: Learner, features: np.ndarray, tag: int, error: float, params: Hyperparameters
) -> None:
    for feature in features[: features[-1]]:
        if learner.rows[feature] == 0:
            learner.rows[-1] += 1
            learner.rows[feature] = learner.rows[-1]
        descend(learner.features[learner.rows[feature]], tag, error, params)


@kernel
def learn(
    learner: Learner,
    strategy: Strategy,
    params: Hyperparameters,
    index: Index,
    states: tuple[np.ndarray, np.ndarray],
    training_set: TrainingSet,
    order: np.ndarray,
) -> None:
    """Take one step for each sentence in `order`."""
    (state_starts, state_tags), tag_count, longest = states, learner.features.shape[2], training_set.longest
    trellis, gradient = new_trellis(longest, tag_count), np.empty((tag_count + 1, tag_count + 1))
    scores, features = (
        np.empty((longest, tag_count), np.float32),
        np.empty((longest, PER_TOKEN + 1), np.int32),
    )
    rows, gold_tags, path = (
        np.empty((longest, ROW), np.int32),
        np.empty(longest, np.int32),
        np.empty(longest, np.int32),
    )
    own_features, shares = np.empty(PER_ROW * longest + SEEN, np.int32), np.empty(len(state_starts) - 1)
    for number in order:
        gold = wide(training_set.intent_ids[number])
        length = augment(training_set, number, index, params, rows, gold_tags)
        count = rivals(strategy, index, rows[: length + 1], gold, own_features, shares)
        if length == 0 or (count < 0 and state_starts[gold + 1] - state_starts[gold] == 1):
            continue
        _score_tokens(
            learner, index, rows[: length + 1], params.dropout, training_set.random, features, scores
        )
        for at in range(length):
            scores[at, gold_tags[at]] -= params.margin
        for is_learning in (False, True):
            for intent_id in range(len(shares) if is_learning or count >= 0 else 0):
                if not is_swept(shares, intent_id, gold, is_learning, params):
                    continue
                first_state, share = state_starts[intent_id], shares[intent_id]
                tags = state_tags[first_state : state_starts[intent_id + 1]]
                size = len(tags)
                log_total = load(trellis, scores, length, learner.bias[0, first_state:], learner.steps, tags)
                if not params.is_local:
                    log_total += run_forward(trellis, length, size, True, params.negligible * 1e-5)
                if not is_learning:
                    shares[intent_id] += log_total
                    continue
                for at in range(length):
                    path[at] = -1
                    for state in range(size if intent_id == gold else 0):
                        if tags[state] == gold_tags[at]:
                            path[at] = state
                if params.is_local:
                    _local_posteriors(trellis, path[:length], size)
                else:
                    run_backward(trellis, length, size, True, params.negligible * 1e-2)
                _update_transitions(learner, trellis, tags, path[:length], share, params, gradient)
                for at in range(length):
                    for state in range(size):
                        error = share * trellis.forward[at, state] * trellis.backward[at, state] - (
                            state == path[at]
                        )
                        if abs(error) > params.negligible:
                            descend(learner.bias, first_state + state, error, params)
                            _update_features(learner, features[at], tags[state], error, params)
            if not is_learning and count >= 0:
                learn_intents(strategy, own_features, count, shares, gold, params)


def train_weights(
    frontend: Frontend,
    training_set: TrainingSet,
    strategy: Strategy,
    params: Hyperparameters,
    seed: int,
    progress: Callable[[int, int], None],
) -> ChainWeights:
    """Fit the weights, and the strategy's."""
    learner = Learner.blank(frontend.index.token_feature_count, frontend.labels)
    learner.trust_lists(len(frontend.labels.concepts))
    for order, _ in batches(len(training_set.intent_ids), _PASSES, seed, progress):
        learn(learner, strategy, params, frontend.index, frontend.labels.states, training_set, order)
    # Training saw only some of the features at a time, and parsing sees them all.
    dense = learner.features[: learner.rows[-1] + 1, 0]
    dense *= 1 - params.dropout
    return ChainWeights.from_dense(
        learner.rows[:-1], dense, learner.bias[0], learner.transitions[:, 0], _SMALLEST_WEIGHT
    )
