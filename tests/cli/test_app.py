import subprocess
import sys
from importlib.metadata import version

import pytest


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "fstslu", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split()[-1].partition(".")[0] for line in trace.splitlines()}


def test_version(run):
    assert run("--version").output == f"fstslu {version('fstslu')}\n"


def test_help_lists_the_commands(run):
    assert {"train", "parse", "eval", "score"} <= set(" ".join(run("--help").lines).split())


@pytest.mark.parametrize("arguments", [["--help"], ["parse", "--help"], ["score", "a.jsonl", "a.jsonl"]])
def test_help_and_score_import_nothing_heavy(write, arguments):
    write("a.jsonl", {"text": "hello"})
    imported = imported_by(*arguments)
    assert "typer" in imported
    assert not imported & {"numba", "pynini", "sklearn"}


def test_parsing_into_a_pipe_imports_neither_rich_nor_the_trainer(model):
    assert not imported_by("parse", "-m", model, "a room") & {"rich", "sklearn"}


def test_a_warning_is_one_plain_line():
    program = (
        "import warnings, fstslu.cli.app, fstslu.errors;"
        "fstslu.cli.app.app = lambda **_: warnings.warn('a:3: odd\\nspan', fstslu.errors.FstsluWarning);"
        "fstslu.cli.main()"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stderr == "warning: a:3: odd\\nspan\n"


def test_a_message_spells_out_control_characters(run):
    assert run("score", "\x1b[2J\n.jsonl", "b.jsonl").error.startswith("\\x1b[2J\\n.jsonl: cannot read")
