"""The examples in the README and the docs do what they show.

Each page runs from top to bottom in a folder of its own that holds a copy of `data/`:

- a block with `title="name"` is written to that file;
- the `python` blocks run in one namespace, and one with `>>>` prompts runs as a doctest;
- in a `console` block each `$ fstslu ...` line runs in a shell, and must print the lines below it, if any.
  `...` matches anything, and spacing is ignored. It must succeed unless those lines show `error:`.
  The output may be shown as it is in a terminal or in a pipe.
"""

import doctest
import os
import pty
import re
import shutil
import subprocess
import sysconfig
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *```+)(?P<info>[^`\n]*)\n(?P<body>.*?)^\1 *$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<line>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
RUNS_FSTSLU = re.compile(r"(^|\| *)fstslu\b")
FIRST_USE_NOTICE = re.compile(r"^fstslu: .*; later runs reuse .*$", re.MULTILINE)
ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "100")
    # A dumb terminal gets no progress bar.
    monkeypatch.setenv("TERM", "dumb")
    run_page(page.read_text(encoding="utf-8"), page.name)


@pytest.mark.parametrize(
    ("block", "failure"),
    [
        ("```python\n1 / 0\n```", ZeroDivisionError),
        ("```python\n>>> 1 + 1\n3\n```", AssertionError),
        ("```console\n$ fstslu --version\nanother ... program\n```", AssertionError),
        ("```console\n$ fstslu --no-such-option\n```", AssertionError),
    ],
)
def test_a_wrong_example_fails(block, failure, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    with pytest.raises(failure):
        run_page(block, "wrong.md")


def run_page(markdown, name):
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(markdown):
        language, body = block["info"].strip().partition(" ")[0], textwrap.dedent(block["body"])
        lines_before = markdown.count("\n", 0, block.start("body"))
        if title := re.search(r'title="([^"]+)"', block["info"]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, encoding="utf-8")
        if language in ("python", "pycon"):
            run_python(body, namespace, name, lines_before)
        elif language == "console":
            for command in COMMAND.finditer(body):
                if RUNS_FSTSLU.search(command["line"]):
                    check_command(command["line"], command["shown"])


def run_python(source, namespace, name, lines_before):
    if not source.startswith(">>>"):
        exec(compile("\n" * lines_before + source, name, "exec"), namespace)
        return
    examples = doctest.DocTestParser().get_doctest(source, namespace, name, name, lines_before)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(examples, clear_globs=False).failed
    namespace.update(examples.globs)


def check_command(line, shown):
    outputs = []
    for run in (run_in_terminal, run_in_pipe):
        status, output = run(line)
        assert (status != 0) == ("error:" in shown), f"$ {line}\n{output}"
        if not shown.strip() or matches(shown, output):
            return
        outputs.append(output)
    raise AssertionError(f"$ {line}\nThe page shows:\n{shown}\nIn a terminal it prints:\n{outputs[0]}")


def matches(shown, output):
    shown, output = (FIRST_USE_NOTICE.sub("", text) for text in (shown, output))
    pattern = ".*".join(re.escape("".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(pattern, "".join(output.split())) is not None


def run_in_pipe(line):
    result = subprocess.run(
        line, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return result.returncode, result.stdout.decode()


def run_in_terminal(line):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(line, shell=True, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal)
    os.close(terminal)
    output = b""
    with suppress(OSError):  # How Linux reports the end of a terminal's output.
        while chunk := os.read(screen, 65536):
            output += chunk
    os.close(screen)
    return process.wait(), ESCAPE_SEQUENCE.sub("", output.decode())
