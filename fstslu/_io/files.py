"""Reading and writing files and archives safely, with errors that name the file and no leftovers."""

import gzip
import io
import os
import shutil
import signal
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, TextIO

from fstslu._io.printing import terminal_safe
from fstslu.errors import InputError

FilePath = str | os.PathLike[str]
Create = Callable[[FilePath], AbstractContextManager[BinaryIO]]

# Room for a line with large lists, yet a file without line breaks cannot fill the memory.
MAX_LINE_CHARACTERS = 16_000_000
# Real text unpacks to some ten times its size. Small files may do as they like.
MAX_EXPANSION = 500
_ALWAYS_UNPACKED = 1_000_000
_BLOCK = 1 << 21
_NOT_TEXT = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls"), "an Excel workbook; save the sheet as CSV UTF-8"),
    ".ods": "an OpenDocument spreadsheet; save the sheet as CSV in UTF-8",
    ".numbers": "a Numbers spreadsheet; export the sheet as CSV in UTF-8",
    **dict.fromkeys((".docx", ".doc"), "a Word document; save it as plain text in UTF-8"),
    ".parquet": "a Parquet table; export it as CSV or JSON Lines",
    ".zip": "a zip archive; unpack it first",
}
# The files that the command has read. A Python program may well save a model where it loaded it.
_inputs: set[tuple[int, int]] | None = None

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_open_blocks = 0

MAX_MEMBERS = 100_000
MAX_UNPACKED = 2_000_000_000


def name_of(path: FilePath) -> str:
    """What messages call the file."""
    return "<stdin>" if path == "-" else os.fspath(path)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within the block, no file that this process reads can be replaced, under any of its names."""
    global _inputs
    outer, _inputs = _inputs, set()
    try:
        yield
    finally:
        _inputs = outer


def note_input(path: FilePath) -> None:
    """Count a file as read. The readers in this module do so themselves. `-` is standard input."""
    if _inputs is not None and (identity := _identity(0 if path == "-" else path)):
        _inputs.add(identity)


def check_not_input(path: FilePath, kind: str = "output") -> None:
    """Refuse to write over a protected file. `kind` is for the message."""
    if _inputs and _identity(path) in _inputs:
        raise InputError(os.fspath(path), f"the {kind} would overwrite this input")


def _identity(file: FilePath | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := os.stat(file)).st_mode):
            return found.st_dev, found.st_ino
    return None


def read_lines(path: FilePath) -> Iterator[tuple[str, str]]:
    """Stream a UTF-8 file as (`file:line`, line without its ending). `-` is standard input."""
    for place, line in _lines_with_endings(path):
        yield place, _or_raise(line).removesuffix("\n")


def read_lines_or_errors(path: FilePath) -> Iterator[tuple[str, str | InputError]]:
    """`read_lines`, with an error in place of each line that is too long or is not UTF-8."""
    for place, line in _lines_with_endings(path):
        yield place, line.removesuffix("\n") if isinstance(line, str) else line


def read_text(path: FilePath) -> str:
    """A whole UTF-8 file, with every line ending as a line feed. `-` is standard input."""
    return "".join(_or_raise(line) for _, line in _lines_with_endings(path))


def read_bytes(path: FilePath) -> bytes:
    """A whole file, for formats that name their own encoding."""
    note_input(path)
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error


def read_blocks(path: FilePath) -> Iterator[str]:
    """Stream a text file in large blocks, for the caller to cut up and give to `check_utf8`."""
    try:
        with _open_text(path) as file:
            while block := file.read(_BLOCK):
                yield block
    except OSError as error:
        raise _unreadable(path, error) from error


def check_utf8(text: str, name: str, line: int) -> None:
    """Refuse a text that was read from other bytes than UTF-8. It starts at this line of this file."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        if kind := _NOT_TEXT.get(Path(name).suffix.lower()):
            raise InputError(name, f"this is {kind}") from None
        line += text.count("\n", 0, error.start)
        raise InputError(f"{name}:{line}", "not UTF-8 text; save the file as UTF-8") from None


def read_start(path: FilePath, size: int) -> bytes:
    """At most the first `size` bytes of a file."""
    try:
        with _open_binary(path) as file:
            return file.read(size)
    except OSError as error:
        raise _unreadable(path, error) from error


@contextmanager
def _open_binary(path: FilePath) -> Iterator[BinaryIO]:
    """A file to read, unpacked if it is gzipped and its name says so. `-` is standard input."""
    note_input(path)
    if path == "-":
        yield sys.stdin.buffer
        return
    with open(path, "rb") as file:
        is_packed = os.fspath(path).lower().endswith((".gz", ".tgz")) and file.peek(2)[:2] == b"\x1f\x8b"
        yield io.BufferedReader(_Unpacking(file, path)) if is_packed else file


def _check_expansion(path: FilePath, packed: int, unpacked: int) -> None:
    """Refuse a small file that would fill the memory or the disk."""
    if unpacked > max(_ALWAYS_UNPACKED, MAX_EXPANSION * packed):
        cause = (
            f"the file unpacks to more than {MAX_EXPANSION} times its size; if it is sound, unpack it first"
        )
        raise InputError(name_of(path), cause)


class _Unpacking(io.RawIOBase):
    def __init__(self, file: BinaryIO, path: FilePath) -> None:
        self._file, self._path, self._gzip = file, path, gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._gzip.readinto(memoryview(buffer)[:_BLOCK])
        except EOFError:
            raise InputError(name_of(self._path), "the gzipped file is truncated") from None
        except (zlib.error, gzip.BadGzipFile) as error:
            raise InputError(name_of(self._path), f"the gzipped file is damaged: {error}") from None
        _check_expansion(self._path, self._file.tell(), self._gzip.tell())
        return size


@contextmanager
def write_atomically(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary file that replaces `path` once the block ends without an error."""
    with write_together() as create, create(path) as file:
        yield file


@contextmanager
def write_together() -> Iterator[Create]:
    """Give a function like `write_atomically`, whose files replace nothing until this block has ended too."""
    drafts: list[tuple[FilePath, Path, Path]] = []

    @contextmanager
    def create(path: FilePath) -> Iterator[BinaryIO]:
        check_not_input(path)
        with _naming_failure(path):
            if os.path.exists(path) and not os.path.isfile(path):
                # A device or a pipe is written to, never replaced; a folder fails here.
                with open(path, "wb") as file:
                    yield terminal_safe(file)
                return
            target = Path(os.path.realpath(path))
            # Not tempfile, whose files ignore the umask.
            draft = target.with_name(f".fstslu-{os.urandom(8).hex()}.tmp")
            drafts.append((path, draft, target))
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())

    with _exit_on_signals():
        try:
            yield create
            # Again, since input is streamed while the output is written.
            for path, _, _ in drafts:
                check_not_input(path)
            for path, draft, target in drafts:
                with _naming_failure(path):
                    os.replace(draft, target)
        finally:
            for _, draft, _ in drafts:
                with suppress(OSError):
                    draft.unlink()


@contextmanager
def _naming_failure(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(os.fspath(path), f"cannot write the file: {error.strerror or error}") from error


def _or_raise(line: str | InputError) -> str:
    if isinstance(line, InputError):
        raise line
    return line


def _lines_with_endings(path: FilePath) -> Iterator[tuple[str, str | InputError]]:
    name = name_of(path)
    try:
        with _open_text(path) as file:
            number = 0
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                place = f"{name}:{number}"
                if len(line) > MAX_LINE_CHARACTERS and not line.endswith("\n"):
                    cause = f"the line is longer than {MAX_LINE_CHARACTERS:,} characters"
                    yield place, InputError(place, cause)
                    while line and not line.endswith("\n"):
                        line = file.readline(_BLOCK)
                    continue
                try:
                    if not line.isascii():
                        check_utf8(line, name, number)
                except InputError as error:
                    yield place, error
                else:
                    yield place, line
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: FilePath, error: OSError) -> InputError:
    return InputError(name_of(path), f"cannot read the file: {error.strerror or error}")


@contextmanager
def _open_text(path: FilePath) -> Iterator[TextIO]:
    # Bad bytes are escaped, and refused line by line: the decoder reads ahead, so its error has no line.
    with _open_binary(path) as file:
        stream = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape")
        try:
            yield stream
        finally:
            if not stream.closed:
                stream.detach()  # Or collecting the wrapper would close standard input.


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """In the block, a signal that would kill the process raises `SystemExit`, so that it can clean up.

    Only in the block, since Python's handlers wait for native code to return. A program's own handlers stay.
    """
    global _open_blocks
    _open_blocks += 1
    try:
        _replace_handlers(signal.SIG_DFL, _exit)
        yield
    finally:
        _open_blocks -= 1
        if not _open_blocks:
            _replace_handlers(_exit, signal.SIG_DFL)


@contextmanager
def temporary_folder() -> Iterator[str]:
    """A folder that lasts as long as the block."""
    import tempfile

    with _exit_on_signals(), tempfile.TemporaryDirectory(prefix="fstslu-") as folder:
        yield folder


def _replace_handlers(old: "signal._HANDLER", new: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if signal.getsignal(number) is old:
                signal.signal(number, new)


def _exit(number: int, _frame: object) -> None:
    # `timeout` sends its signal twice, and the second must not interrupt the cleaning up.
    if not isinstance(sys.exc_info()[1], SystemExit):
        sys.exit(128 + number)


def is_archive(path: FilePath) -> bool:
    """Whether the name is that of a zip or tar archive."""
    return os.fspath(path).lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))


@contextmanager
def unpacked(path: FilePath) -> Iterator[str]:
    """A folder with the archive's plain files, which lasts as long as the block."""
    import lzma
    import shutil
    import tarfile
    import zipfile
    import zlib

    damaged = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)
    with temporary_folder() as folder:
        total = 0
        try:
            for count, (name, size, member) in enumerate(_members(path), 1):
                total += size
                if count > MAX_MEMBERS or total > MAX_UNPACKED:
                    cause = f"the archive holds more than {MAX_MEMBERS:,} files or {MAX_UNPACKED:,} bytes"
                    raise InputError(name_of(path), f"{cause}; unpack it first")
                _check_expansion(path, os.path.getsize(path), total)
                # Whatever a member is called, it stays inside the folder.
                parts = [it for it in PurePosixPath(name.replace("\\", "/")).parts if it.strip("./")]
                if member is not None and parts:
                    target = Path(folder, *(part.replace(":", "_") for part in parts))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with open(target, "wb") as file:
                        shutil.copyfileobj(member, file)
        except (*damaged, OSError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(name_of(path), f"cannot unpack the archive: {reason}") from None
        yield folder


def _members(path: FilePath) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each entry's name and size, and its content if it is a plain file."""
    import tarfile
    import zipfile

    if os.fspath(path).lower().endswith(".zip"):
        note_input(path)
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                with archive.open(entry) as member:
                    yield entry.filename, entry.file_size, None if entry.filename.endswith("/") else member
        return
    with _open_binary(path) as file, tarfile.open(fileobj=file, mode="r|") as tar:
        for info in tar:
            yield info.name, info.size, tar.extractfile(info) if info.isfile() else None
