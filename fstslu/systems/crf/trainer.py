"""CRF training: AdaGrad on the conditional likelihood, one sentence at a time.

Feature and transition weights belong to tags, so intents that share a concept share its weights.
Each sentence competes with the other paths through the allowed states of its own intent.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fstslu.features.hints import FIRST_CONCEPT_CLASS
from fstslu.features.templates import (
    ALONE,
    FIRST,
    LAST,
    MIDDLE,
    PER_TOKEN,
    PLACES,
    ROW,
    Index,
    find_pairs,
    token_features,
)
from fstslu.features.vocabulary import CAPITAL, UNKNOWN, WORD
from fstslu.jit import kernel, subroutine
from fstslu.systems.crf.trellis import (
    Trellis,
    load,
    new_trellis,
    onward,
    run_backward,
    run_forward,
    well_formed,
)
from fstslu.systems.crf.weights import Weights
from fstslu.systems.examples import Examples
from fstslu.systems.labels import Labels

_SENTENCES_A_CALL = 2_000
_PASSES = 8
_TRUST_IN_LISTS = 5.0
_SMALLEST_WEIGHT = 0.08


class Recipe(NamedTuple):
    """How a step is taken. With all but `rate` at 0, it follows the exact gradient."""

    rate: float
    damping: float
    """Added to a weight's squared gradients, so that its first steps are not all of one size."""
    dropout: float
    """The chance that a feature is hidden in a step."""
    forgetting: float
    """A word seen `n` times passes for unknown with the chance `forgetting / (forgetting + n)`."""
    margin: float
    """Wrong tags score this much more in training."""
    negligible: float
    """A smaller gradient moves nothing, which keeps most weights at zero."""
    is_local: bool = False
    """Whether each tag is normalised given the right one before it, rather than the sentence as a whole."""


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
    def blank(cls, feature_count: int, labels: Labels) -> "Learner":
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
def _descend(weights: np.ndarray, column: int, gradient: float, recipe: Recipe) -> None:
    weights[1, column] += gradient * gradient
    weights[0, column] -= recipe.rate * gradient / math.sqrt(weights[1, column] + recipe.damping)


@subroutine
def _chance(random: np.ndarray) -> float:
    """The next of a linear congruential sequence in [0, 1); far cheaper than NumPy's generators."""
    random[0] = random[0] * 6364136223846793005 + 1442695040888963407
    return ((random[0] >> 40) & 0xFFFFFF) / 0x1000000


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
    recipe: Recipe,
    gradient: np.ndarray,
) -> None:
    size, length, edge = len(tags), len(gold), len(learner.steps) - 1
    for target in range(size + 1):
        for source in range(size + 1):
            gradient[target, source] = 0.0
    previous = size
    for at in range(length):
        for state in range(size):
            posterior = trellis.forward[at, state] * trellis.backward[at, state]
            if at == 0 or recipe.is_local:
                gradient[state, previous] += posterior
            elif posterior > recipe.negligible / 10:
                weight, row = onward(trellis, at, state), gradient[state]
                for source in range(size):
                    row[source] += trellis.forward[at - 1, source] * trellis.reverse[state, source] * weight
            if at == length - 1 and not recipe.is_local:
                gradient[size, state] += posterior
        gradient[gold[at], previous] -= 1.0
        previous = gold[at]
    gradient[size, previous] -= not recipe.is_local
    for target in range(size + 1):
        for source in range(size + 1):
            if abs(gradient[target, source]) > recipe.negligible:
                before, after = (
                    tags[source] if source < size else edge,
                    tags[target] if target < size else edge,
                )
                _descend(learner.transitions[before], after, gradient[target, source], recipe)
                learner.steps[before, after] = math.exp(learner.transitions[before, 0, after])


@kernel
def learn(
    learner: Learner,
    recipe: Recipe,
    index: Index,
    states: tuple[np.ndarray, np.ndarray],
    examples: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    word_counts: np.ndarray,
    order: np.ndarray,
    random: np.ndarray,
) -> None:
    """Take one step for each sentence in `order`."""
    tokens, starts, gold_tags, groups = examples
    state_starts, state_tags = states
    tag_count, longest = learner.features.shape[2], 0
    for number in order:
        longest = max(longest, starts[number + 1] - starts[number])
    trellis = new_trellis(longest, tag_count)
    gradient = np.empty((tag_count + 1, tag_count + 1))
    scores = np.empty((longest, tag_count), np.float32)
    disguised = np.empty((longest, ROW), np.int32)
    features = np.empty((longest, PER_TOKEN), np.int32)
    counts, gold = np.empty(longest, np.int32), np.empty(longest, np.int32)
    for number in order:
        first, length = starts[number], starts[number + 1] - starts[number] - 1
        first_state = state_starts[groups[number]]
        tags = state_tags[first_state : state_starts[groups[number] + 1]]
        size = len(tags)
        if length == 0 or size == 1:
            continue

        # Hide rare words, and at times all capitals, as a recogniser's output will.
        sentence, lower_case = disguised[: length + 1], _chance(random) < 2 * recipe.dropout
        for at in range(length + 1):
            for field in range(ROW):
                sentence[at, field] = tokens[first + at, field]
            if lower_case:
                sentence[at, CAPITAL] = 0
            if (
                at < length
                and _chance(random) * (recipe.forgetting + word_counts[sentence[at, WORD]])
                < recipe.forgetting
            ):
                sentence[at, WORD] = UNKNOWN
        find_pairs(index, sentence)

        for at in range(length):
            active, score, count = features[at], scores[at], 0
            for slot in range(token_features(index, sentence, at, active)):
                active[count] = active[slot]
                count += _chance(random) >= recipe.dropout
            counts[at] = count
            for tag in range(tag_count):
                score[tag] = 0.0
            for slot in range(count):
                row = learner.rows[active[slot]]
                if row:
                    for tag in range(tag_count):
                        score[tag] += learner.features[row, 0, tag]
            score[gold_tags[first + at]] -= recipe.margin
            for state in range(size):
                if tags[state] == gold_tags[first + at]:
                    gold[at] = state

        load(trellis, scores, length, learner.bias[0, first_state:], learner.steps, tags)
        if recipe.is_local:
            _local_posteriors(trellis, gold[:length], size)
        else:
            run_forward(trellis, length, size, True, recipe.negligible * 1e-5)
            run_backward(trellis, length, size, True, recipe.negligible * 1e-2)
        _update_transitions(learner, trellis, tags, gold[:length], recipe, gradient)
        for at in range(length):
            for state in range(size):
                error = trellis.forward[at, state] * trellis.backward[at, state] - (state == gold[at])
                if abs(error) <= recipe.negligible:
                    continue
                _descend(learner.bias, first_state + state, error, recipe)
                for slot in range(counts[at]):
                    feature = features[at, slot]
                    if learner.rows[feature] == 0:
                        learner.rows[-1] += 1
                        learner.rows[feature] = learner.rows[-1]
                    _descend(learner.features[learner.rows[feature]], tags[state], error, recipe)


def train_weights(
    examples: Examples,
    index: Index,
    labels: Labels,
    recipe: Recipe,
    seed: int,
    progress: Callable[[int, int], None],
) -> Weights:
    """Fit the weights. A small corpus gets more passes."""
    learner = Learner.blank(index.token_feature_count, labels)
    learner.trust_lists(len(labels.concepts))
    count = len(examples.groups)
    passes = int(np.clip(_PASSES * math.sqrt(10_000 / count), _PASSES, 50))
    generator = np.random.default_rng(seed)
    order = np.concatenate([generator.permutation(count) for _ in range(passes)])
    random = generator.integers(1 << 62, size=1)
    arrays = (examples.tokens, examples.starts, examples.tags, examples.groups)
    word_counts = np.bincount(examples.tokens[:, WORD])
    for done in range(0, len(order), _SENTENCES_A_CALL):
        batch = order[done : done + _SENTENCES_A_CALL]
        learn(learner, recipe, index, labels.states, arrays, word_counts, batch, random)
        progress(done + len(batch), len(order))
    # Training saw only some of the features at a time, and parsing sees them all.
    dense = learner.features[: learner.rows[-1] + 1, 0]
    dense *= 1 - recipe.dropout
    return Weights.from_dense(
        learner.rows[:-1], dense, learner.bias[0], learner.transitions[:, 0], _SMALLEST_WEIGHT
    )
