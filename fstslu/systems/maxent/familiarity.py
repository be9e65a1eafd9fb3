"""How like the training data a sentence is: its best intent's evidence, and its known words and pairs."""

from typing import Any

import numpy as np

from fstslu.features.templates import BEFORE, FIRST_HINT, HINT_COUNT, PAIR, PLACES, Index
from fstslu.features.vocabulary import BOUNDARY, WORD
from fstslu.jit import subroutine
from fstslu.systems.examples import Examples

# Rounded from one logistic regression over several corpora.
_SCORE_SHARE, _BEST_PAIR_SHARE, _KNOWN_SHARE, _VALUE_WORD_SHARE = 0.1, 0.025, 0.6, 0.1
_MOST_VALUE_WORDS = 3
_OPENING_SHARE = 0.25


def word_roles(examples: Examples, index: Index, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By word in the chosen sentences, whether a value often follows it, and whether it is only in values."""
    rows, count = chosen.repeat(np.diff(examples.starts)), len(index.pair_starts) - 1
    words, tags = examples.tokens[rows, WORD], examples.tags[rows]
    totals = np.bincount(words, None, count)
    openers = np.bincount(np.roll(words, 1), tags % 2, count) > _OPENING_SHARE * totals
    return openers, (totals > 0) & (np.bincount(words, tags == 0, count) == 0)


@subroutine
def familiarity(maxent: Any, index: Index, sentence: np.ndarray, intent: int, score: float) -> float:
    """How familiar a sentence is as one of `intent`, for which it has `score`.

    A long title dilutes the score. It leaves the most telling pair alone, and its own words make up for it.
    """
    best_pair, value_words = 0.0, 0
    for at in range(len(sentence)):
        pair = _pair_feature(index, sentence, at)
        best_pair = max(best_pair, maxent.sizes[pair, 1] * maxent.weights[pair, intent])
        value_words += maxent.value_words[sentence[at, WORD]]
    return (
        _SCORE_SHARE * score
        + _BEST_PAIR_SHARE * best_pair
        + _VALUE_WORD_SHARE * min(value_words, _MOST_VALUE_WORDS)
        + _KNOWN_SHARE * _known_share(maxent, index, sentence)
    )


@subroutine
def _pair_feature(index: Index, sentence: np.ndarray, at: int) -> int:
    """The feature of the pair that ends at a row. That of an unknown pair has size 0."""
    return index.trait_count + len(index.pair_starts) - 1 + sentence[at, PAIR]


@subroutine
def _known_share(maxent: Any, index: Index, sentence: np.ndarray) -> float:
    """Of words and pairs. What a hint covers is known. Unknown words where a value is due count as one."""
    known, count = int(maxent.sizes[_pair_feature(index, sentence, -1), 0] > 0), 1
    is_due, in_value = maxent.openers[BOUNDARY], False
    for at in range(len(sentence) - 1):
        word, is_hinted = sentence[at, WORD], False
        for slot in range(sentence[at, HINT_COUNT]):
            is_hinted |= sentence[at, FIRST_HINT + slot] % PLACES < BEFORE
        if is_hinted or maxent.sizes[index.trait_count + word, 0] > 0:
            known += 1 + (is_hinted or maxent.sizes[_pair_feature(index, sentence, at), 0] > 0)
            count += 2
            is_due, in_value = maxent.openers[word], False
        else:
            count += 0 if in_value else 2
            in_value = is_due
    return known / count
