"""The travel corpus keeps its conventions, and the built-in model learns it."""

from pathlib import Path

import pytest

import fstslu
from fstslu.corpus import read_corpus
from fstslu.scoring import score
from fstslu.text import words_of

DATA = Path(__file__).parents[1] / "data"
TRAIN, TEST = (read_corpus(DATA / f"travel.{part}.jsonl") for part in ("train", "test"))
INTENTS = {"book_hotel", "cancel_booking", "find_restaurant", "book_table", "get_weather", None}
COUNTS = {"nights", "guests", "rooms", "stars"}
CHOICES = {
    "room_type": {"single", "double", "twin", "family", "suite"},
    "price_range": {"cheap", "moderate", "expensive"},
}
WITHOUT_VALUES = {"city", "check_in", "check_out", "date", "time", "amenity", "cuisine", "condition"}
DOCUMENTED = {
    "a double room in Lyon for two nights": [("room_type", "double"), ("city", "Lyon"), ("nights", "two")],
    "a room from the seventh of April": [("check_in", "seventh of April")],
    "a room for two": [("guests", "two")],
}


@pytest.mark.parametrize("part", [TRAIN, TEST], ids=["train", "test"])
def test_each_part_has_every_label(part):
    assert all(utterance.has_intent_label for utterance in part)
    assert {utterance.intent for utterance in part} == INTENTS
    names = {concept.name for utterance in part for concept in utterance.concepts}
    assert names == {*COUNTS, *CHOICES, *WITHOUT_VALUES, "max_price"}


def test_no_sentence_repeats_or_gives_away_a_documented_example():
    texts = [utterance.text for utterance in TRAIN + TEST] + list(DOCUMENTED)
    assert len({tuple(words_of(text)) for text in texts}) == len(texts)


def test_spans_and_values_follow_the_conventions():
    for utterance in TRAIN + TEST:
        assert not (utterance.out_of_scope and utterance.concepts), utterance.place
        for concept in utterance.concepts:
            assert words_of(concept.text)[0] not in {"the", "on", "at", "from", "until", "in"}, (
                utterance.place
            )
            if concept.name in COUNTS:
                assert type(concept.value) is int, utterance.place
            elif concept.name in CHOICES:
                assert concept.value in CHOICES[concept.name], utterance.place
            elif concept.name == "max_price":
                assert concept.value.keys() == {"amount", "currency"}, utterance.place
            else:
                assert concept.value is None, utterance.place


@pytest.mark.parametrize("text", DOCUMENTED)
def test_the_built_in_model_parses_the_documented_examples(text):
    parse = fstslu.load().parse(text)
    assert parse.intent == "book_hotel"
    assert [(concept.name, concept.text) for concept in parse.concepts] == DOCUMENTED[text]


def test_the_built_in_model_generalises_to_the_test_part():
    report = score(TEST, fstslu.load().parse_batch([utterance.text for utterance in TEST]))
    assert report.intent >= 85
    assert report.f1 >= 80
