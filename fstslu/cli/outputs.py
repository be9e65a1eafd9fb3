"""Checking the files that a command will write."""

import os
import re

from fstslu._io.files import check_not_input, note_input
from fstslu.errors import InputError

# A shell makes `-o *.jsonl` into `-o a.jsonl b.jsonl`, and then a.jsonl is no input. So these kinds replace
# only a file that starts like one of their own. A model is a zip whose first member is its manifest.
_OPENINGS = {"model": rb"(?s)PK\x03\x04.{26}fstslu\.json", "page": rb"(?i)\s*<(!doctype )?html"}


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
