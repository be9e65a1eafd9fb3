"""Reading text files and writing files safely, with errors that name the file."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from fstslu.errors import InputError

FilePath = str | os.PathLike[str]

# Room for a line with large lists, yet a file without line breaks cannot fill the memory.
MAX_LINE_CHARACTERS = 16_000_000


def name_of(path: FilePath) -> str:
    """What messages call the file."""
    return "<stdin>" if path == "-" else os.fspath(path)


def read_lines(path: FilePath) -> Iterator[tuple[str, str]]:
    """Stream a UTF-8 file as (`file:line`, line without its ending). `-` is standard input."""
    for place, line in _lines_with_endings(path):
        yield place, line.removesuffix("\n")


def read_text(path: FilePath) -> str:
    """A whole UTF-8 file, with every line ending as a line feed. `-` is standard input."""
    return "".join(line for _, line in _lines_with_endings(path))


def read_bytes(path: FilePath) -> bytes:
    """A whole file, for formats that name their own encoding."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error


@contextmanager
def write_atomically(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary file that replaces `path` once the block ends without an error."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe is written to, never replaced; a folder fails here.
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        # Not tempfile, whose files ignore the umask.
        draft = target.with_name(f".fstslu-{os.urandom(8).hex()}.tmp")
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(os.fspath(path), f"cannot write the file: {error.strerror or error}") from error


def _lines_with_endings(path: FilePath) -> Iterator[tuple[str, str]]:
    name = name_of(path)
    try:
        with _open_text(path) as file:
            number = 0
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                place = f"{name}:{number}"
                if len(line) > MAX_LINE_CHARACTERS and not line.endswith("\n"):
                    raise InputError(place, f"the line is longer than {MAX_LINE_CHARACTERS:,} characters")
                if not line.isascii():
                    try:
                        line.encode()
                    except UnicodeEncodeError:
                        raise InputError(place, "not UTF-8 text; save the file as UTF-8") from None
                yield place, line
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: FilePath, error: OSError) -> InputError:
    return InputError(name_of(path), f"cannot read the file: {error.strerror or error}")


@contextmanager
def _open_text(path: FilePath) -> Iterator[TextIO]:
    # Bad bytes are escaped, and refused line by line: the decoder reads ahead, so its error has no line.
    if path != "-":
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
        return
    stream = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="surrogateescape")
    try:
        yield stream
    finally:
        if not stream.closed:
            stream.detach()  # Or collecting the wrapper would close standard input.
