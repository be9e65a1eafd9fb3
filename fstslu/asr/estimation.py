"""Fitting the rescorer's scales and the recalibrator, each by penalised maximum likelihood."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit, log_softmax

from fstslu.asr.recalibration import (
    EVENT_BUCKETS,
    NGRAM_BUCKETS,
    SUMMARIES,
    ExpectedNgrams,
    Recalibrator,
    event_buckets,
)
from fstslu.asr.search import RECOGNISER, TERMS

_SCALE_PENALTY, _INTENT_PENALTY, _CLAIM_PENALTY = 10.0, 2.0, 4.0
_ITERATIONS = 40
_LEAST_RECOGNISER_SCALE = 0.02


class Case(NamedTuple):
    """What the recalibrator sees of one utterance, and the truth. An unknown `intent_id` is -1."""

    expected: ExpectedNgrams
    intent_logs: np.ndarray
    intent_id: int
    hashes: np.ndarray
    summaries: np.ndarray
    truths: list[bool]


def _fitted(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], prior: np.ndarray, penalty: float
) -> np.ndarray:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), moved = loss(weights), weights - prior
        return value + penalty * (moved @ moved) / 2, gradient + penalty * moved

    return minimize(
        penalised, prior, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS, "maxcor": 5}
    ).x


def fit_scales(
    terms: Sequence[np.ndarray], errors: Sequence[Sequence[float]], scales: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Make each utterance's strings with the fewest errors the likeliest. `scales` gave the `terms`."""
    sizes, table = list(map(len, terms)), np.vstack(terms)
    starts, features = np.cumsum([0, *sizes[:-1]]), table[:, :TERMS]
    merged = table[:, TERMS] - features @ scales
    worse = np.concatenate([np.where(np.array(it) > min(it), np.inf, 0.0) for it in errors])

    def summed(costs: np.ndarray) -> tuple[float, np.ndarray]:
        least = np.minimum.reduceat(costs, starts)
        masses = np.exp(least.repeat(sizes) - costs)
        totals = np.add.reduceat(masses, starts)
        return (least - np.log(totals)).sum(), (masses / totals.repeat(sizes)) @ features

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        good, every = summed(features @ weights + merged + worse), summed(features @ weights + merged)
        return good[0] - every[0], good[1] - every[1]

    fitted = _fitted(loss, prior, _SCALE_PENALTY)
    fitted[RECOGNISER] = max(fitted[RECOGNISER], _LEAST_RECOGNISER_SCALE)
    return fitted


def _matrix(
    columns: Sequence[np.ndarray], values: Sequence[np.ndarray], width: int
) -> tuple[csr_matrix, np.ndarray]:
    """The rows over the columns that occur often enough to learn from, and those columns."""
    ends = np.cumsum([0, *map(len, columns)])
    matrix = csr_matrix((np.concatenate(values), np.concatenate(columns), ends), (len(columns), width))
    used = np.flatnonzero(np.bincount(matrix.indices, minlength=width) > 2)
    return matrix[:, used], used


def fit_recalibrator(cases: Sequence[Case], intent_count: int) -> Recalibrator:
    """Each part starts from agreeing with the systems."""
    recalibrator = Recalibrator.blank(intent_count)
    if intent_count > 1 and (labelled := [case for case in cases if case.intent_id >= 0]):
        recalibrator = recalibrator._replace(trust=_fit_intents(labelled, recalibrator.intents))
    if any(case.truths for case in cases):
        _fit_claims(cases, recalibrator)
    return recalibrator


def _fit_intents(cases: Sequence[Case], into: np.ndarray) -> float:
    columns, values = zip(*(case.expected for case in cases), strict=True)
    matrix, used = _matrix(columns, values, NGRAM_BUCKETS)
    logs, truths = (
        np.array([case.intent_logs for case in cases]),
        (np.arange(len(cases)), [case.intent_id for case in cases]),
    )
    # On the n-grams' scale, so that one step size suits all.
    logs, unit = logs / 10, 10.0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = log_softmax(weights[0] * logs + matrix @ weights[1:].reshape(-1, logs.shape[1]), axis=1)
        errors = np.exp(scores)
        errors[truths] -= 1
        return -scores[truths].sum(), np.append((errors * logs).sum(), matrix.T @ errors)

    weights = _fitted(loss, np.append(unit, np.zeros(len(used) * logs.shape[1])), _INTENT_PENALTY)
    into[used] = weights[1:].reshape(-1, logs.shape[1])
    return float(weights[0] / unit)


def _fit_claims(cases: Sequence[Case], into: Recalibrator) -> None:
    columns = [row.ravel() for case in cases for row in event_buckets(case.hashes, case.expected)]
    values = [np.tile(case.expected.values, 2) for case in cases for _ in case.truths]
    matrix, used = _matrix(columns, values, EVENT_BUCKETS)
    summaries = np.vstack([case.summaries for case in cases])
    truths = np.array([truth for case in cases for truth in case.truths])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = summaries @ weights[:SUMMARIES] + matrix @ weights[SUMMARIES:]
        errors = expit(odds) - truths
        return (np.logaddexp(0, odds) - odds * truths).sum(), np.append(errors @ summaries, matrix.T @ errors)

    weights = _fitted(loss, np.append(into.summaries, np.zeros(len(used))), _CLAIM_PENALTY)
    into.summaries[:], into.events[used] = weights[:SUMMARIES], weights[SUMMARIES:]
