"""Training the classifier: one fit to all the examples, and others that are judged on examples left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fstslu.features.sentences import feature_lists, feature_sizes
from fstslu.features.templates import Index
from fstslu.features.vocabulary import WORD
from fstslu.jit import kernel
from fstslu.systems.examples import Examples
from fstslu.systems.maxent.calibration import cut_of, openness_of, sharpness_of
from fstslu.systems.maxent.classifier import MaxEnt, score_intents
from fstslu.systems.maxent.estimates import estimate, families_of
from fstslu.systems.maxent.familiarity import word_roles

_FOLDS, _ENOUGH_HELD_OUT = 5, 4_000
_RARITY_POWER = 0.7
_NEVER = -1e4


def train_maxent(examples: Examples, index: Index, intents: Sequence[str | None], seed: int) -> MaxEnt:
    """Fit the classifier to the examples that have an intent label."""
    sizes, labelled = feature_sizes(index), examples.groups < len(intents)
    if len(intents) < 2:
        nothing = np.zeros((len(sizes), len(intents)), np.int8)
        bias, roles = np.zeros(len(intents), np.float32), word_roles(examples, index, labelled)
        return MaxEnt(np.zeros((len(sizes), 2), np.float32), nothing, bias, *roles)
    from scipy.sparse import csr_matrix

    features, ends = feature_lists(index, examples.tokens, examples.starts, examples.tags)
    counts = csr_matrix((np.ones(len(features), np.float32), features, ends), (len(ends) - 1, len(sizes)))
    counts.sum_duplicates()
    families = families_of([intent or "" for intent in intents])

    def fit(chosen: np.ndarray) -> MaxEnt:
        arrays = _fit(counts[chosen], examples.groups[chosen], sizes, families, seed)
        return MaxEnt(*arrays, *word_roles(examples, index, chosen))

    folds = _folds(examples)
    judged = [(np.empty((0, len(intents))), np.empty(0), examples.groups[:0])]
    for fold in range(_FOLDS):
        kept = labelled & (folds != fold)
        held = np.flatnonzero((folds == fold) & np.isin(examples.groups, examples.groups[kept]))
        if len(held) and sum(len(it[0]) for it in judged) < _ENOUGH_HELD_OUT:
            lists = counts.indptr, counts.indices
            scores, familiarities = _judge(fit(kept), index, examples.tokens, examples.starts, lists, held)
            judged.append((scores, familiarities, examples.groups[held]))
    scores, familiarities, right = map(np.concatenate, zip(*judged, strict=True))
    is_right = scores.argmax(axis=1) == right
    in_scope = right < len(intents) - 1
    cut = cut_of(familiarities[in_scope], is_right[in_scope], openness_of(examples))
    return fit(labelled)._replace(sharpness=sharpness_of(scores, is_right), cut=cut)


def _folds(examples: Examples) -> np.ndarray:
    """Sentences that differ only in their values share a fold, or a templated corpus would seem too easy."""
    frames = np.where(examples.tags, 0, examples.tokens[:, WORD]).astype(np.int64) ** 2 * 2654435761 >> 8
    return np.add.reduceat(frames, examples.starts[:-1]) % _FOLDS


def _fit(
    matrix: Any, intents: np.ndarray, sizes: np.ndarray, families: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A classifier's `sizes`, `weights` and `bias`. The counts in `matrix` are overwritten."""
    counts = np.bincount(matrix.indices, minlength=len(sizes))
    rarity = (1 + np.log((1 + len(intents)) / (1 + counts))) ** _RARITY_POWER
    sizes = (sizes * rarity * (counts > 0)).astype(np.float32)
    matrix.data *= sizes[matrix.indices]
    matrix.data /= np.sqrt(np.add.reduceat(matrix.data**2, matrix.indptr[:-1])).repeat(np.diff(matrix.indptr))
    weights = estimate(matrix, intents, families, seed)
    weights -= weights[:, :-1].mean(axis=1, keepdims=True)
    if len(families) - 1 not in intents:
        weights[:, -1], weights[-1, -1] = 0.0, _NEVER
    weights, bias = weights[:-1], weights[-1].copy()
    steps = np.maximum(weights.max(axis=1), -weights.min(axis=1)) / 127 + np.float32(1e-20)
    weights /= steps[:, None]
    return np.column_stack([sizes, sizes * steps]), np.rint(weights, out=weights).astype(np.int8), bias


@kernel
def _judge(
    maxent: MaxEnt, index: Index, tokens: np.ndarray, starts: np.ndarray, lists: Any, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The intents' scores for some training sentences, and the sentences' familiarities."""
    ends, features = lists
    scores, familiarities = np.empty((len(numbers), len(maxent.bias))), np.empty(len(numbers))
    for row, number in enumerate(numbers):
        sentence, own = tokens[starts[number] : starts[number + 1]], features[ends[number] : ends[number + 1]]
        familiarities[row] = score_intents(maxent, index, sentence, own, scores[row])[1]
    return scores, familiarities
