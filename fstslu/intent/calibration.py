"""What held-out sentences say about confidence, and about how low a sentence in scope can score."""

import math

import numpy as np

_USUAL_SHARPNESS, _MOST_CHANGE, _TRUSTED_COUNT = 0.6, 2.5, 30
_LOSS = 0.02
# What people say later differs more from the corpus than one of its folds does from the others.
_SHIFT = 1.0
# The cut that suits most small corpora, and how many sentences it counts as.
_USUAL_CUT, _USUAL_COUNT = 0.8, 150
# Lines from a few templates all score alike, and real sentences must not be held to that standard.
_BELOW_MEDIAN = 3.5
# A sentence of unknown words scores less. A lone intent has no rival to score against, which lowers all.
_LOWEST_CUT, _LOWEST_CUT_ALONE = 0.3, -0.5
_LEAST_SPREAD = 1.5


def inverse_temperature_of(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The factor on the scores that makes the mean confidence equal the accuracy, if there are many."""
    behind = (scores - scores.max(axis=1, keepdims=True)).clip(-200).astype(np.float32)
    # Half an error is added, so that a corpus without any does not ask for certainty.
    wanted, change, step = is_right.sum() - 0.5, 0.0, math.log(_MOST_CHANGE)
    for _ in range(8):
        confidences = 1 / np.exp(behind * (_USUAL_SHARPNESS * math.exp(change))).sum(axis=1)
        step /= 2
        change += step if confidences.sum() < wanted else -step
    return _USUAL_SHARPNESS * math.exp(change * len(scores) / (len(scores) + _TRUSTED_COUNT))


def cut_of(scores: np.ndarray, intent_count: int) -> tuple[float, float]:
    """The in-scope score below which about 2% of right answers will lie, and the spread of their scores.

    `scores` are those of held-out right answers. A few dozen say little of a 2% quantile.
    """
    floor = _LOWEST_CUT if intent_count > 1 else _LOWEST_CUT_ALONE
    if not len(scores):
        return floor, _LEAST_SPREAD
    lowest, median = np.quantile(scores, [_LOSS, 0.5])
    cuts = np.minimum([lowest - _SHIFT, _USUAL_CUT], median - _BELOW_MEDIAN)
    cut = np.average(cuts, weights=[len(scores), _USUAL_COUNT])
    return max(float(cut), floor), max(float(scores.std()), _LEAST_SPREAD)
