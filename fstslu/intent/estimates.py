"""The classifier's weights: a sum of margin, likelihood and count estimates, which err apart.

The two descents take all intents in one vectorised pass. That is several times as fast as scikit-learn's
solvers, and so leaves time for the further fits that calibration needs.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.intent.classifier import normalise

_MARGIN_SHARE, _FAMILY_SHARE, _LIKELIHOOD_SHARE, _COUNT_SHARE = 3.0, 1.0, 0.3, 0.3
_MARGIN_PASSES, _LIKELIHOOD_PASSES, _SMALL_CORPUS = 4, 5, 3_000
_RIDGE, _BIAS_RATE = 0.5, 0.1
_RATE, _DROPOUT, _LEAD = 4.0, 0.5, 1.5
_PSEUDO_COUNT = 0.005


def families_of(intents: Sequence[str]) -> np.ndarray:
    """By intent, the families that it is in. `alarm_set` and `RemoveAlarm` share a word, and so evidence."""
    names = [set(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", it).lower())) for it in intents]
    counts = Counter(word for name in names for word in name)
    shared = sorted(word for word, count in counts.items() if 1 < count < len(names))
    return np.array([[word in name for word in shared] for name in names], np.float32)


def estimate(matrix: Any, intents: np.ndarray, families: np.ndarray, seed: int) -> np.ndarray:
    """Weights by feature and intent, then a row for the bias. `matrix` is sparse, with rows of length 1."""
    generator, count = np.random.default_rng(seed), len(families)
    rows = matrix.indptr, matrix.indices, matrix.data

    def order(passes: int) -> np.ndarray:
        passes = int(passes * np.clip(_SMALL_CORPUS / len(intents), 1, 4))
        return np.concatenate([generator.permutation(len(intents)) for _ in range(passes)])

    signs = 2 * np.column_stack([np.eye(count, dtype=np.float32), families]) - 1
    margins = np.zeros((matrix.shape[1] + 1, signs.shape[1]), np.float32)
    _widen_margins(rows, intents, signs, order(_MARGIN_PASSES), margins)
    weights = margins[:, count:] @ (_FAMILY_SHARE * families.T)
    margins *= _MARGIN_SHARE
    weights += margins[:, :count]
    del margins
    likelihoods = np.zeros_like(weights)
    _raise_likelihood(rows, intents, order(_LIKELIHOOD_PASSES), seed, likelihoods)
    likelihoods *= _LIKELIHOOD_SHARE
    weights += likelihoods
    _add_counts(matrix, intents, weights)
    return weights


def _add_counts(matrix: Any, intents: np.ndarray, weights: np.ndarray) -> None:
    """Naive Bayes, less a constant. It has no prior: the other estimates favour common intents enough."""
    from scipy.sparse import csr_matrix

    members = csr_matrix((np.ones(len(intents), np.float32), (intents, np.arange(len(intents)))))
    counts = (members @ matrix).tocoo()
    weights[counts.col, counts.row] += _COUNT_SHARE * np.log1p(counts.data / _PSEUDO_COUNT)
    totals = np.bincount(counts.row, counts.data, weights.shape[1])
    # An intent without examples must not win for being vague.
    totals[totals == 0] = totals.max()
    weights[:-1] -= (_COUNT_SHARE * np.log(totals + _PSEUDO_COUNT * matrix.shape[1])).astype(np.float32)


@subroutine
def _add(target: np.ndarray, factor: np.float32, source: np.ndarray) -> None:
    for at in range(len(target)):
        target[at] += factor * source[at]


@kernel
def _widen_margins(
    rows: Any, intents: np.ndarray, signs: np.ndarray, order: np.ndarray, weights: np.ndarray
) -> None:
    """Dual coordinate descent on the squared hinge loss, for each column of `signs` against the rest."""
    ends, features, values = rows
    duals, scores = np.zeros((len(intents), signs.shape[1]), np.float32), np.empty(signs.shape[1], np.float32)
    for row in order:
        for column in range(len(scores)):
            scores[column] = weights[-1, column]
        for at in range(ends[row], ends[row + 1]):
            _add(scores, values[at], weights[features[at]])
        for column in range(len(scores)):
            sign, dual = signs[intents[row], column], duals[row, column]
            step = max((1 - sign * scores[column] - _RIDGE * dual) / (1 + _BIAS_RATE + _RIDGE), -dual)
            duals[row, column], scores[column] = dual + step, sign * step
        _add(weights[-1], np.float32(_BIAS_RATE), scores)
        for at in range(ends[row], ends[row + 1]):
            _add(weights[features[at]], values[at], scores)


@kernel
def _raise_likelihood(
    rows: Any, intents: np.ndarray, order: np.ndarray, seed: int, weights: np.ndarray
) -> None:
    """Stochastic gradient descent on the log loss, with feature dropout and a lead for the right intent."""
    ends, features, values = rows
    np.random.seed(seed)
    scores, kept = np.empty(weights.shape[1], np.float32), np.empty(len(features), np.int64)
    for done, row in enumerate(order):
        count = 0
        for at in range(ends[row], ends[row + 1]):
            kept[count] = at
            count += np.random.random() >= _DROPOUT
        for intent in range(len(scores)):
            scores[intent] = -_LEAD * (intent == intents[row])
        for at in kept[:count]:
            _add(scores, np.float32(values[at] / (1 - _DROPOUT)), weights[features[at]])
        normalise(scores)
        scores[intents[row]] -= 1
        rate = _RATE * (1 - done / len(order))
        for at in kept[:count]:
            _add(weights[features[at]], np.float32(-rate * values[at]), scores)
