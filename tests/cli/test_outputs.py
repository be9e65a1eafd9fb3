"""No command replaces a file that it reads."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fstslu
from fstslu.cli.app import app

SLF = "UTTERANCE={}\nN=2 L=1\nI=0\nI=1\nJ=0 S=0 E=1 W=tea\n"
FILES = {
    "g/tea.gram": 'import <cups.size>;\nlist <kind> = "kinds.txt";\npublic <tea> = <size> <kind>{kind} tea;',
    "g/cups.gram": "grammar cups;\npublic <size> = big | small;",
    "g/kinds.txt": "green\nblack\n",
    "data/nlu.yml": "nlu:\n- intent: tea\n  examples: |\n    - green tea\n",
    "lats/u1.slf": SLF.format("u1"),
    "lats/u2.slf": SLF.format("u2"),
    "new.slf": SLF.format("u3") + "VERSION=1.0\n" + SLF.format("u2"),
    "a.att": "0 1 1\n1\n",
    "b.ark.syms": "tea 1\n",
    **{f"{name}.jsonl": '{"id": 1, "text": "tea", "intent": "tea"}\n' for name in "abc"},
    **{f"{name}.ctm": "r 1 0 1 tea\n" for name in "ab"},
}


def invoke(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    os.symlink("g/kinds.txt", "link.jsonl")
    os.link("g/kinds.txt", "kinds.html")
    shutil.make_archive("lats", "zip", "lats")


@pytest.mark.parametrize(
    "command",
    [
        "grammar sample g/tea.gram -o g/tea.gram",
        "grammar sample g/tea.gram -o g/cups.gram",
        "grammar sample g/tea.gram -o link.jsonl",
        "grammar export g -o g/tea.gram",
        "compare a.jsonl --folds 2 --jobs 2 --grammar g/tea.gram --html kinds.html",
        "combine a.jsonl b.jsonl -o a.jsonl",
        "combine a.jsonl b.jsonl --tune c.jsonl -o c.jsonl",
        "combine a.ctm b.ctm -o ./b.ctm",
        "convert data data/nlu.yml",
        "lattice prune lats/u1.slf -o lats/ --to slf",
        "lattice convert new.slf lats -o lats/ --to slf",
        "lattice convert new.slf lats/u2.slf --id u2 -o lats/ --to slf",
        "lattice convert lats --id u1 -o lats/u2.slf",
        "lattice convert lats.zip -o lats.zip --to slf",
        "lattice convert a.att --words b.ark.syms -o b.ark",
    ],
)
def test_an_input_is_never_replaced(command):
    before = contents()
    with pytest.raises(fstslu.FstsluError, match="would overwrite this input"):
        invoke(command)
    assert contents() == before


def test_redirected_standard_input_is_an_input():
    command = [sys.executable, "-m", "fstslu", "convert", "-", "a.jsonl"]
    with open("a.jsonl") as file:
        assert b"would overwrite" in subprocess.run(command, stdin=file, capture_output=True).stderr


def test_a_model_is_an_input_to_commands_but_not_to_programs():
    invoke("train --grammar g/tea.gram -o grammar.fst")
    with pytest.raises(fstslu.FstsluError, match="would overwrite this input"):
        invoke("export -m grammar.fst -o .")
    fstslu.load("grammar.fst").with_lists({"kind": ["mint"]}).save("grammar.fst")
    assert fstslu.load("grammar.fst").parse("big mint tea").concepts[0].value == "mint"


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("train -o a.jsonl b.jsonl", "model"),
        ("train --grammar g/tea.gram -o g/kinds.txt", "model"),
        ("train a.jsonl -o lats.zip", "model"),
        ("compare --folds 2 --html a.jsonl b.jsonl", "page"),
    ],
)
def test_a_model_or_a_page_replaces_nothing_else(command, kind):
    before = contents()
    with pytest.raises(fstslu.FstsluError, match=f"this file is not a {kind}"):
        invoke(command)
    assert contents() == before


def test_train_replaces_an_empty_file_and_a_model_even_if_damaged():
    (model := Path("model")).touch()
    for _ in range(2):
        invoke("train --grammar g/tea.gram -o model")
        assert fstslu.load(model).intents == ["tea"]
        model.write_bytes(model.read_bytes()[:200])
