"""The four strategies: which intents compete in training, and what weighs an intent in decoding.

A tagger's kernel calls `rivals`, adds each rival's log partition function, and then calls
`learn_intents` or `share_out`.
"""

import math
from typing import NamedTuple

import numpy as np

from fstslu.features.templates import Index, sentence_features
from fstslu.features.vocabulary import WORD
from fstslu.jit import subroutine
from fstslu.storage import State, array
from fstslu.systems import STRATEGIES
from fstslu.systems.basis import Basis
from fstslu.systems.learning import Recipe, descend
from fstslu.systems.maxent.classifier import normalise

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
    def blank(cls, name: str, basis: Basis) -> "Strategy":
        """Ready to be trained."""
        kind = STRATEGIES.index(name)
        return cls(kind, np.zeros(_shape(kind, basis, 2), np.float32))

    def trained(self) -> "Strategy":
        """Without what only training needs."""
        return Strategy(self.kind, self.weights[:, :1].copy())

    def state(self) -> State:
        """What a model file holds."""
        return {"name": STRATEGIES[self.kind], "weights": self.weights}

    @classmethod
    def from_state(cls, state: State, basis: Basis) -> "Strategy":
        """The strategy that gave `state`."""
        kind = STRATEGIES.index(state["name"])
        return cls(kind, array(state["weights"], np.float32, _shape(kind, basis, 1)))


def _shape(kind: int, basis: Basis, depth: int) -> tuple[int, int, int]:
    counts = {ONE_PASS_A: basis.vocabulary.word_count, ONE_PASS_B: basis.index.sentence_feature_count}
    return counts.get(kind, 0), depth, sum(name is not None for name in basis.labels.intents)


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
    for group in range(len(scores)):
        scores[group] = 0.0 if group < intents and not alone else -math.inf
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
        for group in range(intents):
            scores[group] += strategy.weights[features[at], 0, group]
    best = -math.inf
    for group in range(intents):
        best = max(best, scores[group])
    for group in range(intents):
        if scores[group] < best - INTENT_BEAM and group != gold:
            scores[group] = -math.inf
    return count


@subroutine
def is_swept(scores: np.ndarray, group: int, gold: int, is_learning: bool, recipe: Recipe) -> bool:
    """Rivals are swept twice: all of them to weigh them, and then those with a share, to learn from them."""
    return group == gold or scores[group] > (recipe.negligible if is_learning else -math.inf)


@subroutine
def share_out(strategy: Strategy, scores: np.ndarray, posteriors: np.ndarray) -> None:
    """Put the intents' log scores in one pass in place of the classifier's posteriors."""
    normalise(scores)
    intents, before, after = strategy.weights.shape[2], 0.0, 0.0
    for group in range(intents):
        before, after = max(before, posteriors[group]), max(after, scores[group])
    # Out of scope keeps its odds against the best intent.
    total = before + after * posteriors[intents]
    posteriors[intents] *= after / total
    for group in range(intents):
        posteriors[group] = before * scores[group] / total


@subroutine
def learn_intents(
    strategy: Strategy, features: np.ndarray, count: int, scores: np.ndarray, gold: int, recipe: Recipe
) -> None:
    """Turn the rivals' log scores into shares, and take a step on the features that `rivals` wrote."""
    normalise(scores)
    for group in range(strategy.weights.shape[2]):
        error = scores[group] - (group == gold)
        for at in range(count if abs(error) > recipe.negligible / 10 else 0):
            descend(strategy.weights[features[at]], group, error, recipe)
