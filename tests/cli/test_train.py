import os
from pathlib import Path

import pytest

import fstslu


def utterance(intent, before, room):
    concept = {"name": "room", "start": len(before), "end": len(before) + len(room)}
    return {"text": before + room, "intent": intent, "concepts": [concept]}


@pytest.fixture
def corpora(write):
    rooms = ["kitchen", "hall", "attic", "garage", "cellar"]
    return [
        write(f"{intent}.jsonl", *(utterance(intent, f"{intent} the ", room) for room in rooms))
        for intent in ("light", "heat")
    ]


def test_several_corpora_make_one_model(run, corpora):
    result = run("train", *corpora, "-o", "home.fstslu", "--dev", corpora[0], "--seed", "3")
    assert (result.status, result.output) == (0, "")
    assert result.messages.splitlines()[-1].startswith("Trained on 10 utterances in ")
    parses = fstslu.load("home.fstslu").parse_batch(["heat the hall", "light the attic"])
    assert [(parse.intent, parse.concepts[0].text) for parse in parses] == [
        ("heat", "hall"),
        ("light", "attic"),
    ]


def test_a_terminal_gets_a_progress_bar(run_in_terminal, corpora):
    result = run_in_terminal("train", *corpora, "-o", "home.fstslu")
    assert result.status == 0
    assert "━" in result.output


@pytest.mark.parametrize(
    ("output", "cause"), [("nowhere/m.fstslu", "its folder does not exist"), (".", "the name of a folder")]
)
def test_the_output_is_checked_before_anything_is_read(run, output, cause):
    assert run("train", "missing.jsonl", "-o", output).error.endswith(cause)


def test_a_corpus_is_never_overwritten(run, corpora):
    before = Path(corpora[0]).read_bytes()
    assert run("train", *corpora, "-o", f"./{corpora[0]}").error.endswith("would overwrite this input")
    assert Path(corpora[0]).read_bytes() == before


def test_a_bad_line_is_named_and_leaves_no_file(run, write):
    corpus = write("bad.jsonl", {"text": "fine"}, '{"text": ')
    assert run("train", corpus, "-o", "m.fstslu").error.startswith("bad.jsonl:2: broken JSON")
    assert os.listdir() == ["bad.jsonl"]


def test_an_unknown_system_is_named(run, corpora):
    assert "crff" in run("train", *corpora, "-o", "m.fstslu", "--system", "crff").error


def test_the_threshold_is_saved_and_can_be_overridden(run, corpora):
    run("train", *corpora, "-o", "home.fstslu", "--threshold", "1")
    assert fstslu.load("home.fstslu").parse("heat the hall").out_of_scope
    assert '"heat"' in run("parse", "-m", "home.fstslu", "--threshold", "0", "heat the hall").output
    assert "Intent 100.0%" in run("eval", "-m", "home.fstslu", "--threshold", "0", corpora[0]).output
    assert run("parse", "--threshold", "2", "heat the hall").status == 2
