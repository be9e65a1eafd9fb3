"""How like the training data a sentence is: its best intent's score, and its share of known words."""

from typing import Any

import numpy as np

from fstslu.features.templates import BEFORE, FIRST_HINT, HINT_COUNT, PLACES, Index
from fstslu.features.vocabulary import BOUNDARY, WORD
from fstslu.jit import subroutine
from fstslu.systems.examples import Examples

_SCORE_SHARE = 0.1
_OPENING_SHARE = 0.25


def openers_of(examples: Examples, index: Index) -> np.ndarray:
    """By word, whether a value often follows it."""
    before, count = np.roll(examples.tokens[:, WORD], 1), len(index.pair_starts) - 1
    return np.bincount(before, examples.tags % 2, count) > _OPENING_SHARE * np.bincount(before, None, count)


@subroutine
def familiarity(maxent: Any, index: Index, sentence: np.ndarray, score: float) -> float:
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
    return _SCORE_SHARE * score + known / max(known + unknown, 1)
