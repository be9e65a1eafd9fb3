from random import Random

import pytest

from fstslu import Concept, Parse
from fstslu.scoring import score
from fstslu.scoring.report import Bin, calibration


def test_the_error_weighs_each_gap_by_its_count():
    table = calibration([(1.0, True), (0.9, True), (0.95, False), (0.3, False), (None, True)])
    assert table.bins == (Bin(0.3, 0.4, 1, 0.3, 0), Bin(0.9, 1, 3, pytest.approx(0.95), 2 / 3))
    assert table.ece == pytest.approx((0.3 + 3 * (0.95 - 2 / 3)) / 4)


def test_honest_confidences_have_a_small_error_and_bold_ones_do_not():
    random = Random(0)
    outcomes = [(chance := random.random(), random.random() < chance) for _ in range(20_000)]
    assert calibration(outcomes).ece < 0.01
    assert calibration((chance**0.5, right) for chance, right in outcomes).ece == pytest.approx(1 / 6, 0.05)


@pytest.mark.parametrize("confidences", [[], [None], [0.5, 97], [-3.2]])
def test_no_table_without_probabilities(confidences):
    assert calibration((confidence, True) for confidence in confidences) is None


def test_a_concept_needs_its_value_and_a_missed_one_does_not_count():
    meant = Concept("a", "x", 0, 1, 1), Concept("b", "y", 2, 3, 2), Concept("c", "z", 4, 5)
    found = Concept("a", "x", 0, 1, 1, 0.95), Concept("b", "y", 2, 3, 7, 0.55)
    tables = score([Parse("x y z", "go", meant)], [Parse("x y z", None, found, 0.25, True)]).calibration
    assert [(it.confidence, it.accuracy) for it in tables["concepts"].bins] == [(0.55, 0), (0.95, 1)]
    assert tables["intents"].ece == 0.25


@pytest.mark.parametrize(("meant", "found"), [(None, "go"), ("go", None)])
def test_an_intent_needs_a_label_on_both_sides(meant, found):
    assert score([Parse("x", meant)], [Parse("x", found, (), 1.0)]).calibration["intents"] is None
