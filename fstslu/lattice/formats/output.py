"""Writing lattices to a file, a folder or standard output, in any format."""

import gzip
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from fstslu._io.files import Create, FilePath, name_of, write_together
from fstslu._io.printing import terminal_safe
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.lattice.concepts import ConceptLattice
from fstslu.lattice.formats import (
    EXTENSIONS,
    check_format,
    ctm,
    format_by_name,
    fst_text,
    kaldi,
    mesh,
    nbest,
    slf,
)
from fstslu.lattice.formats.symbols import own_table, table_lines
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice

Lattice = WordLattice | ConceptLattice

_WRITERS = {
    "slf": slf.write,
    "mesh": mesh.write,
    "ctm": ctm.write,
    "nbest": nbest.write,
    "jsonl": nbest.write_json,
}
# At four bytes a character, this still fits a file system's limit on a name.
_LONGEST_NAME = 55


def write_lattices(lattices: Iterable[Lattice], path: FilePath, format: str | None = None) -> None:
    """Write in the format that the name stands for, gzipped if it ends in `.gz`. `-` is standard output.

    A folder, or a name that ends in a slash, gets a file for each lattice. Lattices without an id are
    numbered from 1. Kaldi's and OpenFst's text get a symbol table beside them, as `NAME.syms`.
    """
    kind = check_format(format) if format else None if is_folder(path) else format_by_name(path)
    if kind is None:
        cause = f"the name does not tell the format; give --to and one of {', '.join(EXTENSIONS)}"
        raise InputError("" if path == "-" else name_of(path), cause)
    if kind != "jsonl":
        lattices = _warning_of_settings(lattices, kind)
    with write_together() as create:
        if is_folder(path):
            _write_folder(create, lattices, Path(path), kind)
        else:
            _write_file(create, lattices, path, kind)


def is_folder(path: FilePath) -> bool:
    """Whether the name is that of a folder, be it one that is yet to be made."""
    return path != "-" and (os.path.isdir(path) or os.fspath(path).endswith(os.sep))


def _warning_of_settings(lattices: Iterable[Lattice], kind: str) -> Iterator[Lattice]:
    lost: set[str] = set()
    for lattice in lattices:
        for key in lattice.settings if isinstance(lattice, WordLattice) else ():
            if key not in lost:
                lost.add(key)
                warnings.warn(f'{kind} cannot hold a line\'s "{key}"; jsonl can', FstsluWarning, stacklevel=2)
        yield lattice


def _write_folder(create: Create, lattices: Iterable[Lattice], folder: Path, kind: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(str(folder), f"cannot make the folder: {error.strerror or error}") from error
    taken = set()
    for number, lattice in enumerate(lattices, 1):
        words = lattice if isinstance(lattice, WordLattice) else lattice.words
        name = re.sub(r"^\.|[^\w.+-]", "_", str(number if words.id is None else words.id))[:_LONGEST_NAME]
        while not name or name.casefold() in taken:
            name += f"-{number}"
        taken.add(name.casefold())
        _write_file(create, [lattice], folder / f"{name}{EXTENSIONS[kind][0]}", kind, number)


def _write_file(
    create: Create, lattices: Iterable[Lattice], path: FilePath, kind: str, first: int = 1
) -> None:
    table: dict[str, int] = {}
    if kind == "kaldi" and path == "-":
        raise FstsluError("a Kaldi archive needs a symbol table beside it; name a file with -o")
    if kind in ("fst", "fst-text"):
        found = list(islice(lattices, 2))
        if len(found) != 1:
            raise FstsluError(
                "an OpenFst file holds one lattice; choose one with --id, or write to a folder/"
            )
        fst = Links.of(found[0]).fst if isinstance(found[0], WordLattice) else found[0].fst
        parts = [fst.write_to_string()] if kind == "fst" else map(str.encode, fst_text.write(fst, table))
    else:
        named = _word_lattices(lattices, kind, first)
        parts = map(str.encode, kaldi.write(named, table) if kind == "kaldi" else _WRITERS[kind](named))
    if path == "-":
        terminal_safe(sys.stdout.buffer).writelines(parts)
        sys.stdout.buffer.flush()
        return
    with create(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                packed.writelines(parts)
        else:
            file.writelines(parts)
    if kind in ("kaldi", "fst-text") and (os.path.isfile(path) or not os.path.exists(path)):
        with create(own_table(path)) as file:
            file.writelines(map(str.encode, table_lines(table)))


def _word_lattices(lattices: Iterable[Lattice], kind: str, first: int) -> Iterator[WordLattice]:
    for number, lattice in enumerate(lattices, first):
        if not isinstance(lattice, WordLattice):
            raise FstsluError(f"{kind} cannot hold a concept lattice; write it as fst or fst-text")
        yield lattice.named(number) if lattice.id is None else lattice
