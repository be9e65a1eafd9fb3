import subprocess
import sys
from pathlib import Path

import pytest


def row(identifier, name, **more):
    return {"id": identifier, "text": "two", "concepts": [{"name": name, "start": 0, "end": 3, **more}]}


def names(result):
    return [(it["id"], it["concepts"][0]["name"]) for it in result.rows]


@pytest.fixture
def files(write):
    write("ref.jsonl", row(1, "y"), row(2, "y"))
    return [
        write("a.jsonl", row(1, "x", confidence=0.1), row(2, "x", confidence=0.1)),
        write("b.jsonl", row("2", "y", confidence=0.1), row("1", "x", confidence=0.1)),
        write("c.jsonl", row(1, "y", confidence=0.9), row(2, "y", confidence=0.9)),
    ]


@pytest.fixture
def ctms(write):
    texts = {"a.ctm": "a broom for to", "b.ctm": "a broom for two", "c.ctm": "A room for two"}
    return [
        write(name, *(f"r 1 {at} 1 {w}" for at, w in enumerate(text.split()))) for name, text in texts.items()
    ]


def test_files_are_joined_by_id(run, files):
    assert names(run("combine", *files)) == [(1, "x"), (2, "y")]


@pytest.mark.parametrize("options", [["--weights", "1,1,3"], ["--method", "maxconf", "--alpha", "0.3"]])
def test_weights_and_confidences(run, files, options):
    assert names(run("combine", *files, *options)) == [(1, "y"), (2, "y")]


def test_tuned_weights_can_be_passed_back(run, files):
    tuned = run("combine", *files, "--tune", "ref.jsonl")
    assert names(tuned) == [(1, "y"), (2, "y")]
    run("combine", *files, *tuned.messages.split()[1:], "-o", "out.jsonl")
    assert Path("out.jsonl").read_text() == tuned.output


def test_the_oracle_ranks_the_systems(run, files):
    (report,) = run("combine", *files[:2], "--oracle", "ref.jsonl", "--json").rows
    found = [(it["file"], it["alone"]["rate"], it["oracle"]["rate"]) for it in report["systems"]]
    assert found == [("b.jsonl", 50, 50), ("a.jsonl", 100, 50)]


def test_ctm(run, ctms):
    assert run("combine", *ctms).lines[1::2] == ["r 1 1.000 1.000 broom", "r 1 3.000 1.000 two"]
    assert "r 1 1.000 1.000 room" in run("combine", *ctms, "--tune", "c.ctm").lines
    assert "a.ctm 50.0 25.0" in run("combine", *ctms[:2], "--oracle", "c.ctm").lines


def test_a_ctm_without_a_recording_heard_nothing_there(run, ctms):
    result = run("combine", "-", *ctms, stdin="r 1 0 1 a\ns 1 0 1 hm\n")
    assert "warning: a.ctm: no words for 's 1'" in result.messages
    assert "hm" not in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.jsonl", "at least two"),
        ("- -", "standard input"),
        ("a.jsonl a.ctm", "add --ctm"),
        ("a.jsonl short.jsonl", "short.jsonl as hypothesis: the ids do not match"),
        ("a.ctm other.ctm", "other.ctm: no recording"),
        ("a.jsonl b.jsonl --weights 1", "1 weights for 2"),
        ("a.jsonl b.jsonl --weights 1;2", "takes numbers"),
        ("a.jsonl b.jsonl --weights 1,2 --tune ref.jsonl", "only one of"),
        ("a.jsonl ref.jsonl --alpha 0.5", "ref.jsonl:1: --alpha below 1"),
    ],
)
def test_bad_input(run, write, files, ctms, arguments, message):
    write("short.jsonl", row(1, "x"))
    write("other.ctm", "s 1 0 1 a")
    assert message in run("combine", *arguments.split()).error


def test_no_kernel_is_loaded(files):
    command = [sys.executable, "-X", "importtime", "-m", "fstslu", "combine", *files, "--tune", "ref.jsonl"]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.split()[-1] for line in trace.splitlines()} & {"numba", "pynini", "sklearn"}
