"""Zip and tar archives, unpacked into a temporary folder within a limit on their size."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from fstslu._io.files import FilePath, check_expansion, name_of, note_input, open_binary
from fstslu._io.temporary import temporary_folder
from fstslu.errors import InputError

MAX_MEMBERS = 100_000
MAX_UNPACKED = 2_000_000_000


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
                check_expansion(path, os.path.getsize(path), total)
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
    with open_binary(path) as file, tarfile.open(fileobj=file, mode="r|") as tar:
        for info in tar:
            yield info.name, info.size, tar.extractfile(info) if info.isfile() else None
