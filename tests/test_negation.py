import pytest
from support import line, values_of

import fstslu

DEVICES = ["lamp", "fan", "heater", "radio"]


def home(wordings, devices=DEVICES):
    return [line(text.format(f"[{it}](device)"), intent) for intent, text in wordings for it in devices]


ENGLISH = home(
    [
        ("on", "turn on the {}"),
        ("on", "please start the {}"),
        ("on", "i want the {} running"),
        ("off", "turn off the {}"),
        ("off", "no stop the {}"),
        ("off", "i don't need the {} any more"),
    ]
)


@pytest.mark.parametrize(
    "text",
    [
        "don't cancel my booking",
        "Please do NOT cancel the reservation.",
        "dont cancel my booking",
        "don’t scrap my booking",
        "i don't want to cancel my booking",
        "i don't want my booking cancelled",
        "i didn't ask you to cancel my booking",
        "i'm not cancelling my reservation",
        "you must not cancel my booking",
        "let's not book a table",
        "no need to book a table",
        "i don't want a table for two",
        "never book that hotel in Rome",
        "there's no reason to cancel my booking",
        "it isn't necessary to cancel my booking",
        "you can't just cancel my booking",
        "i refuse to cancel my booking",
        "cancel my booking, no",
        "cancel my booking, no don't",
        "book a table for two, never mind",
    ],
)
def test_a_negated_command_is_out_of_scope(text):
    model = fstslu.load()
    assert model.parse(text).out_of_scope
    assert model.nbest(text, 3)[0].out_of_scope


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("i don't need the room any more", "cancel_booking"),
        ("we no longer want the table", "cancel_booking"),
        ("i can't come, cancel my booking", "cancel_booking"),
        ("no cancel my booking", "cancel_booking"),
        ("no, cancel my booking", "cancel_booking"),
        ("will it rain in Oslo or not", "get_weather"),
        ("why don't you book a table for two", "book_table"),
        ("don't forget to book a table for two", "book_table"),
        ("a room in Rome for no more than 90 euros", "book_hotel"),
        ("i don't have a car so find a restaurant in Rome", "find_restaurant"),
    ],
)
def test_a_negation_that_belongs_or_stands_aside_is_kept(text, intent):
    assert fstslu.load().parse(text).intent == intent


@pytest.mark.parametrize("system", ["default", "crf", "svm", "sfst", "crf,sfst"])
def test_every_system_on_text_and_recogniser_output(system):
    model = fstslu.train(ENGLISH, system=system)
    for text in ("don't turn on the fan", "do not turn off the lamp", "don't stop the radio"):
        assert model.parse(text).out_of_scope, text
        assert model.parse(fstslu.from_nbest([{"text": text}, {"text": text + " now"}])).out_of_scope, text
    assert [it.intent for it in model.parse_batch(["i do not need the fan", "turn on the fan"])] == [
        "off",
        "on",
    ]


@pytest.mark.parametrize(
    ("language", "taught", "negated"),
    [
        (
            "fr",
            "allume la {}",
            ["n'allume pas la radio", "allume pas la radio", "je ne veux pas allumer la radio"],
        ),
        ("de", "schalte das {} ein", ["schalte das radio nicht ein", "bitte nicht das radio einschalten"]),
        ("es", "enciende la {}", ["no enciendas la radio", "nunca enciendas la radio"]),
    ],
)
def test_other_languages(language, taught, negated):
    model = fstslu.train(home([("on", taught), ("stop", "stop {}")]), language=language)
    assert model.parse(taught.format("radio")).intent == "on"
    assert all(parse.out_of_scope for parse in model.parse_batch(negated))


def test_a_negation_in_a_title_is_part_of_it():
    titles = ["let it be", "yellow", "blue moon", "no surprises", "paint it black", "hey jude"]
    model = fstslu.train([line(f"play [{it}](song)", "play") for it in titles] + ENGLISH)
    assert values_of(model.parse("play never let me go")) == {"song": "never let me go"}
    assert model.parse("don't play yellow").out_of_scope


def test_a_wildcard_outside_concepts_takes_no_negation(tmp_path):
    (path := tmp_path / "tell.gram").write_text("public <tell> = [<ANY>] tell support <ANY>{text};")
    model = fstslu.train(grammars=[path])
    assert values_of(model.parse("go and tell support i can't pay")) == {"text": "i can't pay"}
    assert model.parse("don't tell support i crashed").out_of_scope


def test_a_negated_value_is_in_doubt():
    parse = fstslu.load().parse("any restaurant but not italian")
    assert (parse.intent, [it.confidence < 0.5 for it in parse.concepts]) == ("find_restaurant", [True])


def test_a_concept_that_training_shows_after_a_negation_is_sure(cafe_model):
    parse = cafe_model.parse("we'd love a latte no sugar")
    assert (parse.concepts[-1].name, parse.concepts[-1].confidence > 0.8) == ("remove", True)
