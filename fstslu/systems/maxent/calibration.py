"""What held-out sentences say about confidence, and about how low a sentence in scope can score."""

import math

import numpy as np

_USUAL_SHARPNESS, _MOST_CHANGE, _TRUSTED_COUNT = 0.6, 2.5, 30
_LOSS = 0.02
_TAIL = 0.25
# Hardly any sentence from another domain scores above this, so a higher cut would only cost.
_HIGHEST_CUT = 99.0
# The cut and the spread with no sentence to go by, and how many sentences those count as.
_USUAL_CUT, _USUAL_SPREAD, _USUAL_COUNT = 0.0, 2.0, 10


def sharpness_of(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The factor on the scores that makes the mean confidence equal the accuracy, if there are many."""
    behind = (scores - scores.max(axis=1, keepdims=True)).clip(-200).astype(np.float32)
    # Half an error is added, so that a corpus without any does not ask for certainty.
    wanted, change, step = is_right.sum() - 0.5, 0.0, math.log(_MOST_CHANGE)
    for _ in range(8):
        confidences = 1 / np.exp(behind * (_USUAL_SHARPNESS * math.exp(change))).sum(axis=1)
        step /= 2
        change += step if confidences.sum() < wanted else -step
    return _USUAL_SHARPNESS * math.exp(change * len(scores) / (len(scores) + _TRUSTED_COUNT))


def cut_of(scores: np.ndarray) -> tuple[float, float]:
    """The score below which lie 2% of the held-out right answers, and the spread of their scores."""
    if not len(scores):
        return _USUAL_CUT, _USUAL_SPREAD
    return float(np.quantile(scores, _LOSS)), max(float(scores.std()), 0.5)
