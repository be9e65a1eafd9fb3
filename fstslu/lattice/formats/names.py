"""Utterance ids, from file names and for formats that allow no spaces in them."""

import re
from pathlib import Path

from fstslu._io.files import FilePath

_EXTENSIONS = re.compile(r"(?<=.)(\.(ark|fst)\.txt|\.[a-z]\w*)?(\.gz)?$", re.IGNORECASE)


def stem_of(path: FilePath) -> str | None:
    """The id of a lattice that does not name itself: its file's name without the extensions."""
    name = Path(path).name.encode(errors="replace").decode()
    return None if path == "-" else _EXTENSIONS.sub("", name, count=1)


def key_of(identifier: str | int | None) -> str:
    """An id as one field."""
    return "_".join(str(identifier).split()) or "_"
