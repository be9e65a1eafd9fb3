"""The files that recognisers write, one module a format.

Here is what a file may not say about itself: its format, its scales and its utterance's id.
"""

import math
import os
import re
import struct
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from fstslu._io.files import FilePath, name_of, read_start
from fstslu.errors import FstsluError, InputError, suggestion
from fstslu.lattice.openfst import MAGIC

EXTENSIONS = {
    "slf": (".slf", ".lat", ".htk"),
    "kaldi": (".ark", ".ark.txt", ".lat.txt"),
    "mesh": (".mesh", ".sausage", ".cn"),
    "ctm": (".ctm",),
    "nbest": (".nbest", ".nbest.txt"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "fst": (".fst",),
    "fst-text": (".fst.txt", ".att"),
}
"""Each format's extensions. The first is the one that is written."""

_KALDI_JOB = re.compile(r"lat\.\d+(\.txt)?")
_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*+(?:#.*+)?\n)*+[ \t]*+"
_OPENINGS = {
    "fst": re.escape(struct.pack("<i", MAGIC)),
    "slf": _COMMENTS + rb"\w+=",
    "jsonl": _COMMENTS + rb"\{",
    "mesh": _COMMENTS + rb"(?:name\s.*\s+)?numaligns\s",
    "fst-text": _COMMENTS + rb"\d+[ \t]+\d+[ \t]+\S+",
    "kaldi": _COMMENTS + rb"\S.*\n\d+[ \t]+\d+[ \t]+\S+",
}
_BINARY_KALDI = re.compile(rb"\S+ (\x00B|" + _OPENINGS["fst"] + rb")")
_HEAD = 1 << 14

_EXTENSIONS = re.compile(r"(?<=.)(\.(ark|fst)\.txt|\.[a-z]\w*)?(\.gz)?$", re.IGNORECASE)


def check_format(name: str) -> str:
    """The name, if it is a format's."""
    if name not in EXTENSIONS:
        hint = suggestion(name, EXTENSIONS) or f"; the formats are {', '.join(EXTENSIONS)}"
        raise FstsluError(f"unknown lattice format {name!r}{hint}")
    return name


def format_by_name(path: FilePath) -> str | None:
    """The format that a file's name stands for. Any may end in `.gz`."""
    name = Path(path).name.lower().removesuffix(".gz")
    if _KALDI_JOB.fullmatch(name):
        return "kaldi"
    return next((kind for kind, extensions in EXTENSIONS.items() if name.endswith(extensions)), None)


def format_of(path: FilePath) -> str | None:
    """The format to read a file in. Where tools share an extension, or it is unknown, its start decides."""
    named = format_by_name(path)
    if named not in (None, "slf", "kaldi", "fst") or path == "-" or not os.path.isfile(path):
        return named
    head = read_start(path, _HEAD)
    if _BINARY_KALDI.match(head):
        cause = "this Kaldi archive is binary; make it text with: lattice-copy ark:IN ark,t:OUT"
        raise InputError(name_of(path), cause)
    found = next((kind for kind, opening in _OPENINGS.items() if re.match(opening, head)), named)
    # Without its key, a Kaldi lattice looks like OpenFst's text.
    return named if (named, found) == ("kaldi", "fst-text") else found


@dataclass(frozen=True)
class Options:
    """`format` overrides the file's name, and `words` is a symbol table.

    `acoustic_scale` weighs acoustic scores against the language model's.
    `frame_shift` is Kaldi's, in seconds.
    """

    format: str | None = None
    words: FilePath | None = None
    acoustic_scale: float | None = None
    frame_shift: float = 0.01

    def __post_init__(self) -> None:
        for name in "acoustic_scale", "frame_shift":
            if (value := getattr(self, name)) is None:
                continue
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise FstsluError(f"the {name.replace('_', ' ')} must be a number from 0 up, not {value!r}")
            # NumPy's narrow types would pass their precision on to the costs.
            object.__setattr__(self, name, float(value))

    def scale(self, default: float) -> float:
        """The acoustic scale, where a format has this default."""
        return default if self.acoustic_scale is None else self.acoustic_scale


def stem_of(path: FilePath) -> str | None:
    """The id of a lattice that does not name itself: its file's name without the extensions."""
    name = Path(path).name.encode(errors="replace").decode()
    return None if path == "-" else _EXTENSIONS.sub("", name, count=1)


def key_of(identifier: str | int | None) -> str:
    """An id as one field."""
    return "_".join(str(identifier).split()) or "_"
