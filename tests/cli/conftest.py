"""Running the real command in a new process, through pipes or on a terminal."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

FSTSLU = [sys.executable, "-m", "fstslu"]
TRAVEL = Path(__file__).parents[2] / "data" / "travel.train.jsonl"


@dataclass
class Result:
    status: int
    output: str
    messages: str

    def __post_init__(self):
        # Whichever test first needs a kernel gets this notice.
        self.messages = self.messages.replace("fstslu: compiling kernels; later runs reuse them\n", "")

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]

    @property
    def lines(self):
        """The output without colours, and with single spaces."""
        plain = re.sub(r"\x1b\[[0-9;]*m", "", self.output)
        return [" ".join(line.split()) for line in plain.splitlines()]

    @property
    def error(self):
        """The one line that a failed run must leave."""
        assert self.status == 1
        (line,) = self.messages.splitlines()
        assert line.startswith("error: ")
        return line.removeprefix("error: ")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The path of a travel model, whose kernels are compiled so that no later run announces it."""
    path = tmp_path_factory.mktemp("model") / "travel.fstslu"
    subprocess.run([*FSTSLU, "train", TRAVEL, "-o", path], check=True)
    for options in ([], ["--nbest", "2"]):
        subprocess.run([*FSTSLU, "parse", "-m", path, "a room", *options], check=True)
    return path


@pytest.fixture
def run():
    def run(*arguments, stdin=""):
        result = subprocess.run([*FSTSLU, *arguments], input=stdin, capture_output=True, encoding="utf-8")
        return Result(result.returncode, result.stdout, result.stderr)

    return run


@pytest.fixture
def start():
    def start(*arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([*FSTSLU, *arguments], **pipes, encoding="utf-8")

    return start


@pytest.fixture
def run_in_terminal():
    def run_in_terminal(*arguments):
        screen, terminal = pty.openpty()
        process = subprocess.Popen([*FSTSLU, *arguments], stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)
        output = b""
        with suppress(OSError):  # How Linux reports the end of a terminal's output.
            while chunk := os.read(screen, 65536):
                output += chunk
        os.close(screen)
        return Result(process.wait(), output.decode(), "")

    return run_in_terminal


@pytest.fixture
def write():
    """Write a file of lines, each a string or JSON data, and give its name."""

    def write(name, *lines):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write
