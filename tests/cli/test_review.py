from pathlib import Path

import pytest

from fstslu import read_corpus

ROWS = [
    {"text": f"{verb} {city}", "intent": verb, "concepts": [{"name": "city", "start": 6, "end": 10}]}
    for verb in ("visit", "leave")
    for city in ("rome", "oslo", "nice", "lyon", "bern", "bonn")
]


def test_the_chosen_lines_are_a_corpus(run, model, write):
    asked = {"id": 7, "text": "a room in Lyon tomorrow", "now": "2027-01-02T09:00:00"}
    heard = {"nbest": [{"text": "rain in paris", "score": -1}, {"text": "train in pairs", "score": -2}]}
    pool = write("pool.jsonl", asked, asked, heard, {"text": "Visit Rome"})
    assert run("review", write("done.jsonl", *ROWS), "-m", model, "-i", pool, "-o", "todo.jsonl").status == 0
    lines = {it.id: it for it in read_corpus("todo.jsonl")}
    assert lines.keys() == {7, None}
    assert (lines[7].intent, lines[7].now.day) == ("book_hotel", 2)
    assert "value" not in Path("todo.jsonl").read_text()
    assert len(run("review", "-m", model, "-i", pool, "-n", "1").rows) == 1


def test_texts_are_shown_and_not_obeyed(run_in_terminal, model, write):
    result = run_in_terminal("review", "-m", model, "-i", write("pool.txt", "", "[/bold] room \x1b[2J"))
    assert "pool.txt:2" in result.output
    assert "\x1b[2J" not in result.output


def test_a_mislabelled_line_is_named_with_a_suggestion(run, write):
    corpus = write("train.jsonl", *ROWS, {**ROWS[0], "intent": "leave"})
    place, *labels = run("review", corpus, "--system", "crf", "-n", "1").lines
    assert place.startswith("train.jsonl:13 doubt ")
    assert labels == ["labelled leave: visit [city: rome]", "suggested visit: visit [city: rome]"]
    (row,) = run("review", corpus, "--system", "crf", "-n", "1", "--json").rows
    assert (row["place"], row["suggestion"]["intent"]) == ("train.jsonl:13", "visit")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "model"], "--model goes with -i"),
        (["-i", "pool.txt", "--folds", "3"], "--folds is for checking a corpus"),
        (["-i", "pool.txt", "-o", "train.jsonl"], "train.jsonl: the corpus would overwrite this input"),
        (["--folds", "20"], "the corpus has 12"),
    ],
)
def test_bad_arguments(run, write, options, message):
    assert message in run("review", write("train.jsonl", *ROWS), *options).error
