"""The model of unknown and rare words: which tags a word may have, judged by the word alone.

It is log-linear in the word, its category, shape and affixes, its capital and its class spans. It learns from
each distinct pair once, since a new word resembles the rare words and not the frequent ones.
"""

import math
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import kernel, subroutine
from fstslu.features.class_spans import FIRST_CONCEPT_CLASS
from fstslu.features.templates import BEFORE, CLASS_COUNT, FIRST_CLASS, MAX_CLASSES, PLACES
from fstslu.features.vocabulary import CAPITAL, FIRST_ATTRIBUTE, TAGGER_ATTRIBUTES, WORD
from fstslu.systems.generative.alphabet import PARTS, Alphabet
from fstslu.systems.generative.tagged import Tagged

MAX_FEATURES = 2 + TAGGER_ATTRIBUTES + MAX_CLASSES
_STEP = 1 / 16
_PASSES, _RATE, _DROPOUT = 3, 0.2, 0.3
# A list speaks for its concept even if it was empty in training.
_LISTED, _LISTED_PLACE = 5.0, 2.0


class UnknownWordModel(NamedTuple):
    """`weights` has a row for each feature, with a byte for each place, for no concept, and for each concept.

    `bias` is by group and tag. `counts` says how often a group had a word, negated if always in a concept.
    """

    weights: np.ndarray
    bias: np.ndarray
    counts: np.ndarray

    @classmethod
    def train(cls, tagged: Tagged, seed: int) -> "UnknownWordModel":
        """Fit the weights by AdaGrad, and count the words."""
        alphabet, words = tagged.alphabet, np.flatnonzero(tagged.is_word)
        shapes, random = _shapes(alphabet), np.random.default_rng(seed)
        weights, bias = np.zeros(shapes[0], np.float32), np.zeros(shapes[1], np.float32)
        for concept in range(len(alphabet.frontend.labels.concepts)):
            listed = weights[PLACES * (FIRST_CONCEPT_CLASS + concept) :][:PARTS]
            listed[:, PARTS + 1 + concept], listed[:, :PARTS] = _LISTED, _LISTED_PLACE * np.eye(PARTS)
        rows = tagged.tokens[tagged.rows[words]]
        looks = 2 * np.minimum(rows[:, CLASS_COUNT], 3) + rows[:, CAPITAL]
        distinct = words[np.unique(8 * tagged.keys()[words] + looks, return_index=True)[1]]
        order = np.concatenate([random.permutation(distinct) for _ in range(_PASSES)])
        training_set = np.column_stack([tagged.rows, tagged.intent_ids, tagged.tags])[order]
        kept = random.random((len(order), MAX_FEATURES)) >= _DROPOUT
        _learn(weights, bias, alphabet.allowed, feature_bases(alphabet), tagged.tokens, training_set, kept)
        counts = np.zeros(shapes[2], np.int16)
        capped = tagged.word_counts.clip(max=np.iinfo(counts.dtype).max)
        for chosen, sign in ((words, -1), (words[tagged.tags[words] == 0], 1)):
            counts[tagged.intent_ids[chosen], tagged.symbols[chosen]] = sign * capped[chosen]
        return cls(
            (weights / _STEP).round().clip(-127, 127).astype(np.int8), bias / np.float32(_STEP), counts
        )

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, alphabet: Alphabet) -> "UnknownWordModel":
        """The unknown-word model that gave `state`."""
        stored = zip(cls._fields, (np.int8, np.float32, np.int16), _shapes(alphabet), strict=True)
        return cls(*(array(state[name], dtype, shape) for name, dtype, shape in stored))


def feature_bases(alphabet: Alphabet) -> tuple[int, int]:
    """The first feature of the attributes and that of the words. Those of classes come before both."""
    index = alphabet.frontend.index
    return PLACES * index.class_count, PLACES * index.class_count + index.attribute_count


def _shapes(alphabet: Alphabet) -> list[tuple[int, int]]:
    words, intent_ids = alphabet.first_guess, alphabet.group_count
    columns = PARTS + 1 + len(alphabet.frontend.labels.concepts)
    return [
        (feature_bases(alphabet)[1] + words, columns),
        (intent_ids, alphabet.tag_count),
        (intent_ids, words),
    ]


@subroutine
def word_features(row: np.ndarray, bases: tuple[int, int], features: np.ndarray) -> tuple[int, bool]:
    """Write a token's features. Returns their number, and whether a class span covers the token."""
    count = 0
    for slot in range(row[CLASS_COUNT]):
        features[count] = row[FIRST_CLASS + slot]
        count += row[FIRST_CLASS + slot] % PLACES < BEFORE
    has_class = count > 0
    for field in range(FIRST_ATTRIBUTE, FIRST_ATTRIBUTE + TAGGER_ATTRIBUTES):
        features[count] = bases[0] + row[field]
        count += row[field] != 0
    # The unknown attribute is no feature, so its row serves the capital.
    features[count] = bases[0]
    count += row[CAPITAL] != 0
    features[count] = bases[1] + row[WORD]
    return count + 1, has_class


@subroutine
def guess(
    weights: np.ndarray,
    bias: np.ndarray,
    allowed: np.ndarray,
    features: np.ndarray,
    chances: np.ndarray,
    step: float = _STEP,
) -> None:
    """Write the probability of each tag, given one group's `bias` and `allowed` tags."""
    # The second row is work space.
    sums, total = chances[1], 0.0
    for column in range(weights.shape[1]):
        sums[column] = 0.0
    for feature in features:
        for column in range(weights.shape[1]):
            sums[column] += weights[feature, column]
    for tag in range(len(allowed)):
        chances[0, tag] = 0.0
        if allowed[tag]:
            score = bias[tag] + sums[PARTS + (tag + PARTS - 1) // PARTS]
            score += sums[(tag - 1) % PARTS] if tag else 0.0
            chances[0, tag] = math.exp(min(max(step * score, -30.0), 30.0))
            total += chances[0, tag]
    for tag in range(len(allowed)):
        chances[0, tag] /= total


@kernel
def _learn(
    weights: np.ndarray,
    bias: np.ndarray,
    allowed: np.ndarray,
    bases: tuple[int, int],
    tokens: np.ndarray,
    training_set: np.ndarray,
    kept: np.ndarray,
) -> None:
    squares, bias_squares = np.full(weights.shape, 0.1, np.float32), np.full(bias.shape, 0.1, np.float32)
    features, chances = np.empty(MAX_FEATURES, np.int32), np.empty((2, bias.shape[1] + PARTS))
    slopes = np.empty(weights.shape[1], np.float32)
    for lesson in range(len(training_set)):
        row, intent_id, right = training_set[lesson, 0], training_set[lesson, 1], training_set[lesson, 2]
        count = 0
        for at in range(word_features(tokens[row], bases, features)[0]):
            features[count] = features[at]
            count += kept[lesson, at]
        guess(weights, bias[intent_id], allowed[intent_id], features[:count], chances, 1.0)
        for column in range(len(slopes)):
            slopes[column] = 0.0
        for tag in range(bias.shape[1]):
            if allowed[intent_id, tag]:
                slope = (tag == right) - chances[0, tag]
                bias_squares[intent_id, tag] += slope * slope
                bias[intent_id, tag] += 2 * _RATE * slope / math.sqrt(bias_squares[intent_id, tag])
                slopes[PARTS + (tag + PARTS - 1) // PARTS] += slope
                slopes[(tag - 1) % PARTS] += slope if tag else 0.0
        for feature in features[:count]:
            for column in range(len(slopes)):
                squares[feature, column] += slopes[column] * slopes[column]
                weights[feature, column] += _RATE * slopes[column] / math.sqrt(squares[feature, column])
