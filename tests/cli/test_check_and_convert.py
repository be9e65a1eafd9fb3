import json
import os

import pytest
from typer.testing import CliRunner

from fstslu import FstsluError
from fstslu.cli.app import app


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def corpus(write):
    rows = (
        "to [Lyon](city),go",
        "To Lyon!,go",
        "hello,greet",
        "Hello,greet",
        "hello,bye",
        "to [Oslo](city),go",
    )
    return write("a.csv", "text,intent", *rows)


def test_check(corpus, write):
    test = write("b.csv", "text,intent", "to [Oslo](city),go", "at [six](time),go")
    report = json.loads(invoke("check", corpus, "--test", test, "--json").stdout)
    assert report.pop("utterances") == 6
    assert {kind: [it["places"] for it in found] for kind, found in report.items()} == {
        "conflicts": [["a.csv:2", "a.csv:3"], ["a.csv:4", "a.csv:6"]],
        "duplicates": [["a.csv:4", "a.csv:5"]],
        "rare_concepts": [["a.csv:2", "a.csv:7"]],
        "rare_intents": [["a.csv:2", "a.csv:7"], ["a.csv:4"], ["a.csv:6"]],
        "unused": [],
        "overlap": [["b.csv:2", "a.csv:7"]],
        "unseen": [["b.csv:3"]],
    }
    assert "a.csv:4: 'hello' occurs 2 times (see a.csv:5)\n" in invoke("check", corpus).stdout
    with pytest.raises(FstsluError, match="conflicting"):
        invoke("check", corpus, "--strict")


def test_another_context_is_no_conflict(write):
    rows = ({"text": "stop", "intent": name, "context": {"in": name}} for name in "ab")
    output = invoke("check", write("a.jsonl", *rows), "--rare", "0", "--strict").stdout
    assert output == "Utterances: 2; nothing to report\n"


def test_convert(corpus):
    assert invoke("convert", corpus, "seq/").output.splitlines() == ["Converted 6 utterances and wrote seq/"]
    assert sorted(os.listdir("seq")) == ["label", "seq.in", "seq.out"]
    for arguments in ([corpus, corpus], ["seq", "seq/"], ["seq/seq.out", "seq/"]):
        with pytest.raises(FstsluError, match="would overwrite"):
            invoke("convert", *arguments)
