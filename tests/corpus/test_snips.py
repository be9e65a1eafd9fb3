import json

import pytest

from fstslu import FstsluError, FstsluWarning
from fstslu.corpus import read_corpus
from fstslu.corpus.marked import write_marked


def test_yaml_with_slots_that_lack_entity_or_words(samples):
    lines = read_corpus(samples / "snips.yaml")
    assert list(map(write_marked, lines)) == [
        "make [two](cups) cups of [tea](drink) for [this weekend](when)",
        "I want [coffee](drink) at [breakfast](when)",
        "[two](cups) [tea](drink) please",
        "stop the machine",
        "no",
    ]
    types = {"cups": ["snips/number"], "drink": ["beverage"], "when": ["snips/datetime"]}
    assert lines[0].definitions.types == types


def test_json_on_many_lines_or_one(samples, write):
    lines = read_corpus(samples / "snips.json")
    assert [(it.place[-2:], it.intent, write_marked(it)) for it in lines[::2]] == [
        (":5", "commander", "sers [deux](tasses) tasses de [café](choix)"),
        (":9", "arrêter", "arrête tout 😀"),
    ]
    assert read_corpus(write("a.json", json.loads((samples / "snips.json").read_bytes()))) == lines


def test_entity_settings(write):
    entity = (
        "type: entity",
        "name: a",
        "use_synonyms: false",
        "automatically_extensible: no",
        "values: [[x, y]]",
    )
    with pytest.warns(FstsluWarning, match=r"a\.yaml:4: automatically_extensible is not used"):
        (line,) = read_corpus(write("a.yaml", *entity, "---", "name: i", "utterances: ['[a]']"))
    assert (line.definitions.lists, line.definitions.synonyms) == ({"a": ["x", "y"]}, {})


@pytest.mark.parametrize(
    ("utterance", "message"),
    [("to [a](x", "a slot is"), ("to [](x)", "a slot is"), ("to [a]", "has no words")],
)
def test_bad_slots(write, utterance, message):
    with pytest.raises(FstsluError, match=rf"a\.yaml:3.*{message}"):
        read_corpus(write("a.yaml", "name: i", "utterances:", f"- {utterance}"))
