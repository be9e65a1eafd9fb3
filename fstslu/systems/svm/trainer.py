"""Training the machines. Each learns only from the tokens at which both of its tags were possible."""

import warnings
from collections.abc import Callable

import numpy as np

from fstslu._jit import kernel
from fstslu.features.conjunctions import Buckets, intent_features
from fstslu.features.examples import Examples
from fstslu.features.templates import Index, find_pairs
from fstslu.features.vocabulary import BOUNDARY, UNKNOWN, WORD
from fstslu.systems.frontend import Frontend
from fstslu.systems.sparse import SparseWeights
from fstslu.systems.svm.features import PER_SAMPLE, history_features, word_features

_INVERSE_PENALTY = 0.1
_SMALLEST_WEIGHT = 0.02


@kernel
def _samples(
    index: Index,
    buckets: Buckets,
    tokens: np.ndarray,
    starts: np.ndarray,
    tags: np.ndarray,
    intent_ids: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's features, and their number."""
    features, counts = np.empty((len(tokens), PER_SAMPLE), np.int32), np.zeros(len(tokens), np.int32)
    for number in range(len(intent_ids)):
        sentence, earlier = tokens[starts[number] : starts[number + 1]], 0
        find_pairs(index, sentence)
        for at in range(len(sentence) - 1):
            row = starts[number] + at
            count = word_features(index, buckets, sentence, at, features[row])
            count += intent_features(buckets, sentence, at, intent_ids[number], features[row, count:])
            counts[row] = count + history_features(
                buckets, sentence, at, tags[row - 1], earlier, features[row, count:]
            )
            earlier = tags[row] if tags[row] % 2 else earlier
    return features, counts


@kernel
def _matrix(
    features: np.ndarray, counts: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' columns, where each row ends, and each column's feature. `columns` stays all -1."""
    ends = np.zeros(len(rows) + 1, np.int32)
    for at in range(len(rows)):
        ends[at + 1] = ends[at] + counts[rows[at]]
    entries, owners, width = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.int32), 0
    for at in range(len(rows)):
        for slot in range(counts[rows[at]]):
            feature = features[rows[at], slot]
            if columns[feature] < 0:
                columns[feature], owners[width] = width, feature
                width += 1
            entries[ends[at] + slot] = columns[feature]
    for column in range(width):
        columns[owners[column]] = -1
    return entries, ends, owners[:width]


def train_machines(
    frontend: Frontend, examples: Examples, buckets: Buckets, seed: int, progress: Callable[[int, int], None]
) -> tuple[np.ndarray, SparseWeights]:
    """The pairs of tags that compete, and their machines' weights."""
    from scipy.sparse import csr_matrix

    # Rare words pass for unknown at times, so that the machines learn what to do with those.
    tokens, tags = examples.tokens.copy(), examples.tags
    is_word = tokens[:, WORD] != BOUNDARY
    chances = (
        np.random.default_rng(seed).random(len(tokens)) * (1 + np.bincount(tokens[:, WORD]))[tokens[:, WORD]]
    )
    tokens[is_word & (chances < 1), WORD] = UNKNOWN
    features, counts = _samples(frontend.index, buckets, tokens, examples.starts, tags, examples.intent_ids)
    intent_ids, opened = examples.intent_ids.repeat(np.diff(examples.starts)), (np.roll(tags, 1) + 1) // 2
    allowed = frontend.labels.state_of >= 0
    rows_of = [np.flatnonzero((tags == tag) & is_word) for tag in range(len(allowed))]

    def rivalled(tag: int, rival: int) -> np.ndarray:
        rows = rows_of[tag][allowed[rival, intent_ids[rows_of[tag]]]]
        return rows if rival % 2 or not rival else rows[opened[rows] == rival // 2]

    used = allowed[:, np.unique(examples.intent_ids)].astype(np.float32)
    candidates = np.argwhere(np.triu(used @ used.T, 1)).tolist()
    pairs: list[tuple[int, int]] = []
    entries: list[tuple[np.ndarray, ...]] = [(np.zeros(0, np.int32),) * 3]
    columns = np.full(buckets.end, -1, np.int32)
    for done, (first, second) in enumerate(candidates, 1):
        sides = rivalled(first, second), rivalled(second, first)
        if len(rows := np.concatenate(sides)):
            indices, ends, owners = _matrix(features, counts, rows, columns)
            matrix = csr_matrix((np.ones(len(indices)), indices, ends), (len(rows), len(owners)))
            weights = _fit(matrix, np.arange(len(rows)) < len(sides[0]), seed)
            kept = np.flatnonzero(np.abs(weights) > _SMALLEST_WEIGHT)
            entries.append((owners[kept], np.full(len(kept), len(pairs)), weights[kept]))
            pairs.append((first, second))
        progress(done, len(candidates))
    owners, machines, values = map(np.concatenate, zip(*entries, strict=True))
    return np.array(pairs, np.int32).reshape(-1, 2), SparseWeights.of(owners, machines, values, buckets.end)


def _fit(matrix: "np.ndarray", is_first: np.ndarray, seed: int) -> np.ndarray:
    """With no bias, since every token has a shape and a previous tag."""
    from scipy.sparse import vstack
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if is_first.all() or not is_first.any():
        # scikit-learn wants both sides. Without a bias, a sample's negative on the other side says the same.
        matrix, is_first = vstack([matrix, -matrix[:1]], "csr"), np.append(is_first, not is_first[0])
    machine = LinearSVC(
        loss="hinge", C=_INVERSE_PENALTY, tol=0.5, dual=True, fit_intercept=False, random_state=seed
    )
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return machine.fit(matrix, is_first).coef_[0]
