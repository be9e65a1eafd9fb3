"""What the conditional models' trainers share: AdaGrad, augmenting a sentence, and the order of the steps."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fstslu._jit import subroutine, wide
from fstslu.features.examples import Examples
from fstslu.features.templates import ROW, Index, find_pairs
from fstslu.features.vocabulary import CAPITAL, UNKNOWN, WORD

_SENTENCES_A_CALL = 1_000
SWAP_ROOM = 16
"""By how many tokens swapping values may lengthen a sentence."""


class Hyperparameters(NamedTuple):
    """How a step is taken. With all but `rate` at 0, it follows the exact gradient."""

    rate: float
    damping: float
    """Added to a weight's squared gradients, so that its first steps are not all of one size."""
    dropout: float
    """The chance that a feature is hidden in a step."""
    word_dropout: float
    """A word seen `n` times passes for unknown with the chance `word_dropout / (word_dropout + n)`."""
    margin: float
    """Wrong tags score this much more in training."""
    negligible: float
    """A smaller gradient moves nothing, which keeps most weights at zero."""
    is_local: bool = False
    """Whether each tag is normalised given the right one before it, rather than the sentence as a whole."""
    swapping: float = 0.0
    """The chance that a value gives way to another of its concept."""
    rotation: float = 0.0
    """The chance that a sentence starts from some later word or value, and its first ones come last."""


class TrainingSet(NamedTuple):
    """The examples, as kernels read them. The values that open with tag `t` start at `values[n]`, for `n`
    from `value_starts[t]` up to `value_starts[t + 1]`."""

    tokens: np.ndarray
    starts: np.ndarray
    tags: np.ndarray
    intent_ids: np.ndarray
    word_counts: np.ndarray
    values: np.ndarray
    value_starts: np.ndarray
    longest: int
    """The most rows that an augmented sentence can have."""
    random: np.ndarray

    @classmethod
    def of(cls, examples: Examples, seed: int) -> "TrainingSet":
        """The same seed gives the same augmentations."""
        tokens, starts, tags = examples.tokens, examples.starts, examples.tags
        values = np.flatnonzero(tags % 2)
        values = values[tags[values].argsort(kind="stable")]
        value_starts = tags[values].searchsorted(np.arange(tags.max() + 2))
        counts, longest = np.bincount(tokens[:, WORD]), int(np.diff(starts).max()) + SWAP_ROOM
        random = np.random.default_rng(seed).integers(1 << 62, size=1)
        return cls(tokens, starts, tags, examples.intent_ids, counts, values, value_starts, longest, random)


def batches(
    count: int, usual_passes: int, seed: int, progress: Callable[[int, int], None]
) -> Iterator[tuple[np.ndarray, float]]:
    """The sentences to learn from next, and the share of the work done. A small corpus gets more passes."""
    passes = int(np.clip(usual_passes * math.sqrt(10_000 / count), usual_passes, 6 * usual_passes))
    generator = np.random.default_rng(seed)
    order = np.concatenate([generator.permutation(count) for _ in range(passes)])
    size = min(_SENTENCES_A_CALL, count)
    for done in range(0, len(order), size):
        yield order[done : done + size], done / len(order)
        progress(min(done + size, len(order)), len(order))


@subroutine
def descend(weights: np.ndarray, column: int, gradient: float, params: Hyperparameters) -> None:
    """One AdaGrad step. Row 0 holds weights, and row 1 the sums of their squared gradients."""
    weights[1, column] += gradient * gradient
    weights[0, column] -= params.rate * gradient / math.sqrt(weights[1, column] + params.damping)


@subroutine
def chance(random: np.ndarray) -> float:
    """The next of a linear congruential sequence in [0, 1); far cheaper than NumPy's generators."""
    random[0] = random[0] * 6364136223846793005 + 1442695040888963407
    return ((random[0] >> 40) & 0xFFFFFF) / 0x1000000


@subroutine
def _unit_length(tags: np.ndarray, row: int) -> int:
    length = 1
    while tags[row] and tags[row + length] == tags[row] + 1:
        length += 1
    return length


@subroutine
def augment(
    training_set: TrainingSet,
    number: int,
    index: Index,
    params: Hyperparameters,
    sentence: np.ndarray,
    tags: np.ndarray,
) -> int:
    """Write a variant of a sentence and its tags, and return its number of tokens.

    It has some other values, and hides rare words and at times all capitals, as a recogniser's output will.
    """
    start, end, length, random = (
        wide(training_set.starts[number]),
        training_set.starts[number + 1] - 1,
        0,
        training_set.random,
    )
    lower_case, row, left = chance(random) < 2 * params.dropout, start, end - start + 1
    if params.rotation and chance(random) < params.rotation:
        row += int(chance(random) * (end - start))
        while training_set.tags[row] and training_set.tags[row] % 2 == 0:
            row -= 1
    while left:
        source = wide(end) if left == 1 else start if row == end else row
        tag, size = training_set.tags[source], _unit_length(training_set.tags, source)
        row, left = source + size, left - size
        if tag and chance(random) < params.swapping:
            first, last = training_set.value_starts[tag], training_set.value_starts[tag + 1]
            other = training_set.values[first + int(chance(random) * (last - first))]
            if length + _unit_length(training_set.tags, other) + left <= len(sentence):
                source, size = other, _unit_length(training_set.tags, other)
        for at in range(source, source + size):
            token, tags[length] = sentence[length], training_set.tags[at]
            length += 1
            for field in range(ROW):
                token[field] = training_set.tokens[at, field]
            if lower_case:
                token[CAPITAL] = 0
            seen = training_set.word_counts[token[WORD]]
            if left and chance(random) * (params.word_dropout + seen) < params.word_dropout:
                token[WORD] = UNKNOWN
    find_pairs(index, sentence[:length])
    return length - 1
