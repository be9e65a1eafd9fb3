from datetime import datetime

import pytest
from support import line, values_of

import fstslu
from fstslu import Concept, FstsluError, FstsluWarning, Parse


def test_a_corpus_without_intents():
    parse = fstslu.train([line("to [lyon](city)"), line("hello")]).parse("to lyon")
    assert "intent" not in parse.to_dict()
    assert values_of(parse) == {"city": "lyon"}


def test_a_corpus_with_one_intent():
    parse = fstslu.train([line("to [lyon](city)", "go")]).parse("to lyon")
    assert (parse.intent, values_of(parse)) == ("go", {"city": "lyon"})


def test_a_corpus_without_concepts():
    model = fstslu.train([line("hello there", "greet"), line("goodbye now", "leave")])
    assert [parse.intent for parse in model.parse_batch(["hello there", "goodbye now"])] == ["greet", "leave"]


def test_the_same_words_get_the_same_value_but_a_date_is_not_memorised():
    known = line("[Big Apple](city) on [payday](day)", "go", city="NYC", day="2020-01-31")
    parse = fstslu.train([known]).parse("big apple on payday", now=datetime(2027, 1, 2))
    assert values_of(parse) == {"city": "NYC", "day": "payday"}


def test_the_same_data_and_seed_give_the_same_file(travel_corpus, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        fstslu.train(travel_corpus, seed=seed).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_a_span_that_cuts_a_word_is_reported():
    with pytest.warns(FstsluWarning, match="'bed' at utterance 1"):
        fstslu.train([line("the [bed](thing)room")])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"corpus": []}, "nothing to train on"),
        ({"corpus": ["a text"]}, "list of utterances"),
        ({"corpus": [Parse("a", None, (Concept("x", "a", 0, 5),))]}, "utterance 1"),
        ({"corpus": [line("a")], "system": "hmm"}, "unknown system"),
        ({"corpus": [line("a")], "strategy": "three-pass"}, "unknown strategy"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(FstsluError, match=cause):
        fstslu.train(**arguments)
