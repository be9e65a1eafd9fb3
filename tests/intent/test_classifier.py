import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC
from support import line

from fstslu.features.sentences import feature_lists, feature_sizes
from fstslu.features.templates import unpack
from fstslu.intent import Classifier, estimates, intent_posteriors
from fstslu.intent.rejection import Rejector
from fstslu.intent.trainer import cut_of, inverse_temperature_of
from fstslu.systems.frontend import Frontend
from fstslu.training.fitting import settings_of


def frontend_of(corpus):
    return Frontend.train(corpus, settings_of(corpus, None), "en", False, 0)


def unpacked(frontend, texts):
    return unpack(frontend.encode(texts, settings_of(texts, None)[0]))


@pytest.fixture(scope="module")
def frontend(travel_corpus):
    return frontend_of(travel_corpus)[0]


def test_posteriors_sum_to_one_and_are_about_as_sure_as_they_are_right(frontend, travel_test):
    texts = [it.text for it in travel_test] + ["", "in paris " * 500]
    posteriors = intent_posteriors(frontend.classifier, frontend.index, *unpacked(frontend, texts))
    assert np.allclose(posteriors.sum(axis=1), 1)
    assert not posteriors[:, -1].any()
    accuracy = np.mean(
        posteriors[:-2].argmax(axis=1) == [frontend.labels.intents.index(it.intent) for it in travel_test]
    )
    assert accuracy > 0.93
    assert abs(posteriors[:-2].max(axis=1).mean() - accuracy) < 0.08


def test_out_of_scope_is_the_last_intent_and_has_no_concepts():
    labels = frontend_of([line("to [Lyon](city)", "go"), line("from [Nice](city)")])[0].labels
    assert (labels.intents, labels.allowed) == (["go", None], [[0], [], [0]])


def test_a_value_is_no_member_in_the_only_sentence_that_has_it():
    frontend, examples = frontend_of([line("to [Lyon](city)", "go"), line("stop", "stop")])
    arrays = frontend.index, examples.tokens, examples.starts
    own, other = (set(feature_lists(*arrays, tags)[0]) for tags in (examples.tags, examples.tags[:0]))
    assert own < other
    assert max(other) < len(feature_sizes(frontend.index))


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
    assert inverse_temperature_of(scores, scores.argmax(axis=1) == truth) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("count", [60, 500, 4_000])
def test_the_cut_costs_at_most_two_percent(count):
    scores = np.random.default_rng(0).normal(6, 2, 20_000)
    cut, spread = cut_of(scores[:count], 5)
    assert 0.002 < (scores < cut).mean() < 0.02
    assert spread == pytest.approx(2, abs=0.3)


def test_lines_that_all_score_alike_leave_room_below():
    assert cut_of(np.full(1_000, 8.0), 5)[0] < 5


def test_a_keyword_is_common_in_its_intent_and_rare_in_others():
    lines = [
        line("play [jazz](genre)", "play"),
        line("play the news", "play"),
        line("stop the music", "stop"),
    ]
    frontend = frontend_of(lines * 3)[0]
    weights = {
        word: frontend.rejector.keyword(frontend.vocabulary.id_of(word), 0)
        for word in frontend.vocabulary.words
    }
    expected = {"play": 1, "jazz": 0.3**0.5, "the": 0.5, "news": 0.5**0.5, "stop": 0, "music": 0}
    assert weights == pytest.approx(expected)


def test_a_damaged_classifier_is_refused(frontend):
    with pytest.raises(ValueError, match="out of range"):
        Classifier.from_state(
            {**frontend.classifier.state(), "inverse_temperature": 0},
            frontend.index,
            len(frontend.labels.intents),
        )


@pytest.mark.parametrize(
    ("name", "value"),
    [("cut", float("nan")), ("spread", 0), ("threshold", 2), ("keywords", np.zeros(1, np.float32))],
)
def test_a_damaged_rejector_is_refused(frontend, name, value):
    sizes = frontend.vocabulary.word_count, len(frontend.labels.intents) - 1
    with pytest.raises(ValueError, match=r"out of range|wrong size"):
        Rejector.from_state({**frontend.rejector.state(), name: value}, *sizes)
