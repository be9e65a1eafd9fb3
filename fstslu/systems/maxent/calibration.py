"""What held-out sentences say about confidence, and about how unfamiliar a sentence in scope can be."""

import math

import numpy as np

from fstslu.features.vocabulary import WORD
from fstslu.systems.examples import Examples

_USUAL_SHARPNESS, _MOST_CHANGE, _TRUSTED_COUNT = 0.6, 2.5, 30
_ACCURACIES, _LOSSES = (0.88, 0.94, 0.97, 0.985), (0.002, 0.014, 0.014, 0.007)
_OPENNESSES, _MOST_LOSSES = (0.02, 0.1), (0.014, 0.0025)
# Sentences sampled from a grammar are all alike, and real ones must not be held to that standard.
_HIGHEST_CUT = 1.9
# Below this, few words of a sentence are known, and no title accounts for that.
_STRANGE = 0.85
# The cut with no sentence to go by, and how many sentences that counts as.
_SAFE_CUT, _SAFE_COUNT = -0.6, 40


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


def openness_of(examples: Examples) -> float:
    """The share of sentences with a value that has a word found nowhere else."""
    words = examples.tokens[:, WORD]
    is_new = (np.bincount(words)[words] == 1) & (examples.tags > 0)
    return float(np.logical_or.reduceat(is_new, examples.starts[:-1]).mean())


def cut_of(familiarities: np.ndarray, is_right: np.ndarray, openness: float) -> float:
    """The familiarity below which only a small share of the right answers lie.

    Where the classifier often errs, sentences in scope are themselves often unfamiliar, so that rejection
    buys less and may cost less. Where it hardly errs, rejection must not become its main error. Where
    values are open-ended, the least familiar sentences are ordinary requests with a new title. The fewer the
    sentences, the further the cut stays below them.
    """
    if not is_right.any():
        return _SAFE_CUT
    loss = np.interp(is_right.mean(), _ACCURACIES, _LOSSES)
    losses = min(loss, np.interp(openness, _OPENNESSES, _MOST_LOSSES)), loss
    lowest, bolder = np.quantile(familiarities[is_right], losses, method="lower")
    lowest = max(lowest, min(bolder, _STRANGE))
    return float(np.average([min(lowest, _HIGHEST_CUT), _SAFE_CUT], weights=[is_right.sum(), _SAFE_COUNT]))
