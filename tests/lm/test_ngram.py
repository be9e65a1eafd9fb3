"""The n-gram model, its acceptor and its ARPA text, against Kneser-Ney's formula on plain tuples."""

import math
import random
from collections import Counter
from functools import cache

import numpy as np
import pynini
import pytest

from fstslu.lm.ngram import AFTER_SENTENCE, BEFORE_SENTENCE, Ngrams

OUTSIDE, INSIDE = 2, 3
# A bracket must be closed, and `never` is in no training sentence.
SITUATIONS = {
    "<s>": (BEFORE_SENTENCE, OUTSIDE),
    "</s>": (OUTSIDE, AFTER_SENTENCE),
    **dict.fromkeys(["a", "b", "c", "never"], (OUTSIDE, OUTSIDE)),
    "(": (OUTSIDE, INSIDE),
    "x": (INSIDE, INSIDE),
    ")": (INSIDE, OUTSIDE),
}
NAMES = list(SITUATIONS)
DISCOUNT, PRIOR = 0.85, 0.5


def followers(token):
    return [it for it in NAMES if SITUATIONS[it][0] == SITUATIONS[token][1]]


def sentences(count, seed, without=None):
    choose = random.Random(seed).choice
    for _ in range(count):
        sentence = ["<s>"]
        while sentence[-1] != "</s>":
            sentence.append(choose([it for it in followers(sentence[-1]) if it != without]))
        yield tuple(sentence)


TRAINING, TRIALS = list(sentences(25, 0, without="never")), list(sentences(100, 1))


@cache
def counts(order):
    seen = Counter(
        sentence[at : at + length]
        for sentence in TRAINING
        for length in range(1, order + 1)
        for at in range(len(sentence) - length + 1)
    )
    variety = Counter(ngram[1:] for ngram in seen)
    return Counter({ngram: variety[ngram] or count for ngram, count in seen.items()})


def formula(order, before, token):
    """The probability of a token after the words of a sentence."""
    rivals = followers(before[-1])
    unigrams = {it: counts(order)[it,] + PRIOR for it in rivals}
    chance = unigrams[token] / sum(unigrams.values())
    for length in range(1, min(order - 1, len(before)) + 1):
        found = {it: counts(order)[(*before[-length:], it)] for it in rivals}
        if total := sum(found.values()):
            spared = DISCOUNT * np.count_nonzero(list(found.values()))
            chance = (max(found[token] - DISCOUNT, 0) + spared * chance) / total
    return chance


def cost_of(order, sentence):
    return -sum(math.log(formula(order, sentence[:at], sentence[at])) for at in range(1, len(sentence)))


@pytest.fixture(params=[1, 2, 3, 4])
def order(request):
    return request.param


@pytest.fixture
def ngrams(order):
    text = np.array([NAMES.index(token) for sentence in TRAINING for token in sentence])
    places = np.concatenate([np.arange(len(sentence)) for sentence in TRAINING])
    return Ngrams.train(text, places, *np.array(list(SITUATIONS.values())).T, order)


def step(fst, state, token):
    """The cost and the next state, backing off only where the token has no arc."""
    arcs = {arc.ilabel: (float(arc.weight), arc.nextstate) for arc in fst.arcs(state)}
    if (label := NAMES.index(token) + 1) in arcs or 0 not in arcs:
        return arcs.get(label, (math.inf, state))
    cost, state = step(fst, arcs[0][1], token)
    return arcs[0][0] + cost, state


def shortest_cost(fst, sentence):
    tokens = pynini.accep("".join(f"[{NAMES.index(token) + 1}]" for token in sentence))
    composed = tokens @ fst
    return float(pynini.shortestdistance(composed, reverse=True)[0]) if composed.num_states() else math.inf


def test_probabilities_sum_to_one_in_every_history(ngrams):
    fst = ngrams.fst()
    for state in set(fst.states()) - {AFTER_SENTENCE}:
        assert sum(math.exp(-step(fst, state, token)[0]) for token in NAMES) == pytest.approx(1, abs=1e-4)


def test_with_failure_arcs_the_acceptor_is_the_formula(ngrams, order):
    fst = ngrams.fst()
    for sentence in TRAINING + TRIALS:
        total, state = 0.0, fst.start()
        for token in sentence:
            cost, state = step(fst, state, token)
            total += cost
        assert state == AFTER_SENTENCE
        assert total == pytest.approx(cost_of(order, sentence), rel=1e-4)


def test_epsilon_arcs_can_only_make_a_sentence_cheaper(ngrams, order):
    fst = ngrams.fst()
    gaps = [cost_of(order, sentence) - shortest_cost(fst, sentence) for sentence in TRAINING + TRIALS]
    assert min(gaps) == pytest.approx(0, abs=1e-3)
    # Backing off early pays only by forgetting a history, and a bigram has none to forget.
    if order <= 2:
        assert max(gaps) < 1e-3


def test_the_weight_scales_every_cost(ngrams):
    whole, half = (shortest_cost(ngrams.fst(weight), TRIALS[0]) for weight in (1.0, 0.5))
    assert half == pytest.approx(whole / 2, rel=1e-4)


@pytest.mark.parametrize("sentence", ["<s> ( x </s>", "<s> x ) </s>", "a </s>", "<s> a"])
def test_a_token_out_of_its_situation_has_no_path(ngrams, sentence):
    assert shortest_cost(ngrams.fst(), sentence.split()) == math.inf


def test_arpa_agrees_with_the_formula(ngrams, order):
    lines = list(ngrams.arpa(NAMES, np.ones(len(NAMES), bool)))
    rows = [line.split("\t") for line in lines if "\t" in line]
    chances = {tuple(row[1].split()): float(row[0]) for row in rows}
    backoffs = {tuple(row[1].split()): float(row[2]) for row in rows if row[2:]}

    def logarithm(ngram):
        return chances[ngram] if ngram in chances else backoffs.get(ngram[:-1], 0) + logarithm(ngram[1:])

    sizes = [f"ngram {length}={count}" for length, count in Counter(map(len, chances)).items()]
    assert [*lines[: order + 1], lines[-1]] == ["\\data\\", *sizes, "\\end\\"]
    for sentence in TRAINING + TRIALS:
        total = sum(logarithm(sentence[: at + 1][-order:]) for at in range(1, len(sentence)))
        assert -total * math.log(10) == pytest.approx(cost_of(order, sentence), rel=1e-4)


def test_a_stored_model_that_backs_off_in_a_circle_is_refused(ngrams):
    assert Ngrams.from_state(ngrams.state(), len(NAMES)).fst() == ngrams.fst()
    circular = ngrams._replace(tails=np.arange(len(ngrams.tails), dtype=np.int32))
    with pytest.raises(ValueError, match="out of order"):
        Ngrams.from_state(circular.state(), len(NAMES))
