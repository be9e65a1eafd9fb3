import json
from pathlib import Path

import pytest

CTM = ["u1 1 0.0 0.4 weather 0.9", "u1 1 0.4 0.1 in", "u1 1 0.6 0.5 Paris 0.8", "u2 1 0.0 0.5 cancel"]
SAID = {"id": "u1", "text": "weather Paris", "concepts": [{"name": "city", "start": 8, "end": 13}]}


@pytest.fixture
def heard(write):
    return write("heard.ctm", *CTM)


def test_parse_gives_ids_and_times(run, model, heard):
    first, second = run("parse", "-m", model, "-i", heard).rows
    assert (first["id"], second["id"]) == ("u1", "u2")
    assert [(it["text"], it["start_time"], it["end_time"]) for it in first["concepts"]] == [
        ("Paris", 0.6, 1.1)
    ]


def test_eval_joins_a_folder_by_id(run, model, heard, write):
    run("lattice", "convert", heard, "--id", "u1", "-o", "all/", "--to", "slf")
    assert run("eval", "-m", model, write("said.jsonl", SAID), "--asr", "all", "--json").rows[0]["cer"] == 0


def test_word_lattices(run, heard, write):
    def row(*arguments):
        (only,) = run("lattice", *arguments, heard, "--id", "u1").rows
        return only

    assert row("info") == {"id": "u1", "states": 5, "arcs": 6, "paths": 4, "words": 3, "seconds": 1.1}
    assert row("best")["words"][2] == {"word": "Paris", "start_time": 0.6, "end_time": 1.1, "confidence": 0.8}
    assert [it["text"] for it in row("nbest", "-n", "2")["nbest"]] == ["weather in Paris", "weather in"]
    assert [it["word"] for it in row("posteriors", "--min", "0.85")["words"]] == ["weather", "in"]
    assert row("sausage")["sausage"][0] == [["weather", 0.9], ["", 0.1]]
    assert row("oracle", "-r", write("said.jsonl", SAID))["errors"] == 1
    assert row("oracle", "--text", "In paris.")["text"] == "in Paris"
    pruned = row("prune", "--beam", "1", "-o", "-", "--to", "jsonl")
    assert pruned["nbest"] == [{"text": "weather in Paris", "score": 0.0}]


def test_concept_lattices(run, model, write):
    def row(*arguments):
        (only,) = run("lattice", *arguments, "-m", model, "weather in Paris").rows
        return only

    assert row("info", "--stage", "system")["concepts"] >= 1
    assert row("best")["intent"] == row("posteriors")["intents"][0]["intent"] == "get_weather"
    assert [name for (name, _), *_ in row("sausage")["sausage"] if name] == ["city"]
    assert row("oracle", "-r", write("said.jsonl", SAID | {"id": None}))["errors"] == 0
    run("lattice", "prune", "-m", model, "weather in Paris", "--beam", "0", "-o", "best.fst.txt")
    assert "open:city" in Path("best.fst.txt").read_text()
    assert (
        "cannot hold a concept lattice" in run("lattice", "convert", "-m", model, "hi", "-o", "a.slf").error
    )


def test_words_stay_text_in_a_terminal(run_in_terminal, write):
    line = json.dumps({"id": "[red]\x1b[2J", "nbest": [{"text": "[bold]a</script>"}]})
    lines = run_in_terminal("lattice", "best", write("a.jsonl", line)).lines
    assert lines[:2] == ["[red]\\x1b[2J", "text [bold]a</script>"]


def test_mistakes(run, heard):
    assert run("lattice", "info", "my file.slf").error.startswith("my file.slf: cannot read")
    assert "did you mean 'u1'" in run("lattice", "info", heard, "--id", "u11").error
    assert "overwrite this input" in run("lattice", "convert", heard, "-o", heard).error
    assert "give --to" in run("lattice", "convert", heard, "-o", "out.xyz").error


def test_a_line_keeps_its_settings(run, write):
    settings = {"now": "2027-01-02T09:00", "lists": {"city": ["Zork"]}, "context": {"area": "hall"}}
    nbest = [{"text": "a room in Zork tomorrow", "score": 0}, {"text": "a broom", "score": -9}]
    line = {"id": "u1", **settings, "speaker": 7, "nbest": nbest}
    Path("all").mkdir()
    for source in write("all/heard.jsonl", line), "all":
        assert run("lattice", "prune", source, "-o", "-", "--to", "jsonl").rows == [
            line | {"nbest": nbest[:1]}
        ]
    assert run("lattice", "nbest", "all").rows[0].items() > settings.items()
    assert 'slf cannot hold a line\'s "now"' in run("lattice", "convert", "all", "-o", "a.slf").messages
    run(
        "train",
        "--grammar",
        write("a.gram", "list <city>; public <a> = a room in <city>{city} <date>{day};"),
        "-o",
        "m",
    )
    (parse,) = run("parse", "-m", "m", "-i", "all").rows
    assert [it["value"] for it in parse["concepts"]] == ["Zork", "2027-01-03"]
