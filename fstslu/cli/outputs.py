"""Checking the files that a command will write."""

import os

from fstslu.errors import InputError


def check_output(output: str, kind: str, option: str, sources: list[str]) -> None:
    """Fail now, rather than when the work is done. `kind` and `option` are for messages."""
    if output in ("", "-"):
        raise InputError("", f"{option} needs the name of a file")
    if os.path.isdir(output) or output.endswith(os.sep):
        raise InputError(output, f"cannot write the {kind}: this is the name of a folder")
    if os.path.exists(output):
        if any(os.path.exists(source) and os.path.samefile(source, output) for source in sources):
            raise InputError(output, f"the {kind} would overwrite this input")
        if not os.path.isfile(output):
            return  # A device or a pipe is written in place, so its folder does not matter.
    folder = os.path.dirname(os.path.realpath(output))
    if not os.path.isdir(folder):
        raise InputError(output, f"cannot write the {kind}: its folder does not exist")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(output, f"cannot write the {kind}: its folder is not writable")
