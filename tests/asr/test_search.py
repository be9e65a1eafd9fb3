import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pynini
import pytest

import fstslu
from fstslu.asr.confusions import Confusions, evidence_of
from fstslu.asr.rescoring import Rescorer
from fstslu.features.vocabulary import BOUNDARY, Vocabulary
from fstslu.lattice import Graph
from fstslu.lm.word_lm import Language, advance, start_state, train_language

VOCABULARY = Vocabulary.of(["a b c"], {})
A, B, C = 2, 3, 4
NGRAMS = train_language(np.array([A, B, BOUNDARY, A, B, C, BOUNDARY, C, A, B, BOUNDARY]), 5)
LANGUAGE = Language.of(NGRAMS, 5)
RULES = Confusions(
    np.array([[A, -1, B, C, -1], [B, -1, -1, -1, -1], [B, C, A, -1, -1]], np.int32), np.float32([1, 2, 0.5])
)


def after(words):
    state, total = start_state(LANGUAGE), 0.0
    for word in words:
        state, cost = advance(LANGUAGE, state, word)
        total += cost
    return state, total


@pytest.mark.parametrize("history", [[], [A], [A, B], [C, C], [C, A, B], [9]])
def test_the_language_model_sums_to_one(history):
    state = after(history)[0]
    assert sum(math.exp(-advance(LANGUAGE, state, word)[1]) for word in range(5)) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_equals_composition_in_openfst(seed):
    chance = random.Random(seed)
    words = fstslu.from_sausage(
        [[[it, 0.2 + chance.random()] for it in chance.sample("abc", 2)] for _ in range(3)]
    )
    rescorer = replace(Rescorer(VOCABULARY, NGRAMS, RULES), scales=np.array([1, 0.3, -0.2, 1, 0]))
    ids = rescorer.ids(words)[words.graph.arcs[:, 2]]
    composed = Graph.from_fst(pynini.compose(words.graph.relabelled(ids, ids).to_fst(), RULES.fst(5)))
    expected = Counter()
    for cost, arcs in composed.paths():
        said = [word for word in composed.arcs[arcs, 3].tolist() if word]
        expected[*said,] += math.exp(-cost - 0.3 * after([*said, BOUNDARY])[1] + 0.2 * (len(said) + 1))
    strings = rescorer.search(words, 500)[0]
    found = {
        tuple(word for _, word in rows): math.exp(-it[-1])
        for rows, it in zip(strings.rows, strings.terms, strict=True)
    }
    assert found == pytest.approx(dict(expected), rel=1e-4)
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_only_recurring_confusions_are_learned():
    often, once = evidence_of([A, C], [(B, B, C)]), evidence_of([A, A], [(A, C)])
    assert Confusions.learn([often] * 5 + [once], 5).rules.tolist() == [[B, B, A, -1, -1]]
