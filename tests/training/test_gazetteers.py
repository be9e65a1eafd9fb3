"""A corpus's lists, synonyms, regexes and types take effect in the model."""

import time
from datetime import datetime
from pathlib import Path

import pytest
from support import line, values_of

import fstslu
from fstslu.text.patterns import Patterns

SAMPLES = Path(__file__).parents[1] / "corpus" / "samples"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rasa, snips = (fstslu.read_corpus(SAMPLES / name) for name in ("nlu.yml", "snips.yaml"))
    path = tmp_path_factory.mktemp("defined") / "model.fstslu"
    fstslu.train([line("hello", "greet"), *rasa[:-1], *snips[:-1]]).save(path)
    return fstslu.load(path)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("fly from ouagadougou to piter", {"city:from": "Ouagadougou", "city:to": "Saint Petersburg"}),
        ("I leave from NYC today", {"city:from": "New York"}),
        ("a flight to Lima please", {"city:to": "Lima"}),
        ("where is qq-0042", {"code": "qq-0042"}),
        (
            "make five cups of short black for tomorrow",
            {"cups": 5, "drink": "espresso", "when": "2027-01-03"},
        ),
    ],
)
def test_values_that_no_example_has(model, text, values):
    now = datetime(2027, 1, 2, 9)
    assert values_of(model.parse(text, now=now)) == values
    assert (
        values_of(model.parse(fstslu.from_sausage([[(it, 1.0)] for it in text.split()]), now=now)) == values
    )


def test_lists_can_be_replaced(model):
    changed = model.with_lists({"drink": [{"text": "flat white", "value": "latte"}]})
    assert values_of(changed.parse("I want flat white")) == {"drink": "latte"}


def test_a_data_set_names_its_language():
    model = fstslu.train(fstslu.read_corpus(SAMPLES / "snips.json"))
    assert values_of(model.parse("sers trois tasses de sencha")) == {"tasses": 3, "choix": "thé vert"}


def rasa(folder, kind, name, entry, example="to [Lyon](city)"):
    blocks = f"- intent: go\n  examples: |\n    - {example}\n- {kind}: {name}\n  examples: |\n    - {entry}\n"
    (folder / "nlu.yml").write_text(f"nlu:\n{blocks}")
    return fstslu.read_corpus(folder / "nlu.yml")


def test_a_synonym_of_no_known_value_holds_for_any_concept(tmp_path):
    model = fstslu.train(rasa(tmp_path, "synonym", "New York", "nyc"))
    assert values_of(model.parse("to NYC")) == {"city": "New York"}
    assert model.internals()[1].grammar is None


def test_an_unused_list_is_reported(tmp_path):
    with pytest.warns(fstslu.FstsluWarning, match=r"nlu\.yml:5: the list 'town' is not used"):
        fstslu.train(rasa(tmp_path, "lookup", "town", "Oslo"))


def test_a_slow_regex_cannot_hang(tmp_path):
    slow, text = "(a|aa)+$", "a" * 80 + "!"
    model, started = fstslu.train(rasa(tmp_path, "regex", "city", slow)), time.process_time()
    with pytest.warns(fstslu.FstsluWarning, match="took too long"):
        model.parse(text)
    assert time.process_time() - started < 5
    with pytest.raises(fstslu.FstsluError, match=r"nlu\.yml:5: the regex .* takes too long"):
        fstslu.train(rasa(tmp_path, "regex", "city", slow, f"[{text}](city)"))


def test_a_match_cuts_no_token():
    assert list(Patterns({"zip": [r"\d{5}", ""]}).find("1234567 or 02134.")) == [("zip", 2, 3)]
