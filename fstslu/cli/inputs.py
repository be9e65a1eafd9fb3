"""What there is to parse: arguments, text files and recogniser output, all as one stream of requests."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from fstslu._io.archives import is_archive
from fstslu._io.files import read_lines_or_errors
from fstslu.batch.bulk import Entry, Refusal, read_entry
from fstslu.batch.requests import Request
from fstslu.corpus import read_extras
from fstslu.errors import InputError
from fstslu.lattice.formats.catalogue import format_by_name
from fstslu.lattice.formats.options import Options

_IS_JSON = {"": None, ".txt": False, ".jsonl": True, ".ndjson": True, ".json": True}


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
    """Stream a file's requests, and stop at a bad one."""
    return map(_request, read_entries(path))


def read_entries(path: str) -> Iterator[Entry]:
    """Stream a file's lines or lattices. A name with no extension, as `-`, is judged by its first words."""
    kind = format_by_name(path)
    extension = Path(path.lower().removesuffix(".gz")).suffix
    is_lattices = kind not in (None, "jsonl") or is_archive(path) or (path != "-" and os.path.isdir(path))
    if extension in _IS_JSON and not is_lattices:
        return _entries(path, _IS_JSON[extension])
    if not is_lattices:
        cause = "use .txt for one text a line, .jsonl, or a lattice format's extension such as .slf"
        raise InputError(path, f"unknown kind of input; {cause}")
    return read_recognised(path)


def read_recognised(path: str, options: Options | None = None) -> Iterator[Request]:
    """A request for each lattice of a file, a folder or an archive."""
    from fstslu.corpus.recognised import stream_lattices

    for place, lattice in stream_lattices(path, options):
        yield Request(place, lattice, **read_extras(lattice.settings | {"id": lattice.id}, place))


def may_wait_for_answers(path: str) -> bool:
    """Whether the input is a pipe or a terminal, whose writer may want each answer before it goes on."""
    try:
        mode = os.stat(sys.stdin.fileno() if path == "-" else path).st_mode
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    except (OSError, ValueError):
        return False  # Reading will say what is wrong.


def _entries(path: str, is_json: bool | None) -> Iterator[Entry]:
    for place, line in read_lines_or_errors(path):
        if isinstance(line, InputError):
            yield line
            continue
        is_blank = not line or line.isspace()
        if is_json is None and not is_blank:
            is_json = line.lstrip().startswith("{")
        if not (is_json and is_blank):
            yield place, line, bool(is_json)


def _request(entry: Entry) -> Request:
    request = read_entry(entry)
    if isinstance(request, Refusal):
        raise request.error
    return request
