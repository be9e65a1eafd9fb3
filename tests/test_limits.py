"""Input just under a limit is parsed in sensible time, and input over it is refused."""

import random
from datetime import datetime

import pytest

import fstslu
from fstslu.grammar.builtin.finder import value_finder
from fstslu.lattice.chains import MAX_ARCS
from fstslu.lattice.words import MAX_CHARACTERS, MAX_WORDS

OPENING = [[[word, 1.0]] for word in ("remind", "me", "to")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "remind.gram"
    path.write_text("#JSGF V1.0;\ngrammar remind;\npublic <remind> = remind me to <ANY>{task};\n")
    return fstslu.train(grammars=[path])


def test_a_text_may_reach_the_limit(model):
    text = "remind me to ".ljust(MAX_CHARACTERS, "中")
    assert model.parse(text).concepts[0].end == MAX_CHARACTERS
    with pytest.raises(fstslu.FstsluError, match="the limit is 10,000"):
        model.parse(text + "中")


def test_a_long_sausage_whose_every_word_may_be_missing(model):
    heard = fstslu.from_sausage(OPENING + [[[f"w{'a' * (at % 9)}", 0.6], ["", 0.4]] for at in range(600)])
    assert len(model.parse(heard).text.split()) > 590


@pytest.mark.parametrize("method", ["parse", "nbest", "lattice"])
def test_a_path_of_too_many_words_is_refused(model, method):
    heard = fstslu.from_sausage([[["go", 1.0]]] * (MAX_WORDS + 1))
    with pytest.raises(fstslu.FstsluError, match="a path of 10,001 words"):
        getattr(model, method)(heard)


def test_many_words_side_by_side_are_no_long_path(model):
    heard = fstslu.from_sausage([*OPENING, [["go", 1.0], *[["stay", 1e-6]] * MAX_WORDS]])
    assert model.parse(heard).text == "remind me to go"


def test_too_many_arcs_are_refused_before_they_are_read():
    with pytest.raises(fstslu.FstsluError, match="2,000,000 arcs"):
        fstslu.from_sausage([[None] * (MAX_ARCS + 1)])
    with pytest.raises(fstslu.FstsluError, match="2,000,000 arcs"):
        fstslu.from_nbest([None] * (MAX_ARCS + 1))


@pytest.mark.parametrize(("count", "longest"), [(30, 30), (300, 12)])
def test_only_a_very_long_row_of_digits_is_read_in_short_parts(count, longest):
    digits = random.Random(0).choices("0123456789", k=count)
    values = value_finder("en").values(digits, datetime(2027, 1, 2))
    assert max(it.last - it.first for it in values) == longest
    assert max(it.last for it in values) == count
