import math
from itertools import pairwise

import numpy as np
import pytest
from support import check_gradient, intent_score, line, spans_of

import fstslu
from fstslu.features.conjunctions import Buckets
from fstslu.features.templates import find_pairs
from fstslu.lattice import WordLattice
from fstslu.systems import STRATEGIES
from fstslu.systems.base import PLAIN
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet
from fstslu.systems.semicrf import Semicrf
from fstslu.systems.semicrf.features import extract, new_buffer, score_group, score_segment
from fstslu.systems.semicrf.trainer import Learner, learn
from fstslu.systems.semicrf.weights import ANY, CLOSING, LATER, OPENING
from fstslu.systems.strategies import Strategy

CORPUS = [
    line("go [new york](city) [now](time)", "go"),
    line("stay [now](place)", "stay"),
    line("[new york](city) please", "go"),
]
GOLD = (0, ((0, 0, 0), (1, 2, 1), (3, 3, 3)))
BITS, SLOTS = 6, 4


def segmentations(first, slots):
    if first == 4:
        yield ()
    for last in range(first, 4):
        for slot in [0] * (first == last) + slots:
            yield from (((first, last, slot), *rest) for rest in segmentations(last + 1, slots))


class Tiny:
    """Random weights, and the model's definition written out path by path."""

    def __init__(self, strategy):
        self.frontend, self.examples = Frontend.train(CORPUS, [PLAIN] * len(CORPUS), "en", False, 0)
        self.buckets = Buckets.after(self.frontend.index.token_feature_count, BITS)
        self.learner = Learner.blank(self.buckets.end, SLOTS, SLOTS * self.buckets.end)
        self.strategy, weights = Strategy.blank(strategy, self.frontend), self.learner.weights
        weights.starts[:] = SLOTS * np.arange(self.buckets.end)
        weights.ends[:], weights.slots[:] = weights.starts + SLOTS, np.arange(len(weights.slots)) % SLOTS
        self.arrays = [
            it[:, 0]
            for it in (
                weights.values,
                weights.shared_weights,
                self.learner.transitions,
                self.strategy.weights,
            )
        ]
        random = np.random.default_rng(0)
        for array in self.arrays:
            array[:] = random.normal(0, 0.06, array.shape)
        weights.steps[:] = np.exp(self.learner.transitions[:, 0])
        self.sentence = self.examples.tokens[:5]
        find_pairs(self.frontend.index, self.sentence)

    def probabilities(self, intent_ids, tags):
        weights, buffer = self.learner.weights, new_buffer(self.frontend.index, self.buckets, 5, SLOTS, 2)
        extract(buffer, weights, self.sentence, tags)
        masses = {}
        for intent_id in intent_ids:
            score_group(buffer, weights, self.sentence, intent_id)
            scores = {}
            for first, last in zip(*np.triu_indices(4), strict=True):
                score_segment(buffer, weights, self.sentence, first, last)
                tokens = buffer.scores[first : last + 1].astype(float)
                own = tokens[0, :, OPENING] + tokens[1:, :, LATER].sum(0) + tokens[:, :, ANY].sum(0)
                own += tokens[-1, :, CLOSING] + buffer.segment[:, CLOSING]
                scores[first, last] = [0, *(own[1:] + own[0])]
            prior, steps = (
                intent_score(self.strategy, self.frontend, self.sentence, intent_id),
                self.arrays[2].tolist(),
            )
            for path in segmentations(
                0, [concept + 1 for concept in self.frontend.labels.allowed[intent_id]]
            ):
                score = prior + sum(scores[first, last][slot] for first, last, slot in path)
                score += sum(steps[a][b] for a, b in pairwise([-1, *(it[2] for it in path), -1]))
                masses[intent_id, path] = math.exp(score)
        total = sum(masses.values())
        return {key: mass / total for key, mass in masses.items()}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_lattice_holds_every_segmentation_with_its_probability(strategy):
    tiny = Tiny(strategy)
    system = Semicrf(tiny.frontend, BITS, tiny.learner.trained(1.0, 0.0), tiny.strategy.trained())
    lattice, labels = system.lattice(WordLattice.from_text(CORPUS[0].text), PLAIN, 60.0), tiny.frontend.labels
    for intent_ids in [[0, 1]] if strategy.startswith("one") else [[0], [1]]:
        expected = {
            (
                labels.intents[intent_id],
                *((labels.concepts[slot - 1], a, b + 1) for a, b, slot in path if slot),
            ): share
            for (intent_id, path), share in tiny.probabilities(intent_ids, np.zeros(0, np.int32)).items()
        }
        found = {
            (
                it.intent.name,
                *((span.name, *at) for span, at in zip(it.spans, it.extents, strict=True)),
            ): math.exp(-it.cost)
            for it in lattice.readings()
            if it.intent.name in [labels.intents[intent_id] for intent_id in intent_ids]
        }
        total = sum(found.values())
        assert {key: mass / total for key, mass in found.items()} == pytest.approx(expected, rel=5e-3)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_step_follows_the_numeric_gradient(strategy):
    tiny = Tiny(strategy)
    # Damping this large turns AdaGrad into plain descent.
    params = Hyperparameters(rate=2.0, damping=1e8, dropout=0.0, word_dropout=0.0, margin=0.0, negligible=0.0)
    rest = tiny.buckets, tiny.frontend.labels.states, TrainingSet.of(tiny.examples, 0), np.array([0]), 0.0
    intent_ids = [0] if strategy == "two-pass-a" else [0, 1]
    check_gradient(
        tiny.arrays,
        lambda: -math.log(tiny.probabilities(intent_ids, tiny.examples.tags[:5])[GOLD]),
        lambda: learn(tiny.learner, tiny.strategy, params, tiny.frontend.index, *rest),
        rate=2e-4,
    )


def test_a_long_concept_is_one_arc_and_is_not_cut_off():
    words = ["we", "will", "be", "late", "for", "dinner", "so", "start", "without", "us"]
    corpus = [
        line(f"tell [{name}](who) that [{' '.join(words[n:])}](message)") for n, name in enumerate("abcdefgh")
    ]
    model, text = fstslu.train(corpus, system="semicrf"), "tell b that " + " ".join(words * 30)
    assert spans_of(model.parse(text)) == [("who", 5, 6), ("message", 12, len(text))]
    assert tuple(range(4, 304)) in model.lattice(text).phrases


def test_the_lexicon_leaves_a_training_sentence_out():
    from fstslu.features.lexicon import ENTRY, KIND, MEMBERS_A_TOKEN, find_members

    tiny, members = Tiny("two-pass-a"), np.empty((5 * MEMBERS_A_TOKEN, 5), np.int32)

    def entries(tags):
        rows = members[: find_members(*tiny.frontend.index[4:6], tiny.sentence, tags, members)]
        return {(tiny.frontend.labels.concepts[row[0]], *row[1:3]) for row in rows if row[KIND] == ENTRY}

    assert entries(tiny.examples.tags[:0]) == {("city", 1, 2), ("place", 3, 3), ("time", 3, 3)}
    assert entries(tiny.examples.tags[:5]) == {("city", 1, 2), ("place", 3, 3)}
