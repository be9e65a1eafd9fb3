import random
from dataclasses import replace

import pytest
from support import line, values_of

from fstslu import Concept, FstsluError, Parse
from fstslu.combine.parses import additive_oracle, rover_parses, tune_rover_weights
from fstslu.combine.rover import Voting
from fstslu.corpus import check_spans
from fstslu.scoring import score


def said(parse):
    return [(concept.name, concept.text) for concept in parse.concepts]


def random_parse(rng, words):
    marked, at = [], 0
    while at < len(words):
        piece = " ".join(words[at : (at := at + rng.randint(1, 2))])
        marked.append(f"[{piece}]({rng.choice('xy')})" if rng.random() < 0.6 else piece)
    return line(" ".join(marked), rng.choice("ij"))


def test_the_result_may_be_no_systems_own():
    voted = rover_parses(
        [
            line("to [Lyon](city) for [two](nights) [now](date)", "fly"),
            line("to [Lyon](city) for [two](guests) [now](time)", "book"),
            line("to [Lyon](name) for [two](guests) [now](date)", "book"),
        ]
    )
    assert (voted.intent, said(voted)) == ("book", [("city", "Lyon"), ("guests", "two"), ("date", "now")])
    assert [it.confidence for it in (voted, *voted.concepts)] == pytest.approx([2 / 3] * 4)


def test_values_vote_and_not_their_words():
    parses = [line("[the 7th](day)", day=17), line("the [7th](day)", day=7), line("[the 7th](day)", day=7.0)]
    assert values_of(rover_parses(parses)) == {"day": 7}


def test_a_concept_without_a_value_supports_one_with_its_words():
    parses = [line("[two](guests)"), line("[two](nights)"), line("[two](nights)", nights=2)]
    assert values_of(rover_parses(parses)) == {"nights": 2}


def test_out_of_scope_is_a_vote_and_no_label_is_none():
    rejected, unlabelled = Parse("hm", out_of_scope=True), Parse("hm")
    assert rover_parses([Parse("hm", "a"), rejected, rejected]).out_of_scope
    assert rover_parses([unlabelled, unlabelled, Parse("hm", "a")], [1, 1, 0]).intent == "a"
    assert not rover_parses([unlabelled, unlabelled]).has_intent_label


def test_weights_and_confidences_overrule_a_majority():
    lone = Parse("a", "i", (Concept("x", "a", 0, 1, None, 0.9),), 0.9)
    many = Parse("a", "j", (Concept("y", "a", 0, 1, None, 0.2),), 0.2)
    for options in ({"weights": [1, 1, 3]}, {"voting": Voting("maxconf", 0.2)}):
        voted = rover_parses([many, many, lone], **options)
        assert (voted.intent, said(voted)) == ("i", [("x", "a")])


def test_a_winner_is_written_into_a_text_that_lacks_it():
    voted = rover_parses(
        [
            line("[Paris](from) to [Nice](to) on [Sunday](day)."),
            line("[Paris](from) to [Lyon](to) [Monday](day)"),
            line("[Perth](from) to [Nice](to) on [Monday](day)"),
        ]
    )
    assert voted.text == "Paris to Nice on Monday."
    assert said(voted) == [("from", "Paris"), ("to", "Nice"), ("day", "Monday")]


@pytest.mark.parametrize("same_words", [True, False])
def test_spans_are_always_valid(same_words):
    rng = random.Random(0)
    for _ in range(500):
        texts = [rng.choices(["a", "b", "cc,", "l'd"], k=rng.randint(0, 7)) for _ in range(4)]
        parses = [random_parse(rng, texts[0] if same_words else text) for text in texts]
        voted = rover_parses(parses, [rng.random() for _ in parses])
        check_spans(voted, "")
        assert not same_words or voted.text == parses[0].text
        alone = rover_parses(parses, [0, 0, 1, 0])
        assert score([parses[2]], [alone]).cver == 0


@pytest.mark.parametrize("voting", [Voting(), Voting("avgconf", 0.5, 0.5)])
def test_tuning_finds_the_system_that_a_majority_outvotes(voting):
    rng = random.Random(0)
    references = [random_parse(rng, "abcdef") for _ in range(40)]
    wrong = [random_parse(rng, "abcdef") for _ in references]
    systems = [wrong, wrong, references]
    weights = tune_rover_weights(references, systems, voting)
    assert sum(weights) == pytest.approx(1)
    assert (
        score(references, [rover_parses(row, weights, voting) for row in zip(*systems, strict=True)]).cver
        == 0
    )


def test_tuning_keeps_weights_equal_without_a_reason():
    references = [line("[a](x)")]
    assert tune_rover_weights(references, [references] * 2) == [0.5, 0.5]
    assert tune_rover_weights(references, [references]) == [1]


def test_the_oracle_chooses_whole_hypotheses():
    right = line("[a](x) [b](y)")
    first, second = (replace(right, concepts=(concept,)) for concept in right.concepts)
    oracle = additive_oracle([right, right], [[first, first], [second, right], [right, first]])
    assert [counts.rate for counts in oracle] == [50, 25, 0]


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, float("nan")], [1, float("inf")]])
def test_bad_weights(weights):
    with pytest.raises(FstsluError, match="weights"):
        rover_parses([Parse("a"), Parse("a")], weights)


@pytest.mark.parametrize("function", [additive_oracle, tune_rover_weights])
def test_a_system_with_too_few_hypotheses(function):
    with pytest.raises(FstsluError, match="0 hypotheses of system 2"):
        function([Parse("a")], [[Parse("a")], []])
