"""The maximum-entropy intent classifier: trained by scikit-learn, applied inside the taggers' kernels."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from fstslu.features.templates import Index, find_pairs, sentence_features
from fstslu.features.vocabulary import TRAITS
from fstslu.jit import kernel, subroutine
from fstslu.storage import State, array
from fstslu.systems.examples import Examples

PER_ROW = TRAITS + 2
_PASSES = 12
_INVERSE_PENALTY = 100.0
# From this many sentences on, a feature seen once adds size and no accuracy.
_LARGE_CORPUS = 5_000


class MaxEnt(NamedTuple):
    """Feature `f` has the value `values[rows[f]]` before the sentence's vector is scaled to length 1.

    `weights` has a column for each intent, with the values multiplied in. Row 0 is the bias,
    and a feature whose row is 0 is not used.
    """

    rows: np.ndarray
    values: np.ndarray
    weights: np.ndarray

    def state(self) -> State:
        """What a model file holds."""
        return {"rows": self.rows, "values": self.values, "weights": self.weights.astype(np.float16)}

    @classmethod
    def from_state(cls, state: State, index: Index, intent_count: int) -> "MaxEnt":
        """The classifier that gave `state`."""
        values = array(state["values"], np.float32, (None,))
        rows = array(state["rows"], np.int32, (index.sentence_feature_count,), below=len(values))
        return cls(
            rows, values, array(state["weights"].astype(np.float32), np.float32, (len(values), intent_count))
        )


@subroutine
def classify(
    maxent: MaxEnt, index: Index, sentence: np.ndarray, features: np.ndarray, posteriors: np.ndarray
) -> None:
    """Write each group's posterior. The last group, which is no intent, gets all or nothing."""
    intents = maxent.weights.shape[1]
    for group in range(intents + 1):
        posteriors[group] = 0.0
    if intents < 2:
        posteriors[0] = 1.0
        return
    length = 1e-12
    for at in range(sentence_features(index, sentence, features)):
        row = maxent.rows[features[at]]
        if row:
            length += maxent.values[row] ** 2
            weights = maxent.weights[row]
            for intent in range(intents):
                posteriors[intent] += weights[intent]
    scale, best, total = 1 / math.sqrt(length), -math.inf, 0.0
    for intent in range(intents):
        posteriors[intent] = posteriors[intent] * scale + maxent.weights[0, intent]
        best = max(best, posteriors[intent])
    for intent in range(intents):
        posteriors[intent] = math.exp(posteriors[intent] - best)
        total += posteriors[intent]
    for intent in range(intents):
        posteriors[intent] /= total


@kernel
def _feature_lists(index: Index, tokens: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features = np.empty(PER_ROW * len(tokens), np.int32)
    ends = np.zeros(len(starts), np.int32)
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        find_pairs(index, sentence)
        ends[number + 1] = ends[number] + sentence_features(index, sentence, features[ends[number] :])
    return features[: ends[-1]], ends


def train_maxent(examples: Examples, index: Index, intent_count: int, seed: int) -> MaxEnt:
    """Fit the classifier to the examples that have an intent label."""
    rows = np.zeros(index.sentence_feature_count, np.int32)
    if intent_count < 2:
        return MaxEnt(rows, np.zeros(1, np.float32), np.zeros((1, intent_count), np.float32))
    from scipy.sparse import csr_matrix
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    features, ends = _feature_lists(index, examples.tokens, examples.starts)
    labelled = examples.groups < intent_count
    counts = np.bincount(features, minlength=len(rows))
    used = np.flatnonzero(counts >= (2 if len(labelled) >= _LARGE_CORPUS else 1))
    rows[used] = np.arange(1, len(used) + 1)
    rarity = 1 + np.log((1 + len(labelled)) / (1 + counts[used])).clip(0)
    values = np.append(0.0, rarity).astype(np.float32)
    columns = rows[features]
    entries = values[columns]
    lengths = np.sqrt(
        np.bincount(np.arange(len(labelled)).repeat(np.diff(ends)), entries**2, len(labelled)) + 1e-12
    )
    entries /= lengths.repeat(np.diff(ends))
    matrix = csr_matrix((entries, columns, ends), (len(labelled), len(values)))[labelled]
    matrix.sum_duplicates()
    passes = int(np.clip(_PASSES * 10_000 / labelled.sum(), _PASSES, 100))
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="saga", max_iter=passes, tol=0.0, random_state=seed)
    with warnings.catch_warnings():
        # Stopping early is meant: more passes cost time and gain no accuracy.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(matrix, examples.groups[labelled])
    weights = model.coef_.T * values[:, None]
    weights[0] = model.intercept_
    if intent_count == 2:
        weights = np.hstack([-weights / 2, weights / 2])
    # Rounded as the file will hold them, so that a saved model gives the same results.
    return MaxEnt(rows, values, np.ascontiguousarray(weights.astype(np.float16), np.float32))
