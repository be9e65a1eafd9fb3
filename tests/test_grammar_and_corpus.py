from datetime import datetime

import pytest
from support import line, marks_of, shortest_path, values_of

import fstslu

NOW = datetime(2027, 1, 2, 9)
DRINKS = [
    line(f"{start} [{drink}](drink) {end}".strip(), "order")
    for start in ("I want", "bring me", "could I have some")
    for drink in ("coffee", "orange juice", "milk")
    for end in ("", "please", "right now")
] + [line(text, "pay") for text in ("the bill please", "I want to pay", "bring me the bill right now")]


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    path = tmp_path_factory.mktemp("cafe") / "cafe.gram"
    path.write_text(
        """list <drink> = coffee | milk | "thé vert"{=green_tea};
        public <order> = one <drink>{drink};
        public <complain> = I want milk | this is cold;""",
        encoding="utf-8",
    )
    return fstslu.train(DRINKS, grammars=[path])


def test_a_listed_value_is_found_though_no_example_has_it(cafe):
    assert values_of(cafe.parse("could I have some thé vert right now")) == {"drink": "green_tea"}


def test_an_exact_match_is_parsed_as_the_grammar_says(cafe):
    assert [cafe.parse(text).intent for text in ("I want milk", "I want coffee")] == ["complain", "order"]
    assert [parse.intent for parse in cafe.nbest("I want milk", 2)] == ["complain", "order"]


@pytest.mark.parametrize("text", ["I want milk", "bring me milk", "one thé vert"])
def test_the_parse_is_the_shortest_path(cafe, text):
    marks = shortest_path(cafe.lattice(text).fst)[1]
    assert [mark for mark in marks if mark.startswith(("intent", "open"))] == marks_of(cafe.parse(text))


def test_lists_change_without_retraining(cafe, tmp_path):
    cafe.save(tmp_path / "cafe")
    for model in (fstslu.load(tmp_path / "cafe"), fstslu.train(DRINKS)):
        changed = model.with_lists({"drink": [{"text": "Earl Grey", "value": "tea.1"}]})
        assert values_of(changed.parse("bring me earl grey")) == {"drink": "tea.1"}
        assert values_of(model.parse("bring me earl grey")) != {"drink": "tea.1"}


@pytest.mark.parametrize(
    ("taught", "asked"), [(("twenty five", "ten", "six"), "25"), (("25", "10", "6"), "twenty five")]
)
def test_words_and_digits_teach_each_other(taught, asked):
    corpus = [line(f"{verb} it to [{number}](level)") for number in taught for verb in ("set", "turn")]
    assert values_of(fstslu.train(corpus).parse(f"set it to {asked}")) == {"level": 25}


def test_a_title_that_looks_like_a_number_keeps_its_text():
    corpus = [line(f"play [{title}](song)") for title in ("seven", "let it be", "yellow", "blue moon")]
    assert values_of(fstslu.train(corpus).parse("play seven")) == {"song": "seven"}


def test_a_language_without_built_in_grammars():
    corpus = [line(f"ein Tisch für [{count}](guests)") for count in ("zwei", "vier", "zwölf")]
    assert values_of(fstslu.train(corpus, language="de").parse("ein Tisch für 7")) == {"guests": 7}


@pytest.mark.parametrize("start", ["a double room", "hello, could you find us a double room somewhere"])
def test_the_built_in_model_gives_a_date_and_a_number(start):
    parse = fstslu.load().parse(f"{start} in Lyon for two nights from the seventh of April", now=NOW)
    assert values_of(parse) == {"room_type": "double", "city": "Lyon", "nights": 2, "check_in": "2027-04-07"}


def test_a_reading_that_grammar_and_corpus_share_is_listed_once():
    first, *others = fstslu.load().nbest("a cheap double room in Lyon", 3)
    assert (first.intent, values_of(first)) not in [(it.intent, values_of(it)) for it in others]
