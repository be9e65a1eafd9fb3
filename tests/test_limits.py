"""Input just under a limit is parsed in sensible time, and input over it is refused."""

import random
from datetime import datetime

import pytest

import fstslu
from fstslu._io.yaml_tree import read_documents
from fstslu.corpus.formats.jsonl import decode_json_line
from fstslu.grammar.builtin.finder import value_finder
from fstslu.lattice.words import MAX_ARCS, MAX_CHARACTERS, MAX_WORDS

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


def nested(depth, opener, closer, inside="go"):
    return opener * depth + inside + closer * depth


@pytest.mark.parametrize("brackets", [("(", ")"), ("[", "]"), ("(go | stop ", ")"), ("[stop ", " now]")])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("g.gram", "public <top> = please {};"),
        ("g.gram", "public <top> = please <it>; list <it> = now {};"),
        ("g.ini", "[top]\nplease {}"),
        ("g.yaml", 'language: en\nintents: {{top: {{data: [{{sentences: ["please {}"]}}]}}}}'),
    ],
)
def test_brackets_may_be_40_deep(tmp_path, name, form, brackets):
    (path := tmp_path / name).write_text(form.format(nested(40, *brackets)))
    assert fstslu.train(grammars=[path]).intents == ["top"]
    path.write_text(form.format(nested(41, *brackets)))
    with pytest.raises(fstslu.FstsluError, match="more than 40 deep"):
        fstslu.train(grammars=[path])


@pytest.mark.parametrize("form", ["public <top> = <r1>;", "public <top> = <it>; list <it> = <r1>;"])
def test_rules_may_be_250_levels_deep(tmp_path, form):
    def chain(levels):
        rules = "".join(f"<r{at}> = <r{at + 1}>;" for at in range(1, levels))
        (path := tmp_path / "g.gram").write_text(f"{form} {rules} <r{levels}> = go;")
        return fstslu.train(grammars=[path])

    assert chain(250).parse("go").intent == "top"
    with pytest.raises(fstslu.FstsluError, match="more than 250 deep"):
        chain(251)


def test_a_json_line_may_be_100_levels_deep():
    assert decode_json_line(nested(100, '{"a":', "}", "1"), "")
    with pytest.raises(fstslu.FstsluError, match="more than 100 deep"):
        decode_json_line(nested(101, '{"a":', "}", "1"), "")


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_document_may_be_50_levels_deep(tmp_path, name):
    (path := tmp_path / name).write_text(nested(50, "[", "]", "1"))
    assert read_documents(path)
    path.write_text(nested(51, "[", "]", "1"))
    with pytest.raises(fstslu.FstsluError, match="more than 50 deep"):
        read_documents(path)
