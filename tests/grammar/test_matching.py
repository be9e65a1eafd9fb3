import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import fstslu
from fstslu.grammar.sounds import SortedKeys

HOME = """
list <device> = reading lamp | ceiling fan | heater;
public <off> = turn off [the] <device> {device} | turn it off;
public <set> = set it to 1..100 {level};
public <lock> = lock the front door;
public <pause> = play the next track;
public <play> = play <ANY> {title};
"""
LAMP = ("off", {"device": "reading lamp"})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "home.gram"
    path.write_text(HOME)
    return fstslu.train(grammars=[path])


def test_punctuation_and_hesitations_cost_nothing(home, meaning):
    text = "Turn, uh, off the reading um lamp."
    assert meaning(home, text) == LAMP
    assert home.parse(text).confidence == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("well turn off the reading lamp", LAMP),
        ("turn off the the reading lamp", LAMP),
        ("turn off the reeding lamp", LAMP),
        ("turn of the reading lamp", LAMP),
        ("turn off the sealing fan", ("off", {"device": "ceiling fan"})),
        ("lock front door", ("lock", {})),
        ("set it too five", ("set", {"level": 5})),
    ],
)
def test_a_slip_is_forgiven_at_a_cost(home, meaning, text, expected):
    assert meaning(home, text) == expected
    assert 0.5 < home.parse(text).confidence < 0.99


@pytest.mark.parametrize(
    "text",
    [
        "don't turn it off",
        "never turn off the heater",
        "turn off the heater 2",
        "set it to five five",
        "set it to minus five",
        "set it to -5",
        "set it to 500",
        "turn on the heater",
        "unlock the front door",
        "uh",
        "",
    ],
)
def test_the_grammar_abstains(home, text):
    parse = home.parse(text)
    assert (parse.intent, parse.concepts, parse.out_of_scope) == (None, (), True)


def test_french_slips_and_negations(model_of, meaning):
    model = model_of("public <fermer> = ferme les volets du salon | ferme le portail;", language="fr")
    assert meaning(model, "euh bon fermez les volets du salon") == ("fermer", {})
    assert meaning(model, "ferme pas le portail") is None
    assert meaning(model, "ferme deux volets du salon") is None


def test_a_slip_between_two_entries_is_no_match(model_of, meaning):
    model = model_of("list <who> = marta | marla; public <call> = give a call to <who> {who};")
    assert meaning(model, "give a call to marka") is None


def test_a_template_beats_a_wildcard(home, meaning):
    assert meaning(home, "play the next track") == ("pause", {})
    assert meaning(home, "play the next trak") == ("pause", {})
    assert meaning(home, "play The Next Big Thing") == ("play", {"title": "The Next Big Thing"})


def test_the_grammar_picks_from_an_nbest_list(home, meaning):
    words = fstslu.from_nbest([{"text": "burn all the weeding ramp"}, {"text": "turn off the reading lamp"}])
    assert meaning(home, words) == LAMP


def test_a_sausage_keeps_its_probabilities(home):
    words = fstslu.from_sausage(
        [[["set", 1]], [["it", 1]], [["", 0.5], ["uh", 0.5]], [["to", 1]], [["five", 0.7], ["ten", 0.3]]]
    )
    found = [(it.concepts[0].value, it.concepts[0].confidence) for it in home.nbest(words, 2)]
    assert found == [(5, pytest.approx(0.7, abs=0.01)), (10, pytest.approx(0.3, abs=0.01))]


def test_other_hypotheses_cannot_drop_a_negation(home, meaning):
    words = fstslu.from_nbest([{"text": "don't turn it off"}, {"text": "turn it off"}])
    assert meaning(home, words) is None


def test_saved_pickled_and_shared_models_agree(home, tmp_path):
    model = home.with_lists({"device": [{"text": "Mia's lamp", "value": [1], "context": {"a": "b"}}]})
    texts = ["turn off mias lamp", "turn of mia's lamp", "set it to ten", "play it again", "turn off heater"]
    expected = model.parse_batch(texts)
    assert [parse.intent for parse in expected] == ["off", "off", "set", "play", None]
    model.save(tmp_path / "model")
    for copy in (fstslu.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(copy.parse, texts * 8)) == expected * 8


def is_one_edit(first, second):
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    swapped = first[1::-1] + first[2:]
    return first[1:] in (second, second[1:]) or second[1:] == first or swapped == second


def test_neighbours_hold_every_key_one_edit_away():
    draw = random.Random(0)
    words = ["".join(draw.choices("abé灯", k=draw.randint(1, 5))) for _ in range(300)]
    keys = set(words[:200])
    index = SortedKeys(keys)
    for word in words:
        assert index.neighbours(word) & keys - {word} == {it for it in keys - {word} if is_one_edit(word, it)}
