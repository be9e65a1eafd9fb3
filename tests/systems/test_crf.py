import math
from collections import Counter
from itertools import pairwise, product, starmap

import numpy as np
import pytest
from support import line

from fstslu.features.templates import PER_TOKEN, find_pairs, token_features
from fstslu.lattice import WordLattice
from fstslu.systems.basis import Basis
from fstslu.systems.crf import Crf
from fstslu.systems.crf.trainer import Learner, learn
from fstslu.systems.crf.weights import Weights
from fstslu.systems.learning import Lessons, Recipe
from fstslu.systems.logpos import Logpos
from fstslu.systems.protocol import PLAIN
from fstslu.systems.strategies import Strategy

CORPUS = [line("go [new york](city) [now](time)", "go"), line("stay [here](place) now", "stay")]


class Tiny:
    """Random weights, and the model's definition written out path by path."""

    def __init__(self, kind):
        self.kind = kind
        self.basis, self.examples = Basis.train(CORPUS, [PLAIN] * len(CORPUS), "en", False, 0)
        self.strategy = Strategy.blank("two-pass-a", self.basis)
        self.learner = Learner.blank(self.basis.index.token_feature_count, self.basis.labels)
        learner, random = self.learner, np.random.default_rng(0)
        learner.rows[:-1], learner.rows[-1] = np.arange(1, len(learner.rows)), len(learner.rows) - 1
        for weights in self.weights():
            weights[:] = random.normal(0, 0.3, weights.shape)
        if kind is Logpos:
            learner.transitions[:, 0, -1] = 0.0  # It has no weights for ending a sentence.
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

        def score(at, last, tag):
            if tag and tag % 2 == 0 and last not in (tag - 1, tag):
                return -math.inf
            return emissions[at][tag] + bias[state[tag]] + transitions[last, tag]

        def local(at, last, tag):
            return math.exp(score(at, last, tag)) / sum(math.exp(score(at, last, it)) for it in state)

        paths = {
            path: [(at, *step) for at, step in enumerate(pairwise([-1, *path]))]
            for path in product(state, repeat=len(emissions))
        }
        paths = {path: steps for path, steps in paths.items() if min(starmap(score, steps)) > -math.inf}
        if self.kind is Logpos:
            return {path: math.prod(starmap(local, steps)) for path, steps in paths.items()}
        scores = {
            path: sum(starmap(score, steps)) + transitions[path[-1], -1] for path, steps in paths.items()
        }
        total = sum(map(math.exp, scores.values()))
        return {path: math.exp(score) / total for path, score in scores.items()}

    def system(self):
        learner = self.learner
        weights = Weights.from_dense(learner.rows[:-1], learner.features[:, 0], *self.weights()[1:], 0.0)
        return self.kind(self.basis, weights, self.strategy.trained())


@pytest.fixture(params=[Crf, Logpos])
def tiny(request):
    return Tiny(request.param)


def tags_of(reading, labels):
    tags = [0] * 4
    for name, words, _ in reading.spans:
        for word in words:
            tags[word - 1] = 2 * labels.concepts.index(name) + 1 + (word > words[0])
    return tuple(tags)


def test_the_lattice_holds_every_reading_with_its_probability(tiny):
    lattice = tiny.system().lattice(WordLattice.from_text(CORPUS[0].text), PLAIN, 60.0)
    intents = {mark.name: mass for mark, mass in lattice.intent_posteriors().items()}
    expected = {
        (intent, path): intents[intent] * share
        for group, intent in enumerate(tiny.basis.labels.intents)
        if intent is not None
        for path, share in tiny.posteriors(group).items()
    }
    # Out of scope is too unlikely here to have a posterior, but may have a path.
    readings = [reading for reading in lattice.readings() if reading.intent.name in intents]
    found = {(r.intent.name, tags_of(r, tiny.basis.labels)): math.exp(-r.cost) for r in readings}
    assert len(found) == len(readings)
    assert found == pytest.approx(expected, rel=1e-4)
    assert list(found)[:10] == sorted(expected, key=expected.get, reverse=True)[:10]
    spans = Counter()
    for reading in readings:
        spans.update(dict.fromkeys(reading.spans, math.exp(-reading.cost)))
    assert lattice.span_posteriors() == pytest.approx(dict(spans), abs=1e-5)


def test_a_step_follows_the_numeric_gradient(tiny):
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
    recipe = recipe._replace(is_local=tiny.kind is Logpos)
    basis, lessons = tiny.basis, Lessons.of(examples, 0)
    learn(tiny.learner, tiny.strategy, recipe, basis.index, basis.labels.states, lessons, np.array([0]))
    for old, new, gradient in zip(before, tiny.weights(), numeric, strict=True):
        assert np.abs(gradient).max() > 0.1
        assert (old - new)[gradient != 0] == pytest.approx(gradient[gradient != 0], abs=1e-3)
