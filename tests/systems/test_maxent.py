import numpy as np
import pytest
from fstslu.systems.maxent.familiarity import word_roles
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC
from support import line

from fstslu.features.sentences import feature_lists, feature_sizes
from fstslu.features.templates import unpack
from fstslu.features.vocabulary import FIRST_WORD
from fstslu.fitting import settings_of
from fstslu.systems.basis import Basis
from fstslu.systems.maxent import MaxEnt, estimates, intent_posteriors
from fstslu.systems.maxent.calibration import cut_of, openness_of, sharpness_of


def basis_of(corpus):
    return Basis.train(corpus, settings_of(corpus, None), "en", False, 0)


def unpacked(basis, texts):
    return unpack(basis.encode(texts, settings_of(texts, None)[0]))


@pytest.fixture(scope="module")
def basis(travel_corpus):
    return basis_of(travel_corpus)[0]


def test_posteriors_sum_to_one_and_are_about_as_sure_as_they_are_right(basis, travel_test):
    texts = [it.text for it in travel_test] + ["", "in paris " * 500]
    posteriors = intent_posteriors(basis.maxent, basis.index, *unpacked(basis, texts))
    assert np.allclose(posteriors.sum(axis=1), 1)
    assert not posteriors[:, -1].any()
    accuracy = np.mean(
        posteriors[:-2].argmax(axis=1) == [basis.labels.intents.index(it.intent) for it in travel_test]
    )
    assert accuracy > 0.93
    assert abs(posteriors[:-2].max(axis=1).mean() - accuracy) < 0.08


def test_out_of_scope_is_the_last_intent_and_has_no_concepts():
    labels = basis_of([line("to [Lyon](city)", "go"), line("from [Nice](city)")])[0].labels
    assert (labels.intents, labels.allowed) == (["go", None], [[0], [], [0]])


def test_a_value_is_no_member_in_the_only_sentence_that_has_it():
    basis, examples = basis_of([line("to [Lyon](city)", "go"), line("stop", "stop")])
    arrays = basis.index, examples.tokens, examples.starts
    own, other = (set(feature_lists(*arrays, tags)[0]) for tags in (examples.tags, examples.tags[:0]))
    assert own < other
    assert max(other) < len(feature_sizes(basis.index))


def test_the_margins_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    dense, intents = random.normal(size=(60, 8)).astype(np.float32), np.arange(60) % 3
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    matrix, weights, signs = (
        csr_matrix(dense),
        np.zeros((9, 3), np.float32),
        2 * np.eye(3, dtype=np.float32) - 1,
    )
    order = np.tile(np.arange(60), 300)
    estimates._widen_margins((matrix.indptr, matrix.indices, matrix.data), intents, signs, order, weights)
    oracle = LinearSVC(C=0.5 / estimates._RIDGE, intercept_scaling=estimates._BIAS_RATE**0.5, tol=1e-8).fit(
        dense, intents
    )
    assert np.allclose(weights, np.vstack([oracle.coef_.T, oracle.intercept_]), atol=1e-3)


def test_intents_that_share_a_word_are_a_family():
    families = estimates.families_of(["alarm_set", "RemoveAlarm", "weather", ""])
    assert families.tolist() == [[1], [1], [0], [0]]


def test_the_sharpness_of_known_odds_is_recovered():
    random = np.random.default_rng(0)
    scores = 4 * random.normal(size=(20_000, 5))
    truth = (0.8 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert sharpness_of(scores, scores.argmax(axis=1) == truth) == pytest.approx(0.8, abs=0.05)


def test_the_cut_is_lower_with_more_errors_fewer_sentences_or_open_values():
    familiarities, all_right = np.linspace(1, 2, 4_000), np.ones(4_000, bool)
    usual = cut_of(familiarities, all_right, 0)
    assert (familiarities < usual).mean() < 0.012
    assert cut_of(familiarities, np.arange(4_000) % 5 > 0, 0) < usual
    assert cut_of(familiarities[::100], all_right[::100], 0) < usual
    assert cut_of(familiarities, all_right, 0.3) < usual


def test_openness_counts_sentences_with_a_new_word_in_a_value():
    texts = ["to [Lyon](city)", "from [Lyon](city)", "to [Le Mans](city)", "stop"]
    assert openness_of(basis_of([line(text, "go") for text in texts])[1]) == 0.25


def test_value_words_are_never_outside_a_value_in_the_chosen_sentences():
    texts = ["play [let it be](song)", "play it", "play [yesterday](song)"]
    basis, examples = basis_of([line(text, "play") for text in texts])
    value_words = word_roles(examples, basis.index, np.array([True, True, False]))[1]
    assert [basis.vocabulary.words[it - FIRST_WORD] for it in np.flatnonzero(value_words)] == ["let", "be"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sharpness", 0),
        ("cut", float("nan")),
        ("threshold", 2),
        ("openers", np.zeros(1, bool)),
        ("value_words", np.zeros(1, bool)),
    ],
)
def test_a_damaged_state_is_refused(basis, name, value):
    with pytest.raises(ValueError, match=r"out of range|wrong size"):
        MaxEnt.from_state({**basis.maxent.state(), name: value}, basis.index, len(basis.labels.intents))
