"""The four strategies: which intents compete in training, and what weighs an intent in decoding.

A tagger's kernel calls `rivals`, adds each rival's log partition function, and then calls
`learn_intents` or `share_out`.
"""

import math
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import subroutine
from fstslu.features.templates import Index, sentence_features
from fstslu.features.vocabulary import WORD
from fstslu.intent.classifier import normalise
from fstslu.systems import STRATEGIES
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, descend

ONE_PASS_A, ONE_PASS_B, TWO_PASS_A, TWO_PASS_B = map(
    STRATEGIES.index, ("one-pass-a", "one-pass-b", "two-pass-a", "two-pass-b")
)
# An intent whose own features leave it this far behind is not swept.
INTENT_BEAM = 14.0


class Strategy(NamedTuple):
    """`weights[f, 0]` ties feature `f` to each intent, in one pass; in training, `[f, 1]` serves AdaGrad.

    In `one-pass-a` the features are the words, which every state of an intent weighs alike. In `one-pass-b`
    they are the classifier's. Whether a sentence is out of scope is always for the classifier to say.
    """

    kind: int
    weights: np.ndarray

    @classmethod
    def blank(cls, name: str, frontend: Frontend) -> "Strategy":
        """Ready to be trained."""
        kind = STRATEGIES.index(name)
        return cls(kind, np.zeros(_shape(kind, frontend, 2), np.float32))

    def trained(self) -> "Strategy":
        """Without what only training needs."""
        return Strategy(self.kind, self.weights[:, :1].copy())

    def state(self) -> State:
        """What a model file holds."""
        return {"name": STRATEGIES[self.kind], "weights": self.weights}

    @classmethod
    def from_state(cls, state: State, frontend: Frontend) -> "Strategy":
        """The strategy that gave `state`."""
        kind = STRATEGIES.index(state["name"])
        return cls(kind, array(state["weights"], np.float32, _shape(kind, frontend, 1)))


def _shape(kind: int, frontend: Frontend, depth: int) -> tuple[int, int, int]:
    counts = {ONE_PASS_A: frontend.vocabulary.word_count, ONE_PASS_B: frontend.index.sentence_feature_count}
    return counts.get(kind, 0), depth, sum(name is not None for name in frontend.labels.intents)


@subroutine
def is_one_pass(strategy: Strategy) -> bool:
    """Whether the tagger has a say in the intent."""
    return len(strategy.weights) > 0 and strategy.weights.shape[2] > 1


@subroutine
def rivals(
    strategy: Strategy,
    index: Index,
    sentence: np.ndarray,
    gold: int,
    features: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Write each competing group's own score, and minus infinity for the others. `gold` is -1 in decoding.

    Returns the number of features written, or -1 if `gold` has no rival, in which case its score is 1.
    """
    intents, count = strategy.weights.shape[2], 0
    alone = gold >= 0 and (strategy.kind == TWO_PASS_A or gold >= intents)
    for intent_id in range(len(scores)):
        scores[intent_id] = 0.0 if intent_id < intents and not alone else -math.inf
    if alone:
        scores[gold] = 1.0
        return -1
    if strategy.kind == ONE_PASS_B:
        count = sentence_features(index, sentence, features)
    elif strategy.kind == ONE_PASS_A:
        count = len(sentence)
        for at in range(count):
            features[at] = sentence[at, WORD]
    for at in range(count):
        for intent_id in range(intents):
            scores[intent_id] += strategy.weights[features[at], 0, intent_id]
    best = -math.inf
    for intent_id in range(intents):
        best = max(best, scores[intent_id])
    for intent_id in range(intents):
        if scores[intent_id] < best - INTENT_BEAM and intent_id != gold:
            scores[intent_id] = -math.inf
    return count


@subroutine
def is_swept(
    scores: np.ndarray, intent_id: int, gold: int, is_learning: bool, params: Hyperparameters
) -> bool:
    """Rivals are swept twice: all of them to weigh them, and then those with a share, to learn from them."""
    return intent_id == gold or scores[intent_id] > (params.negligible if is_learning else -math.inf)


@subroutine
def share_out(strategy: Strategy, scores: np.ndarray, posteriors: np.ndarray) -> None:
    """Put the intents' log scores in one pass in place of the classifier's posteriors."""
    normalise(scores)
    intents, before, after = strategy.weights.shape[2], 0.0, 0.0
    for intent_id in range(intents):
        before, after = max(before, posteriors[intent_id]), max(after, scores[intent_id])
    # Out of scope keeps its odds against the best intent.
    total = before + after * posteriors[intents]
    posteriors[intents] *= after / total
    for intent_id in range(intents):
        posteriors[intent_id] = before * scores[intent_id] / total


@subroutine
def learn_intents(
    strategy: Strategy,
    features: np.ndarray,
    count: int,
    scores: np.ndarray,
    gold: int,
    params: Hyperparameters,
) -> None:
    """Turn the rivals' log scores into shares, and take a step on the features that `rivals` wrote."""
    normalise(scores)
    for intent_id in range(strategy.weights.shape[2]):
        error = scores[intent_id] - (intent_id == gold)
        for at in range(count if abs(error) > params.negligible / 10 else 0):
            descend(strategy.weights[features[at]], intent_id, error, params)
