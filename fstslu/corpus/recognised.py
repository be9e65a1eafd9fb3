"""Recogniser output in a file of any format, a folder or an archive, and the labelled lines it belongs to."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from fstslu._io.files import FilePath, is_archive, name_of, note_input, unpacked
from fstslu.corpus.formats.jsonl import read_extras, read_json_lines
from fstslu.corpus.parse import Parse
from fstslu.errors import FstsluWarning, InputError
from fstslu.lattice import WordLattice, read_input
from fstslu.lattice.formats import (
    EXTENSIONS,
    Options,
    check_format,
    ctm,
    format_by_name,
    format_of,
    fst_binary,
    fst_text,
    kaldi,
    mesh,
    nbest,
    slf,
)

Key = TypeVar("Key")
Placed = Iterator[tuple[str, WordLattice]]

_KNOWN = ", ".join(extensions[0] for extensions in EXTENSIONS.values())


def read_lattices(
    path: FilePath,
    *,
    format: str | None = None,
    words: FilePath | None = None,
    acoustic_scale: float | None = None,
    frame_shift: float = Options.frame_shift,
) -> list[WordLattice]:
    """The word lattices of a file, a folder or an archive in any ASR format, each with its id.

    `format` overrides the file's name, and `words` is a symbol table such as Kaldi's `words.txt`.
    `acoustic_scale` weighs acoustic scores against the language model's.
    `frame_shift` is Kaldi's, in seconds.
    """
    options = Options(format, words, acoustic_scale, frame_shift)
    return [lattice for _, lattice in stream_lattices(path, options)]


def stream_lattices(path: FilePath, options: Options | None = None) -> Placed:
    """`read_lattices` one utterance at a time, as (`file:line`, lattice). `-` is standard input."""
    options = options or Options()
    if path != "-" and os.path.isdir(path):
        return _read_folder(path, options)
    return _read_archive(path, options) if is_archive(path) else _read_file(path, options)


def _read_file(path: FilePath, options: Options) -> Placed:
    kind = options.format or format_of(path) or (None if os.path.isfile(path) else "jsonl")
    if kind is None:
        raise InputError(name_of(path), f"unknown kind of recogniser output; the extensions are {_KNOWN}")
    is_empty = True
    for placed in _READERS[check_format(kind)](path, options):
        is_empty = False
        yield placed
    if is_empty and kind != "jsonl":
        raise InputError(name_of(path), "the file has no lattice; it is empty or truncated")


def _read_folder(folder: FilePath, options: Options) -> Placed:
    paths = [
        path
        for path in sorted(Path(folder).rglob("*"))
        if format_by_name(path) and not path.name.startswith(".") and path.is_file()
    ]
    if not paths:
        raise InputError(name_of(folder), f"no file in it has the extension of recogniser output: {_KNOWN}")
    # All are inputs, even if the caller stops at the one that it wants.
    for path in paths:
        note_input(path)
    for path in paths:
        yield from _read_file(path, options)


def _read_archive(path: FilePath, options: Options) -> Placed:
    with unpacked(path) as folder:
        try:
            for place, lattice in _read_folder(folder, options):
                yield place.replace(folder, name_of(path)), lattice
        except InputError as error:
            place, cause = (it.replace(folder, name_of(path)) for it in (error.place, error.cause))
            raise InputError(place, cause) from None


def _read_rows(path: FilePath, options: Options) -> Placed:
    for place, row in read_json_lines(path):
        yield place, WordLattice.of(read_input(row, place)).named(read_extras(row, place)["id"], row)


_READERS = {
    "slf": slf.read,
    "kaldi": kaldi.read,
    "mesh": mesh.read,
    "ctm": ctm.read,
    "nbest": nbest.read,
    "jsonl": _read_rows,
    "fst": fst_binary.read,
    "fst-text": fst_text.read,
}


def joined_by_id(path: FilePath, *splits: Sequence[Parse]) -> list[tuple[Parse, WordLattice]]:
    """Each lattice of a file beside its labelled line. The file need not cover all lines."""
    placed = list(stream_lattices(path))
    ids = {at: set(map(_id_of, split)) for at, split in enumerate(splits)}
    lines: dict[str, list[Parse]] = {}
    for at in splits_with_ids([(place, lattice.id) for place, lattice in placed], ids):
        for line in splits[at]:
            lines.setdefault(_id_of(line), []).append(line)
    pairs, strays = [], []
    for place, lattice in placed:
        found = lines.get(str(lattice.id), [])
        if len(found) > 1:
            cause = f"{len(found)} labelled lines have the id {lattice.id!r}; give them distinct ids"
            raise InputError(place, cause)
        if found:
            pairs.append((found[0], lattice))
        else:
            strays.append(place)
    if not pairs:
        raise InputError(name_of(path), "none of its ids is that of a training or development utterance")
    if strays:
        cause = f"{len(strays):,} utterances have no labelled line and are not used, the first at {strays[0]}"
        warnings.warn(cause, FstsluWarning, stacklevel=2)
    return pairs


def splits_with_ids(output: Sequence[tuple[str, str | int | None]], ids: Mapping[Key, set[str]]) -> list[Key]:
    """The splits that recogniser output belongs to, given its lines' places and ids, and each split's ids."""
    for place, identifier in output:
        if identifier is None:
            raise InputError(place, 'there is no "id" to join this line to its utterance')
    given = {str(identifier) for _, identifier in output}
    sharing = [split for split in ids if ids[split] & given]
    # Splits that are each numbered from 1 share ids, so a split with exactly the file's ids comes first.
    return [split for split in sharing if ids[split] == given] or sharing


def _id_of(line: Parse) -> str:
    return str(getattr(line, "id", None))
