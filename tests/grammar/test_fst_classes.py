import pickle

import pynini
import pytest

import fstslu

GRAMMAR = "public <track> = track <code> {code} now;"


def in_words():
    table = pynini.SymbolTable()
    for word in ("<eps>", "red", "fox", "RF"):
        table.add_symbol(word)
    fst = pynini.cross(*(pynini.accep(text, token_type=table) for text in ("red fox", "RF")))
    return fst.set_input_symbols(table).set_output_symbols(table)


@pytest.mark.parametrize(
    ("fst", "said", "value"),
    [
        (pynini.cross("red fox", "RF"), "Red Fox", "RF"),
        (pynini.cross("thé", "T"), "thé", "T"),
        (pynini.accep("thé", token_type="utf8"), "thé", "thé"),
        (pynini.accep("灯", token_type="utf8"), "灯", "灯"),
        (in_words(), "red fox", "RF"),
        ("AB-" + pynini.union(*"0123456789").plus, "AB-204", "AB-204"),
        (pynini.accep("fox", arc_type="log"), "fox", "fox"),
        (pynini.cross("fox", pynini.accep("a", weight=2) | pynini.accep("b", weight=1)), "fox", "b"),
        (pynini.cross("fox", "f") + pynini.cross("", pynini.accep("x", weight=1)).star, "fox", "f"),
    ],
    ids=range(9),
)
def test_the_best_output_is_the_value(model_of, meaning, fst, said, value):
    model = model_of(GRAMMAR, classes={"code": fst})
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert meaning(copy, f"track {said} now") == ("track", {"code": value})
        assert meaning(copy, "track red now") is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.ini", "[track]\ntrack $code{code}"),
        ("g.yaml", "intents: {track: {data: [sentences: ['track {code}']]}}"),
    ],
)
def test_every_notation_can_name_a_class(model_of, meaning, name, text):
    model = model_of(text, name, classes={"code": pynini.cross("red fox", "RF")})
    assert meaning(model, "track red fox") == ("track", {"code": "RF"})


def test_a_class_in_a_lattice(model_of, meaning):
    words = fstslu.from_nbest([{"text": "track red box now"}, {"text": "track red fox now"}])
    assert meaning(model_of(GRAMMAR, classes={"code": in_words()}), words) == ("track", {"code": "RF"})


def test_an_empty_fst_matches_nothing(model_of, meaning):
    model = model_of(GRAMMAR, classes={"code": pynini.Fst()})
    assert meaning(pickle.loads(pickle.dumps(model)), "track fox now") is None


def test_a_class_must_be_an_fst(error_of):
    assert error_of(GRAMMAR, classes={"code": "fox"}) == "the class 'code' must be a pynini.Fst, not a str"
