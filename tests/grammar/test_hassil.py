import json

import pytest
import yaml

import fstslu

HOUSE = r"""
language: en
intents:
  Switch:
    data:
      - sentences: ["<wake> [the] {name}"]
        excludes_context: {domain: blind}
      - sentences: ["<wake> [the] {area} bulb[s]"]
        slots: {domain: light, state: "on"}
      - sentences: ["<wake> the bulbs"]
        requires_context: {area: {slot: true}}
  Raise:
    data:
      - sentences: ["<wake> [the] {name}"]
        requires_context: {domain: [blind, gate]}
  Dim:
    data:
      - sentences: ["dim ({level}[ ]%;{shade:colour})", "dim for {1..9:hours}( |-)hour[s]"]
  Warm:
    data:
      - sentences: ["warm to {heat}", "cool by {drop:heat}"]
  Note:
    data:
      - sentences: ["note {text}", "note {text} for later"]
lists:
  level: {range: {from: 0, to: 100}}
  heat: {range: {from: 10, to: 30, fractions: halves}}
  drop: {range: {from: 1, to: 5, multiplier: -1}}
  shade:
    values: [red, {in: "(sky|navy) blue", out: 240}]
  text: {wildcard: true}
expansion_rules:
  wake: (wake|fire up)
skip_words: [if you can]
"""
LISTS = {
    "name": [{"text": "shutter", "context": {"domain": "blind"}}, "kettle", "attic bulb"],
    "area": ["attic", "porch"],
}


def one_template(template, more=""):
    return f"intents:\n  Say:\n    data:\n      - sentences: ['{template}']\n{more}"


@pytest.fixture(params=["yaml", "json"])
def house(model_of, request):
    text = HOUSE if request.param == "yaml" else json.dumps(yaml.safe_load(HOUSE), indent="\t")
    return model_of(text, f"g.{request.param}").with_lists(LISTS)


def test_templates(house, meaning):
    expected = {
        "fire up the kettle": ("Switch", {"name": "kettle"}),
        "wake porch bulbs if you can": ("Switch", {"area": "porch", "domain": "light", "state": "on"}),
        "dim 40% navy blue": ("Dim", {"level": 40, "colour": 240}),
        "dim red 40 %": ("Dim", {"level": 40, "colour": "red"}),
        "dim for 2-hours": ("Dim", {"hours": 2}),
        "warm to 20.5": ("Warm", {"heat": 20.5}),
        "warm to 20.3": None,
        "cool by two": ("Warm", {"heat": -2}),
    }
    assert {text: meaning(house, text) for text in expected} == expected


def test_context_comes_from_the_caller_and_from_entries(house, meaning):
    assert meaning(house, "wake the shutter") == ("Raise", {"name": "shutter"})
    assert meaning(house, "wake the kettle", context={"domain": "blind"}) == ("Raise", {"name": "kettle"})
    assert meaning(house, "wake the bulbs", context={"area": "loft"}) == ("Switch", {"area": "loft"})
    assert meaning(house, "wake the bulbs") is None


def test_a_listed_name_ranks_first_and_then_literal_text(house, meaning):
    assert meaning(house, "wake the attic bulb") == ("Switch", {"name": "attic bulb"})
    assert meaning(house, "note Buy Figs for later") == ("Note", {"text": "Buy Figs"})


def test_files_merge(write, meaning, tmp_path):
    write("a.yaml", one_template("pick {fruit}", "lists: {fruit: {values: [fig]}}"))
    write("b.yaml", "lists: {fruit: {values: [plum, 007, no]}}")
    model = fstslu.train(grammars=[tmp_path])
    for fruit in ("fig", "plum", "007", "no"):
        assert meaning(model, f"pick {fruit}") == ("Say", {"fruit": fruit})


def test_json_may_escape_any_character(model_of, meaning):
    document = yaml.safe_load(one_template("send {sign}"))
    document["lists"] = {"sign": {"values": [{"in": "smile", "out": "😀"}, {"in": "bit", "out": 1e-07}]}}
    model = model_of(json.dumps(document), "g.json")
    assert meaning(model, "send smile") == ("Say", {"sign": "😀"})
    assert meaning(model, "send bit") == ("Say", {"sign": 1e-07})


def test_an_undefined_list_waits_for_its_entries(model_of, meaning):
    with pytest.warns(fstslu.FstsluWarning, match="empty until with_lists"):
        model = model_of(one_template("call {contact}"), "g.yaml")
    assert meaning(model.with_lists({"contact": ["Ada"]}), "call ada") == ("Say", {"contact": "Ada"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            one_template("<wak>", "expansion_rules: {wake: a}"),
            "4:22: <wak> is not defined; did you mean <wake>?",
        ),
        (one_template("a {aera}"), "4:24: the list {aera} is not defined; did you mean {area}?"),
        (one_template("a").replace("sentences", "sentence"), "4:9: unknown key 'sentence'"),
        (one_template("a (b"), "4:24: this ( is never closed"),
        (one_template("{n}", "lists: {n: {range: {from: 1}}}"), "5:20: the range needs a number as 'to'"),
        (one_template("a", "intents: {}"), "5:1: the key 'intents' is already on line 1"),
        ("intents: [", "2:1: not valid YAML or JSON"),
        ("[" * 100, "1:51: nested more than 50 deep"),
    ],
    ids=range(8),
)
def test_errors_give_the_place_and_the_cause(error_of, text, message):
    assert error_of(text, "g.yaml").startswith(f"g.yaml:{message}")


def test_aliases_cannot_multiply_without_limit(error_of):
    text = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert "more than 5,000,000 values" in error_of(text, "g.yaml")
