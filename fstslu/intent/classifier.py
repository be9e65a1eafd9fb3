"""The classifier's arrays, and their use inside the taggers' kernels."""

import math
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import kernel, subroutine
from fstslu.features.sentences import feature_room, feature_sizes, intent_features
from fstslu.features.templates import Index, find_pairs

_NEGLIGIBLE = -60.0


class Classifier(NamedTuple):
    """Feature `f` has the value `sizes[f, 0]` before the sentence's vector is scaled to length 1.

    Its weights, with that value multiplied in, are `weights[f] * sizes[f, 1]`: a byte for each intent, the
    last being out of scope. The others' scores sum to 0. Times `inverse_temperature` they are log odds.
    """

    sizes: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    inverse_temperature: float = 1.0

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, index: Index, intent_count: int) -> "Classifier":
        """The classifier that gave `state`."""
        count, inverse_temperature = len(feature_sizes(index)), float(state["inverse_temperature"])
        if not 0 < inverse_temperature < math.inf:
            raise ValueError("the classifier's calibration is out of range")
        sizes = array(state["sizes"], np.float32, (count, 2))
        if np.abs(sizes).max(initial=0) > 1e12:
            raise ValueError("a feature is so large that its score would overflow")
        return cls(
            sizes,
            array(state["weights"], np.int8, (count, intent_count)),
            array(state["bias"], np.float32, (intent_count,)),
            inverse_temperature,
        )


@subroutine
def normalise(scores: np.ndarray) -> None:
    """Turn log scores into shares."""
    best, total = -math.inf, 0.0
    for score in scores:
        best = max(best, score)
    for at in range(len(scores)):
        # Subnormal floats would slow down whatever reads them.
        scores[at] = math.exp(scores[at] - best) if scores[at] - best > _NEGLIGIBLE else 0.0
        total += scores[at]
    for at in range(len(scores)):
        scores[at] /= total


@subroutine
def score_intents(classifier: Classifier, features: np.ndarray, scores: np.ndarray) -> None:
    """Write each intent's score."""
    length = 1e-12
    for intent in range(len(scores)):
        scores[intent] = 0.0
    for at in range(len(features)):
        feature = np.uint32(features[at])
        length += classifier.sizes[feature, 0] ** 2
        weights, step = classifier.weights[feature], classifier.sizes[feature, 1]
        for intent in range(len(scores)):
            scores[intent] += step * np.float32(weights[intent])
    scale = 1 / math.sqrt(length)
    for intent in range(len(scores)):
        scores[intent] = scores[intent] * scale + classifier.bias[intent]


@subroutine
def classify(
    classifier: Classifier, index: Index, sentence: np.ndarray, features: np.ndarray, posteriors: np.ndarray
) -> None:
    """Write each group's posterior. The last group, which is no intent, gets all or nothing.

    `features` is work space, of `feature_room` cells.
    """
    scores, posteriors[-1] = posteriors[:-1], 0.0
    if len(scores) < 2:
        posteriors[0] = 1.0
        return
    count = intent_features(index, sentence, features[:0], features)
    score_intents(classifier, features[:count], scores)
    for intent in range(len(scores)):
        scores[intent] *= classifier.inverse_temperature
    normalise(scores)


@kernel
def intent_posteriors(
    classifier: Classifier, index: Index, tokens: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """By unpacked sentence and group, the posterior."""
    posteriors = np.empty((len(starts) - 1, len(classifier.bias) + 1))
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        find_pairs(index, sentence)
        classify(
            classifier, index, sentence, np.empty(feature_room(len(sentence)), np.int32), posteriors[number]
        )
    return posteriors
