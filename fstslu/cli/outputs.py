"""A command's output: messages and progress on standard error, JSON on standard output, and files."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fstslu._io.files import check_not_input, note_input
from fstslu._io.printing import UNPRINTABLE, printable
from fstslu.errors import FstsluWarning, InputError

_encode = json.JSONEncoder(ensure_ascii=False).encode

# A shell makes `-o *.jsonl` into `-o a.jsonl b.jsonl`, and then a.jsonl is no input. So these kinds replace
# only a file that starts like one of their own. A model is a zip whose first member is its manifest.
_OPENINGS = {"model": rb"(?s)PK\x03\x04.{26}fstslu\.json", "page": rb"(?i)\s*<(!doctype )?html"}


def say(message: str) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, category: type[Warning], *_source: object, **_named: object) -> None:
    """Stands in for `warnings.showwarning`, whose file and source line mean nothing to a user."""
    kind = "" if issubclass(category, FstsluWarning) else f"{category.__name__}: "
    say(f"warning: {kind}{message}")


def print_json_lines(rows: Iterable[dict[str, Any]]) -> None:
    """Write one line for each row, in UTF-8 whatever the locale, and flush."""
    print_bytes(encode_json_lines(rows))


def encode_json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    """What `print_json_lines` writes."""
    return "".join(_escape_unprintable(_encode(row)) + "\n" for row in rows).encode()


def print_bytes(lines: bytes) -> None:
    """Write encoded lines, and flush."""
    sys.stdout.buffer.write(lines)
    sys.stdout.buffer.flush()


def _escape_unprintable(line: str) -> str:
    """JSON lets through some characters that terminals obey or that readers take for line ends."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


@contextmanager
def progress_bar(*, wanted: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Give a `progress(step, done, total)` that draws only on a terminal. A total of 0 is unknown."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda step, done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
    task, current_step = bar.add_task("starting", total=None, count=""), ""

    def progress(step: str, done: int, total: int) -> None:
        nonlocal task, current_step
        count = f"{done:,}/{total:,}" if total else f"{done:,}"
        if step != current_step:
            # A new task, since Rich cannot take a total away or restart a finished clock.
            bar.remove_task(task)
            task, current_step = bar.add_task(step, total=total or None, count=count), step
        bar.update(task, completed=done, count=count)

    with bar:
        yield progress


def check_output(output: str, kind: str, option: str, sources: list[str]) -> None:
    """Fail now, rather than when the work is done. `sources` are inputs that are yet to be read."""
    if output in ("", "-"):
        raise InputError("", f"{option} needs the name of a file")
    if os.path.isdir(output) or output.endswith(os.sep):
        raise InputError(output, f"cannot write the {kind}: this is the name of a folder")
    for source in sources:
        note_input(source)
    check_not_input(output, kind)
    if os.path.isfile(output):
        _check_kind(output, kind)
    elif os.path.exists(output):
        return  # A device or a pipe is written in place, so its folder does not matter.
    folder = os.path.dirname(os.path.realpath(output))
    if not os.path.isdir(folder):
        raise InputError(output, f"cannot write the {kind}: its folder does not exist")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(output, f"cannot write the {kind}: its folder is not writable")


def _check_kind(output: str, kind: str) -> None:
    if kind not in _OPENINGS or (kind == "page" and output.lower().endswith((".html", ".htm"))):
        return
    # Not `read_start`, which would make the file an input.
    with open(output, "rb") as file:
        start = file.read(100)
    if start and not re.match(_OPENINGS[kind], start):
        raise InputError(output, f"this file is not a {kind}, so it is kept; remove it or name another")
