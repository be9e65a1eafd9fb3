import math
from collections import Counter
from itertools import pairwise, product, starmap

import numpy as np
import pytest
from support import check_gradient, intent_score, line

from fstslu.features.templates import PER_TOKEN, find_pairs, token_features
from fstslu.lattice import WordLattice
from fstslu.systems import STRATEGIES
from fstslu.systems.base import PLAIN
from fstslu.systems.crf import Crf
from fstslu.systems.crf.trainer import Learner, learn
from fstslu.systems.crf.trellis import ChainWeights
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet
from fstslu.systems.logpos import Logpos
from fstslu.systems.strategies import Strategy

CORPUS = [line("go [new york](city) [now](time)", "go"), line("stay [here](place) now", "stay")]


class Tiny:
    """Random weights, and the model's definition written out path by path."""

    def __init__(self, kind, name):
        self.kind, self.name = kind, name
        self.frontend, self.examples = Frontend.train(CORPUS, [PLAIN] * len(CORPUS), "en", False, 0)
        self.strategy = Strategy.blank(name, self.frontend)
        self.learner = Learner.blank(self.frontend.index.token_feature_count, self.frontend.labels)
        learner, random = self.learner, np.random.default_rng(0)
        learner.rows[:-1], learner.rows[-1] = np.arange(1, len(learner.rows)), len(learner.rows) - 1
        for weights in *self.weights(), self.strategy.weights[:, 0]:
            weights[:] = random.normal(0, 0.3, weights.shape)
        if kind is Logpos:
            learner.transitions[:, 0, -1] = 0.0  # It has no weights for ending a sentence.
        learner.steps[:] *= np.exp(learner.transitions[:, 0])
        self.sentence = self.examples.tokens[: self.examples.starts[1]]
        find_pairs(self.frontend.index, self.sentence)

    def weights(self):
        return self.learner.features[1:, 0], self.learner.bias[0], self.learner.transitions[:, 0]

    def probabilities(self, intent_ids):
        priors = {
            it: math.exp(intent_score(self.strategy, self.frontend, self.sentence, it)) for it in intent_ids
        }
        masses = {
            (it, path): priors[it] * mass for it in intent_ids for path, mass in self.masses(it).items()
        }
        total = sum(masses.values())
        return {key: mass / total for key, mass in masses.items()}

    def masses(self, intent_id):
        """The potential of each well-formed tag sequence of the first sentence."""
        features, bias, transitions = (weights.astype(float) for weights in self.weights())
        starts, tags = self.frontend.labels.states
        state = {int(tags[number]): number for number in range(starts[intent_id], starts[intent_id + 1])}
        active, emissions = np.empty(PER_TOKEN, np.int32), []
        for at in range(len(self.sentence) - 1):
            emissions.append(
                features[active[: token_features(self.frontend.index, self.sentence, at, active)]].sum(0)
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
        return {path: math.exp(score) for path, score in scores.items()}

    def system(self):
        learner = self.learner
        weights = ChainWeights.from_dense(learner.rows[:-1], learner.features[:, 0], *self.weights()[1:], 0.0)
        return self.kind(self.frontend, weights, self.strategy.trained())


@pytest.fixture(params=[*((Crf, name) for name in STRATEGIES), (Logpos, "two-pass-a")], ids=str)
def tiny(request):
    return Tiny(*request.param)


def tags_of(reading, labels):
    tags = [0] * 4
    for name, words, _ in reading.spans:
        for word in words:
            tags[word - 1] = 2 * labels.concepts.index(name) + 1 + (word > words[0])
    return tuple(tags)


def test_the_lattice_holds_every_reading_with_its_probability(tiny):
    lattice = tiny.system().lattice(WordLattice.from_text(CORPUS[0].text), PLAIN, 60.0)
    intents = {mark.name: mass for mark, mass in lattice.intent_posteriors().items()}
    expected = {}
    for intent_ids in [[0, 1]] if tiny.name.startswith("one") else [[0], [1]]:
        total = sum(intents[tiny.frontend.labels.intents[intent_id]] for intent_id in intent_ids)
        for (intent_id, path), share in tiny.probabilities(intent_ids).items():
            expected[tiny.frontend.labels.intents[intent_id], path] = total * share
    # Out of scope is too unlikely here to have a posterior, but may have a path.
    readings = [reading for reading in lattice.readings() if reading.intent.name in intents]
    found = {(r.intent.name, tags_of(r, tiny.frontend.labels)): math.exp(-r.cost) for r in readings}
    assert len(found) == len(readings)
    assert found == pytest.approx(expected, rel=1e-4)
    assert list(found)[:10] == sorted(expected, key=expected.get, reverse=True)[:10]
    spans = Counter()
    for reading in readings:
        spans.update(dict.fromkeys(reading.spans, math.exp(-reading.cost)))
    assert lattice.span_posteriors() == pytest.approx(dict(spans), abs=1e-5)


def test_a_step_follows_the_numeric_gradient(tiny):
    # Damping this large turns AdaGrad into plain descent.
    params = Hyperparameters(rate=2.0, damping=1e8, dropout=0.0, word_dropout=0.0, margin=0.0, negligible=0.0)
    params, gold = params._replace(is_local=tiny.kind is Logpos), (0, tuple(tiny.examples.tags[:4]))
    rest = tiny.frontend.index, tiny.frontend.labels.states, TrainingSet.of(tiny.examples, 0), np.array([0])
    check_gradient(
        [*tiny.weights(), tiny.strategy.weights[:, 0]],
        lambda: -math.log(tiny.probabilities([0] if tiny.name == "two-pass-a" else [0, 1])[gold]),
        lambda: learn(tiny.learner, tiny.strategy, params, *rest),
        rate=2e-4,
    )
