"""The maximum-entropy intent classifier: trained by scikit-learn, applied inside the taggers' kernels."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from fstslu.features.templates import PER_ROW, SEEN, Index, find_pairs, sentence_features
from fstslu.jit import kernel, subroutine
from fstslu.storage import State, array
from fstslu.systems.examples import Examples

_PASSES = 10
_INVERSE_PENALTY = 100.0
# The shares of the likelihood, margin and count estimates in the weights.
_SHARES = (0.3, 3.0, 0.07)
_PSEUDO_COUNT = 0.02


class MaxEnt(NamedTuple):
    """Feature `f` has the value `sizes[f, 0]` before the sentence's vector is scaled to length 1.

    Its weights, with that value multiplied in, are `weights[f] * sizes[f, 1]`: a byte for each intent.
    """

    sizes: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, index: Index, intent_count: int) -> "MaxEnt":
        """The classifier that gave `state`."""
        return cls(
            array(state["sizes"], np.float32, (index.sentence_feature_count, 2)),
            array(state["weights"], np.int8, (index.sentence_feature_count, intent_count)),
            array(state["bias"], np.float32, (intent_count,)),
        )


@subroutine
def classify(
    maxent: MaxEnt, index: Index, sentence: np.ndarray, features: np.ndarray, posteriors: np.ndarray
) -> None:
    """Write each group's posterior. The last group, which is no intent, gets all or nothing."""
    intents = len(maxent.bias)
    for group in range(intents + 1):
        posteriors[group] = 0.0
    if intents < 2:
        posteriors[0] = 1.0
        return
    length = 1e-12
    for at in range(sentence_features(index, sentence, features)):
        feature = np.uint32(features[at])
        length += maxent.sizes[feature, 0] ** 2
        weights, step = maxent.weights[feature], maxent.sizes[feature, 1]
        for intent in range(intents):
            posteriors[intent] += step * np.float32(weights[intent])
    scale, best, total = 1 / math.sqrt(length), -math.inf, 0.0
    for intent in range(intents):
        posteriors[intent] = posteriors[intent] * scale + maxent.bias[intent]
        best = max(best, posteriors[intent])
    for intent in range(intents):
        posteriors[intent] = math.exp(posteriors[intent] - best)
        total += posteriors[intent]
    for intent in range(intents):
        posteriors[intent] /= total


@kernel
def intent_posteriors(maxent: MaxEnt, index: Index, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """By unpacked sentence and group, the posterior."""
    features = np.empty(PER_ROW * len(tokens) + SEEN, np.int32)
    posteriors = np.empty((len(starts) - 1, len(maxent.bias) + 1))
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        find_pairs(index, sentence)
        classify(maxent, index, sentence, features, posteriors[number])
    return posteriors


@kernel
def _feature_lists(index: Index, tokens: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features = np.empty(PER_ROW * len(tokens) + SEEN, np.int32)
    ends = np.zeros(len(starts), np.int32)
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        find_pairs(index, sentence)
        ends[number + 1] = ends[number] + sentence_features(index, sentence, features[ends[number] :])
    return features[: ends[-1]], ends


def train_maxent(examples: Examples, index: Index, intent_count: int, seed: int) -> MaxEnt:
    """Fit the classifier to the examples that have an intent label."""
    count = index.sentence_feature_count
    if intent_count < 2:
        nothing = np.zeros((count, intent_count), np.int8)
        return MaxEnt(np.zeros((count, 2), np.float32), nothing, np.zeros(intent_count, np.float32))
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize

    features, ends = _feature_lists(index, examples.tokens, examples.starts)
    labelled = examples.groups < intent_count
    counts = np.bincount(features, minlength=count)
    rarity = (1 + np.log(len(ends) / (1 + counts)).clip(0)).astype(np.float32) * (counts > 0)
    matrix = csr_matrix((rarity[features], features, ends), (len(labelled), count))[labelled]
    matrix.sum_duplicates()
    weights, bias = _fit(normalize(matrix), examples.groups[labelled], seed)
    weights -= weights.mean(axis=1, keepdims=True)
    steps = np.abs(weights).max(axis=1) / 127 + 1e-30
    weights /= steps[:, None]
    sizes = np.column_stack([rarity, rarity * steps]).astype(np.float32)
    return MaxEnt(sizes, np.ascontiguousarray(weights.round(), np.int8), bias.astype(np.float32))


def _fit(matrix: Any, intents: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights by feature and intent, and the bias. Three estimates err apart, so their sum errs less."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    passes = int(np.clip(_PASSES * 10_000 / len(intents), _PASSES, 100))
    likelihood = LogisticRegression(
        C=_INVERSE_PENALTY, solver="saga", max_iter=passes, tol=0.0, random_state=seed
    )
    margin = LinearSVC(tol=0.05, dual=True, random_state=seed)
    with warnings.catch_warnings():
        # Stopping early is meant: more passes cost time and gain no accuracy.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        counts = MultinomialNB(alpha=_PSEUDO_COUNT).fit(matrix, intents)
        weights, bias = (
            _SHARES[2] * counts.feature_log_prob_.astype(np.float32),
            _SHARES[2] * counts.class_log_prior_,
        )
        for share, model in zip(_SHARES, (likelihood, margin), strict=False):
            model.fit(matrix, intents)
            # With two intents, scikit-learn gives only the second one's lead.
            signs = np.array([-share, share]) if len(bias) == 2 else np.array([share])
            weights += model.coef_ * signs[:, None]
            bias += model.intercept_ * signs
    return weights.T, bias
