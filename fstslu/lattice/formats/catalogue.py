"""The formats' names, and which one a file is in."""

import os
import re
import struct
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
