"""How like the training data a sentence is: its best intent's scores, and its share of known words."""

import math
from typing import Any

import numpy as np

from fstslu.features.templates import BEFORE, FIRST_HINT, HINT_COUNT, PAIR, PLACES, Index
from fstslu.features.vocabulary import BOUNDARY, WORD
from fstslu.jit import subroutine
from fstslu.systems.examples import Examples

_SCORE_SHARE, _START_SHARE = 0.1, 0.04
_OPENING_SHARE = 0.25


def openers_of(examples: Examples, index: Index) -> np.ndarray:
    """By word, whether a value often follows it."""
    before, count = np.roll(examples.tokens[:, WORD], 1), len(index.pair_starts) - 1
    return np.bincount(before, examples.tags % 2, count) > _OPENING_SHARE * np.bincount(before, None, count)


@subroutine
def familiarity(maxent: Any, index: Index, sentence: np.ndarray, intent: int, score: float) -> float:
    """How familiar a sentence is as one of `intent`, for which it has `score`."""
    start = _best_start(maxent, index, sentence, intent)
    return _SCORE_SHARE * score + _START_SHARE * start + _known_share(maxent, index, sentence)


@subroutine
def _best_start(maxent: Any, index: Index, sentence: np.ndarray, intent: int) -> float:
    """The highest score of the first few words and pairs, since a title after them may be about anything."""
    total, length, best = 0.0, 1e-12, 0.0
    for at in range(len(sentence) - 1):
        for offset in (np.int64(sentence[at, WORD]), len(index.pair_starts) - 1 + sentence[at, PAIR]):
            feature = index.trait_count + offset
            total += maxent.sizes[feature, 1] * maxent.weights[feature, intent]
            length += maxent.sizes[feature, 0] ** 2
        best = max(best, total / math.sqrt(length))
    return best


@subroutine
def _known_share(maxent: Any, index: Index, sentence: np.ndarray) -> float:
    """A word that a hint covers is known. Unknown words where a value is due count as one between them."""
    known = unknown = 0
    is_due, in_value = maxent.openers[BOUNDARY], False
    for at in range(len(sentence) - 1):
        word = sentence[at, WORD]
        is_known = maxent.sizes[index.trait_count + word, 0] > 0
        for slot in range(sentence[at, HINT_COUNT]):
            is_known |= sentence[at, FIRST_HINT + slot] % PLACES < BEFORE
        if is_known:
            known += 1
            is_due, in_value = maxent.openers[word], False
        else:
            unknown += not in_value
            in_value = is_due
    return known / max(known + unknown, 1)
