"""What there is to parse: arguments, text files and recogniser output, all as one stream of requests."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from fstslu.answering.requests import Request, read_request
from fstslu.archives import is_archive
from fstslu.corpus.json_lines import decode_json_lines
from fstslu.errors import InputError
from fstslu.files import read_lines
from fstslu.lattice.formats.catalogue import format_by_name
from fstslu.lattice.formats.options import Options

PlacedLines = Iterator[tuple[str, str]]


def read_arguments(texts: Iterable[str]) -> Iterator[Request]:
    """A request for each text on the command line."""
    for number, text in enumerate(texts, 1):
        place = f"text {number}"
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(place, "not UTF-8 text") from None
        yield Request(place, text)


def read_requests(path: str) -> Iterator[Request]:
    """Stream a file's requests. A name with no extension, `-` included, is judged by its first words."""
    kind = format_by_name(path)
    reader = _READERS.get(Path(path.lower().removesuffix(".gz")).suffix)
    is_lattices = kind not in (None, "jsonl") or is_archive(path) or (path != "-" and os.path.isdir(path))
    if reader is not None and not is_lattices:
        return reader(read_lines(path))
    if not is_lattices:
        cause = "use .txt for one text a line, .jsonl, or a lattice format's extension such as .slf"
        raise InputError(path, f"unknown kind of input; {cause}")
    return read_recognised(path)


def read_recognised(path: str, options: Options | None = None) -> Iterator[Request]:
    """A request for each lattice of a file, a folder or an archive."""
    from fstslu.corpus.recognised import stream_lattices

    return (Request(place, lattice, lattice.id) for place, lattice in stream_lattices(path, options))


def may_wait_for_answers(path: str) -> bool:
    """Whether the input is a pipe or a terminal, whose writer may want each answer before it goes on."""
    try:
        mode = os.stat(sys.stdin.fileno() if path == "-" else path).st_mode
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    except (OSError, ValueError):
        return False  # Reading will say what is wrong.


def _read_texts(lines: PlacedLines) -> Iterator[Request]:
    return (Request(place, line) for place, line in lines)


def _read_rows(lines: PlacedLines) -> Iterator[Request]:
    return (read_request(row, place) for place, row in decode_json_lines(lines))


def _read_texts_or_rows(lines: PlacedLines) -> Iterator[Request]:
    for place, line in lines:
        if line.strip():
            reader = _read_rows if line.lstrip().startswith("{") else _read_texts
            yield from reader(chain([(place, line)], lines))
            return
        yield Request(place, line)


_READERS = {
    "": _read_texts_or_rows,
    ".txt": _read_texts,
    ".jsonl": _read_rows,
    ".ndjson": _read_rows,
    ".json": _read_rows,
}
