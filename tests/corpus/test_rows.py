from datetime import datetime

import pytest

from fstslu.corpus import Concept, Utterance, read_corpus, read_extras
from fstslu.errors import InputError


def city(start, end, **more):
    return {"name": "city", "start": start, "end": end, **more}


def test_concepts_get_their_text_and_order(write):
    concepts = [city("8", 12.0, value="NCE"), city(0, 4), city(2, 2)]
    path = write("a.jsonl", {"text": "Lyon to Nice", "intent": "go", "concepts": concepts, "speaker": 3})
    [utterance] = read_corpus(path)
    expected = Concept("city", "Lyon", 0, 4), Concept("city", "", 2, 2), Concept("city", "Nice", 8, 12, "NCE")
    assert utterance == Utterance("Lyon to Nice", "go", expected)
    assert utterance.place == f"{path}:1"


def test_null_intent_differs_from_none(write):
    path = write("a.jsonl", {"text": "a", "intent": None}, {"text": "b"}, {"text": "c", "intent": "null"})
    assert [(u.intent, u.out_of_scope) for u in read_corpus(path)] == [
        (None, True),
        (None, False),
        ("null", False),
    ]


def test_extras():
    extras = read_extras({"id": 0, "now": "2027-01-02T09:00", "lists": {"a": ["b", {"text": "c"}]}}, "")
    assert extras == {
        "id": 0,
        "now": datetime(2027, 1, 2, 9),
        "context": None,
        "lists": {"a": ["b", {"text": "c"}]},
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"concepts": [city(0, 4), city(3, 7)]}, "overlap"),
        ({"concepts": [city(0, 7), city(2, 2), city(5, 7)]}, "overlap"),
        ({"concepts": [city(8, 13)]}, "out of range: the text has 12 characters"),
        ({"concepts": [city(-1, 4)]}, "out of range"),
        ({"concepts": [city(4, 0)]}, "ends before it starts"),
        ({"concepts": [city(0, 3, text="Lyon")]}, "its span holds 'Lyo'"),
        ({"concepts": [city(0, 1.5)]}, '"end" must be a whole number'),
        ({"concepts": [{"start": 0, "end": 4}]}, '"name" is missing'),
        ({"concepts": ["city"]}, "must be an object"),
        ({"concepts": {}}, "must be a list"),
        ({"entities": []}, 'did you mean "concepts"'),
        ({"Intent": "go"}, 'did you mean "intent"'),
        ({"concepts": [city(0, 4, values="LYS")]}, 'did you mean "value"'),
        ({"text": None}, '"text" must be a string, not null'),
        ({"intent": ["a", "b"]}, '"intent" must be a name'),
        ({"id": True}, '"id" must be'),
        ({"now": "01/02/2027"}, '"now" must be a date and time'),
        ({"context": []}, '"context" must be an object'),
        ({"lists": {"area": "Kitchen"}}, 'list "area" must be a list'),
        ({"lists": {"area": [{"value": 1}]}}, 'an entry of list "area"'),
    ],
)
def test_bad_row(write, fields, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl:2: .*{cause}"):
        read_corpus(write("a.jsonl", {"text": "fine"}, {"text": "Lyon to Nice", **fields}))
