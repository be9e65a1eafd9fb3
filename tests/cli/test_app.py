import os
import signal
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


def run_patched(patch, *arguments):
    """The command, after some lines of Python."""
    program = f"import os, signal, fstslu.cli, fstslu.cli.app\n{patch}\nfstslu.cli.main()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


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


ESCAPES = "a\x1b[2Jb\x9b2J"


@pytest.mark.parametrize(
    "command",
    [
        *(f"lattice convert heard.jsonl -o - --to {it}" for it in ("nbest", "slf", "mesh", "ctm", "jsonl")),
        "lattice convert heard.jsonl -o - --to fst",
        "lattice prune heard.jsonl -o /dev/stdout --to fst-text",
        "lattice draw heard.jsonl -o -",
        "convert said.jsonl /dev/stdout --to tsv",
    ],
)
def test_no_escape_code_reaches_a_terminal(run_in_terminal, write, command):
    write("heard.jsonl", {"id": ESCAPES, "nbest": [{"text": f"{ESCAPES} night"}]})
    write("said.jsonl", {"text": f"{ESCAPES} night"})
    result = run_in_terminal(*command.split())
    assert result.status == 0 and "night" in result.output
    assert not {"\x1b", "\x9b"} & set(result.output)


def test_a_pipe_gets_a_lattice_as_it_is(run, run_in_terminal, write):
    command = (
        "lattice",
        "convert",
        write("heard.jsonl", {"nbest": [{"text": ESCAPES}]}),
        "-o",
        "-",
        "--to",
        "nbest",
    )
    assert ESCAPES in run(*command).output
    assert "a\\x1b[2Jb\\x9b2J\r\n" in run_in_terminal(*command).output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("during", ["os.fsync", "fstslu.corpus.conversion.read_corpus"])
def test_a_signal_leaves_no_temporary_file(write, tmp_path, monkeypatch, during, number):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    patch = f"import fstslu.corpus.conversion; {during} = lambda *_: signal.raise_signal({number:d})"
    result = run_patched(patch, "convert", write("a.jsonl", {"text": "hello"}), "b.csv")
    assert (result.returncode, result.stderr) == (128 + number, "")
    assert os.listdir() == ["a.jsonl"]


def test_sigterm_kills_at_once_where_there_is_nothing_to_remove():
    patch = """
from fstslu._io.files import temporary_folder
with temporary_folder(): pass
fstslu.cli.app.app = lambda **_: signal.raise_signal(signal.SIGTERM)"""
    assert run_patched(patch).returncode == -signal.SIGTERM


@pytest.mark.parametrize(
    ("failure", "status", "messages"),
    [
        ("bytearray(1 << 60)", 1, "error: out of memory\n"),
        ("import numpy; numpy.zeros(1 << 57)", 1, "error: out of memory: Unable to allocate 1.00 EiB"),
        (
            "raise ImportError('a.so: failed to map segment from shared object')",
            1,
            "error: out of memory: a.so",
        ),
        ("raise SystemError from KeyboardInterrupt()", 130, ""),
        ("raise SystemError from SystemExit(143)", 143, ""),
    ],
)
def test_lack_of_memory_and_signals_in_kernels_give_no_traceback(failure, status, messages):
    result = run_patched(f"def fail(**_): {failure}\nfstslu.cli.app.app = fail")
    assert result.returncode == status
    assert result.stderr.startswith(messages) and result.stderr.count("\n") == bool(messages)
