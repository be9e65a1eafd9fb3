"""What a grammar promises still holds once a corpus is added."""

from pathlib import Path

import pytest
from support import line, values_of

import fstslu
from fstslu.scoring.scorer import same_name_and_value


def confidence_of(parse, name):
    return next(it.confidence for it in parse.concepts if it.name == name)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a margherita without mushroms", {"product": "margherita", "remove": "mushrooms"}),
        ("two large capuccinos", {"size": "large", "product": "cappuccino"}),
        ("we'd love a large esspresso to go", {"size": "large", "product": "espresso"}),
    ],
)
def test_slips_are_forgiven(cafe_model, text, values):
    parse = cafe_model.parse(text)
    assert (parse.intent, values.items() <= values_of(parse).items()) == ("order", True)


def test_a_new_value_of_an_open_list_is_no_slip():
    assert values_of(fstslu.load().parse("weather in Parma")) == {"city": "Parma"}


@pytest.mark.parametrize("text", ["i don't want a latte", "Uh, I dont want a latte, please"])
def test_a_reject_line_binds(cafe_model, text):
    assert cafe_model.parse(text).out_of_scope
    assert cafe_model.with_threshold(0).parse(text).out_of_scope


def test_a_reject_line_binds_against_the_corpus(tmp_path):
    (path := tmp_path / "doors.gram").write_text(
        "/** @reject open the safe */\npublic <open> = open the door;"
    )
    corpus = [line(f"open the {it}", "open") for it in ("safe", "window", "gate", "safe now")] * 3
    model = fstslu.train(corpus, grammars=[path])
    assert [it.intent for it in model.parse_batch(["open the safe", "open the gate"])] == [None, "open"]


def test_a_reject_line_binds_against_a_slip(tmp_path):
    (path := tmp_path / "doors.gram").write_text(
        "/** @reject open the doors */\npublic <open> = open the door;"
    )
    model = fstslu.train([line("open up", "open"), line("shut it", "close")], grammars=[path])
    assert [it.intent for it in model.parse_batch(["open the doors", "open the dor"])] == [None, "open"]


@pytest.mark.parametrize("corpus", [None, [line("shut it", "close"), line("open up", "open")]])
def test_train_reports_the_examples_that_fail(tmp_path, corpus):
    lines = [
        "/**",
        " * @example open the [door](thing)",
        " * @reject open the door",
        " * @example open the door",
        " */",
    ]
    (path := tmp_path / "doors.gram").write_text("\n".join([*lines, "public <open> = open the door;"]))
    with pytest.warns(fstslu.FstsluWarning) as caught:
        fstslu.train(corpus, grammars=[path])
    first, second = sorted(str(it.message) for it in caught)
    assert ("doors.gram:2" in first, "lacks [door](thing)" in first) == (True, True)
    assert ("doors.gram:3" in second, "should be rejected" in second) == (True, True)


@pytest.mark.parametrize(
    ("text", "count"), [("twenty five espressos", 25), ("i'd love thirty two lattes", 32), ("45 teas", 45)]
)
def test_a_number_stays_whole_and_is_in_doubt_outside_its_range(cafe_model, text, count):
    parse = cafe_model.parse(text)
    assert [it.value for it in parse.concepts if it.name == "count"] == [count]
    assert confidence_of(parse, "count") < 0.5


def test_a_number_stays_whole_without_a_grammar():
    corpus = [
        line(f"buy [{n}](count) {it}", "buy") for n in ("two", "five", "twenty") for it in ("eggs", "pens")
    ]
    assert [it.value for it in fstslu.train(corpus).parse("buy twenty five eggs").concepts] == [25]
    assert [it.value for it in fstslu.train(corpus).parse("buy minus two eggs").concepts] == [-2]


def test_a_value_outside_a_closed_list_is_in_doubt(cafe_model):
    listed, other = (
        cafe_model.parse(f"can we have a margherita with extra {it}") for it in ("cream", "kale")
    )
    assert confidence_of(listed, "add") > 0.8 > 0.5 > confidence_of(other, "add")


@pytest.mark.parametrize("text", ["give us three three cokes", "we'll take a coke no wait a latte"])
def test_a_stutter_or_a_correction_is_not_sure(cafe_model, text):
    parse = cafe_model.parse(text)
    assert (
        len(parse.concepts) == len({it.name for it in parse.concepts})
        or min(it.confidence for it in parse.concepts) < 0.5
    )


def test_few_answers_are_sure_and_wrong(cafe_model):
    wrong = []
    for meant in fstslu.read_corpus(Path(__file__).with_name("samples") / "cafe.test.jsonl"):
        parse = cafe_model.parse(meant.text, now=meant.now)
        is_right = (parse.intent, len(parse.concepts)) == (meant.intent, len(meant.concepts))
        is_right = is_right and all(map(same_name_and_value, meant.concepts, parse.concepts))
        if parse.intent and not is_right and min(it.confidence for it in (parse, *parse.concepts)) >= 0.8:
            wrong.append(parse)
    assert len(wrong) <= 3, wrong
