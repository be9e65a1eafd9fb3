"""Training the classifier: one fit to all the examples, and others that are judged on examples left out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fstslu._jit import kernel
from fstslu.features.examples import Examples
from fstslu.features.sentences import feature_lists, feature_sizes
from fstslu.features.templates import CLASS_COUNT, Index
from fstslu.features.vocabulary import CATEGORY, CONTENT, KIND, WORD
from fstslu.intent.classifier import Classifier, score_intents
from fstslu.intent.estimates import estimate, families_of
from fstslu.intent.rejection import TERMS, Rejector, in_scope_score

_FOLDS, _ENOUGH_HELD_OUT = 5, 4_000
_RARITY_POWER = 0.7
_NEVER = -1e4
# A tagger's posterior for a value whose words it knows, and for a new value after a word that leads to one.
_KNOWN_VALUE, _NEW_VALUE = 0.9, 0.7
# The share of new values that a tagger misses where an object is due.
_MISSED_VALUES = 0.08
_TERM_COUNT = len(TERMS)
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


def train_classifier(
    examples: Examples, index: Index, intents: Sequence[str | None], seed: int, written: int | None = None
) -> tuple[Classifier, Rejector]:
    """Fit the classifier and the rejector to the examples that have an intent label.

    Sentences after the first `written` were made up, and are too alike to say how low a real one can score.
    """
    sizes, labelled = feature_sizes(index), examples.intent_ids < len(intents)
    counted = len(index.pair_starts) - 1, max(len(intents) - 1, 0)
    if len(intents) < 2:
        nothing, bias = np.zeros((len(sizes), len(intents)), np.int8), np.zeros(len(intents), np.float32)
        return Classifier(np.zeros((len(sizes), 2), np.float32), nothing, bias), Rejector.of(
            examples, labelled, *counted
        )
    from scipy.sparse import csr_matrix

    features, ends = feature_lists(index, examples.tokens, examples.starts, examples.tags)
    counts = csr_matrix((np.ones(len(features), np.float32), features, ends), (len(ends) - 1, len(sizes)))
    counts.sum_duplicates()
    families = families_of([intent or "" for intent in intents])

    def fit(chosen: np.ndarray) -> tuple[Classifier, Rejector]:
        arrays = _fit(counts[chosen], examples.intent_ids[chosen], sizes, families, seed)
        return Classifier(*arrays), Rejector.of(examples, chosen, *counted)

    folds = _folds(examples)
    judged = [(np.empty((0, len(intents))), np.empty((0, 2)), np.empty(0, int))]
    for fold in range(_FOLDS):
        kept = labelled & (folds != fold)
        held = np.flatnonzero((folds == fold) & np.isin(examples.intent_ids, examples.intent_ids[kept]))
        if len(held) and sum(len(it[0]) for it in judged) < _ENOUGH_HELD_OUT:
            arrays = examples.tokens, examples.starts, counts.indptr, counts.indices, _tagged(examples, kept)
            judged.append((*_score((index, *fit(kept)), arrays, held), held))
    scores, in_scope, held = map(np.concatenate, zip(*judged, strict=True))
    is_right = scores.argmax(axis=1) == examples.intent_ids[held]
    is_counted = is_right & (examples.intent_ids[held] < len(intents) - 1)
    is_written = held < (len(folds) if written is None else written)
    cut, spread = cut_of(in_scope[is_counted & is_written, 0], len(intents) - 1)
    classifier, rejector = fit(labelled)
    intent_ids, count = examples.intent_ids[held[is_counted]], len(intents) - 1
    new_objects = np.bincount(intent_ids, in_scope[is_counted, 1] ** 2, count)
    rejector.rates[:, 2] = (new_objects + 0.5) / (np.bincount(intent_ids, minlength=count) + 1)
    rejector.rates[:, 2] += _MISSED_VALUES * rejector.rates[:, 0]
    return classifier._replace(
        inverse_temperature=inverse_temperature_of(scores, is_right)
    ), rejector._replace(cut=cut, spread=spread)


def _tagged(examples: Examples, kept: np.ndarray) -> np.ndarray:
    """What a tagger that was trained on the `kept` sentences would make of each value, for `in_scope_score`.

    It is estimated from the values' words and the words before them: five more taggers would take too long.
    """
    tokens, tags, opens = examples.tokens, examples.tags, examples.tags % 2 == 1
    words, concepts = tokens[:, WORD].astype(np.int64), (tags + 1) // 2
    is_kept = kept.repeat(np.diff(examples.starts))
    inside, before = (it << 16 | concepts for it in (words, np.roll(words, 1)))
    has_class = (tokens[:, CATEGORY] > 0) | (tokens[:, CLASS_COUNT] > 0)
    is_known = np.isin(inside, inside[is_kept & (tags > 0)]) | (tokens[:, KIND] != CONTENT) | has_class
    is_due = np.isin(before[opens], before[is_kept & opens])
    values = opens.cumsum() - 1
    is_new = np.bincount(values[tags > 0], ~is_known[tags > 0], len(is_due)) > 0
    posteriors = np.append(np.where(is_new, _NEW_VALUE * is_due, _KNOWN_VALUE), 0.0)[values] * (tags > 0)
    return np.column_stack([posteriors, posteriors * opens])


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
def _score(model: Any, arrays: Any, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intents' scores for some training sentences, and what `in_scope_score` gives for each."""
    (tokens, starts, ends, features, tagged), count = arrays, len(model[1].bias)
    scores, in_scope, terms = (
        np.empty((len(numbers), count)),
        np.empty((len(numbers), 2)),
        np.empty(_TERM_COUNT),
    )
    for row, number in enumerate(numbers):
        rows, own = slice(starts[number], starts[number + 1]), features[ends[number] : ends[number + 1]]
        score_intents(model[1], own, scores[row])
        best = 0
        for intent in range(count - 1):
            best = intent if scores[row, intent] > scores[row, best] else best
        in_scope[row, 0], in_scope[row, 1], _ = in_scope_score(
            model, tokens[rows], own, best, tagged[rows], terms
        )
    return scores, in_scope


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
