import math
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from support import line

from fstslu.features.templates import PER_TOKEN, find_pairs, token_features
from fstslu.lattice import WordLattice
from fstslu.systems.basis import Basis
from fstslu.systems.crf import Crf
from fstslu.systems.crf.trainer import Learner, Recipe, learn
from fstslu.systems.crf.weights import Weights
from fstslu.systems.protocol import PLAIN

CORPUS = [line("go [new york](city) [now](time)", "go"), line("stay [here](place) now", "stay")]


class Tiny:
    """Random weights, and the model's definition written out path by path."""

    def __init__(self):
        self.basis, self.examples = Basis.train(CORPUS, [PLAIN] * len(CORPUS), "en", False, 0)
        self.learner = Learner.blank(self.basis.index.token_feature_count, self.basis.labels)
        learner, random = self.learner, np.random.default_rng(0)
        learner.rows[:-1], learner.rows[-1] = np.arange(1, len(learner.rows)), len(learner.rows) - 1
        for weights in self.weights():
            weights[:] = random.normal(0, 0.3, weights.shape)
        learner.steps[:] *= np.exp(learner.transitions[:, 0])
        self.sentence = self.examples.tokens[: self.examples.starts[1]]
        find_pairs(self.basis.index, self.sentence)

    def weights(self):
        return self.learner.features[1:, 0], self.learner.bias[0], self.learner.transitions[:, 0]

    def posteriors(self, group):
        """The probability of each well-formed tag sequence of the first sentence."""
        features, bias, transitions = (weights.astype(float) for weights in self.weights())
        starts, tags = self.basis.labels.states
        state = {int(tags[number]): number for number in range(starts[group], starts[group + 1])}
        active, emissions = np.empty(PER_TOKEN, np.int32), []
        for at in range(len(self.sentence) - 1):
            emissions.append(
                features[active[: token_features(self.basis.index, self.sentence, at, active)]].sum(0)
            )
        scores = {
            path: sum(emissions[at][tag] + bias[state[tag]] for at, tag in enumerate(path))
            + sum(transitions[step] for step in pairwise([-1, *path, -1]))
            for path in product(state, repeat=len(emissions))
            if all(tag % 2 or not tag or last in (tag - 1, tag) for last, tag in pairwise([0, *path]))
        }
        total = sum(map(math.exp, scores.values()))
        return {path: math.exp(score) / total for path, score in scores.items()}

    def system(self):
        learner = self.learner
        weights = Weights.from_dense(learner.rows[:-1], learner.features[:, 0], *self.weights()[1:], 0.0)
        return Crf(self.basis, weights)


def tags_of(reading, labels):
    tags = [0] * 4
    for name, words, _ in reading.spans:
        for word in words:
            tags[word - 1] = 2 * labels.concepts.index(name) + 1 + (word > words[0])
    return tuple(tags)


def test_the_lattice_holds_every_reading_with_its_probability():
    tiny = Tiny()
    lattice = tiny.system().lattice(WordLattice.from_text(CORPUS[0].text), PLAIN, 60.0)
    intents = {mark.name: mass for mark, mass in lattice.intent_posteriors().items()}
    expected = {
        (intent, path): intents[intent] * share
        for group, intent in enumerate(tiny.basis.labels.intents)
        for path, share in tiny.posteriors(group).items()
    }
    readings = list(lattice.readings())
    found = {(r.intent.name, tags_of(r, tiny.basis.labels)): math.exp(-r.cost) for r in readings}
    assert len(found) == len(readings)
    assert found == pytest.approx(expected, rel=1e-4)
    assert list(found)[:10] == sorted(expected, key=expected.get, reverse=True)[:10]
    spans = Counter()
    for reading in readings:
        spans.update(dict.fromkeys(reading.spans, math.exp(-reading.cost)))
    assert lattice.span_posteriors() == pytest.approx(dict(spans), abs=1e-5)


def test_a_step_follows_the_numeric_gradient():
    tiny = Tiny()
    examples, gold = tiny.examples, tuple(tiny.examples.tags[:4])
    numeric = [np.zeros(weights.shape) for weights in tiny.weights()]
    for weights, gradient in zip(tiny.weights(), numeric, strict=True):
        for place in list(np.ndindex(weights.shape))[:: 1 + weights.size // 150]:
            middle, losses = weights[place], []
            for shift in (0.01, -0.01):
                weights[place] = middle + shift
                losses.append(-math.log(tiny.posteriors(0)[gold]))
            weights[place], gradient[place] = middle, (losses[0] - losses[1]) / 0.02 or math.ulp(0)
    before = [weights.copy() for weights in tiny.weights()]
    # Damping this large turns AdaGrad into plain descent, with a rate of 1.
    recipe = Recipe(rate=1e4, damping=1e8, dropout=0.0, forgetting=0.0, margin=0.0, negligible=0.0)
    arrays = examples.tokens, examples.starts, examples.tags, examples.groups
    counts, order, random = np.ones(99, int), np.array([0]), np.array([1])
    learn(tiny.learner, recipe, tiny.basis.index, tiny.basis.labels.states, arrays, counts, order, random)
    for old, new, gradient in zip(before, tiny.weights(), numeric, strict=True):
        assert np.abs(gradient).max() > 0.1
        assert (old - new)[gradient != 0] == pytest.approx(gradient[gradient != 0], abs=1e-3)
