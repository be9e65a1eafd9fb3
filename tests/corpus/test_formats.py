from datetime import datetime

import pytest

from fstslu.corpus import Concept, Parse, Utterance, read_corpus, write_corpus
from fstslu.errors import InputError


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.JSONL", '{"text": "hi"}'), ("a.txt", '{"text": "hi"}'), ("a.CoNLL", "hi O"), ("train", "hi O")],
)
def test_format_by_extension_or_content(write, name, line):
    assert read_corpus(write(name, "", line)) == [Utterance("hi")]


def test_empty_corpus(write):
    with pytest.raises(InputError, match=r"a\.jsonl: the corpus has no utterances"):
        read_corpus(write("a.jsonl", ""))


def test_round_trip(tmp_path):
    price = Concept("price", "80 €", 4, 8, {"amount": 80, "currency": "EUR"}, 0.5)
    corpus = [
        Utterance("thé 80 €", "buy", (price,), 0.9, id=0, now=datetime(2027, 1, 2), context={"area": "bar"}),
        Utterance("uh", out_of_scope=True, lists={"area": ["bar"]}),
        Utterance(""),
    ]
    write_corpus(corpus, tmp_path / "a.jsonl")
    assert read_corpus(tmp_path / "a.jsonl") == corpus


@pytest.mark.parametrize(
    ("name", "concept", "message"),
    [
        ("a.conll", Concept("n", "a", 0, 1), "written as JSON Lines"),
        ("a.jsonl", Concept("n", "ab", 0, 2), "out of range"),
        ("a.jsonl", Concept("n", "a", 0, 1, float("nan")), "cannot be written as JSON"),
    ],
)
def test_what_could_not_be_read_back_is_not_written(tmp_path, name, concept, message):
    with pytest.raises(InputError, match=message):
        write_corpus([Parse("a", None, (concept,))], tmp_path / name)
    assert not list(tmp_path.iterdir())
