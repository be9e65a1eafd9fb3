"""What there is to parse, as one stream of requests: arguments, text files, recogniser output, references."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fstslu._io.files import is_archive, name_of, read_lines_or_errors
from fstslu.batch import Entry, Refusal, Request, read_entry
from fstslu.corpus import Utterance, read_corpus, read_extras
from fstslu.corpus.formats.jsonl import read_json_lines, read_utterance
from fstslu.errors import InputError
from fstslu.lattice.formats import Options, format_by_name
from fstslu.scoring import pair_by_id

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


def transcripts(references: Sequence[Utterance]) -> list[Request]:
    """A request for each reference's own text."""
    return [
        Request(line.place, line.text, line.id, line.now, line.context, line.lists) for line in references
    ]


def recognised(references: Sequence[Utterance], output: Sequence[Request]) -> list[Request]:
    """The recogniser's output for each reference, with the reference's settings where it has none."""
    return [
        replace(
            heard,
            now=heard.now or reference.now,
            context=reference.context if heard.context is None else heard.context,
            lists=reference.lists if heard.lists is None else heard.lists,
        )
        for reference, heard in pair_by_id(references, output)
    ]


def recognised_by_split(splits: Mapping[str, Sequence[Utterance]], path: str) -> dict[str, list[Request]]:
    """`recognised` for each split that the file has ids of. Lines with other ids are left out."""
    from fstslu.corpus.recognised import splits_with_ids

    output = list(read_requests(path))
    ids = {name: {str(line.id) for line in lines if line.id is not None} for name, lines in splits.items()}
    chosen = splits_with_ids([(heard.place, heard.id) for heard in output], ids)
    if not chosen:
        raise InputError(name_of(path), f"none of its ids is that of a {' or '.join(splits)} utterance")
    if len(chosen) > 1 and set.intersection(*(ids[name] for name in chosen)):
        cause = f"{' and '.join(chosen)} share ids, so this file fits both; give them distinct ids"
        raise InputError(name_of(path), cause)
    return {
        name: recognised(splits[name], [heard for heard in output if str(heard.id) in ids[name]])
        for name in chosen
    }


def labels_of_line(path: str, request: Request) -> Utterance | None:
    """The request's own line as a reference, if it has a text and labels."""
    if Path(path).suffix.lower() not in (".jsonl", ".ndjson", ".json") or not os.path.isfile(path):
        return None
    row = next(row for place, row in read_json_lines(path) if place == request.place)
    if "text" not in row or not row.keys() & {"intent", "concepts"}:
        return None
    return read_utterance(
        {key: row[key] for key in ("text", "intent", "concepts") if key in row}, request.place
    )


def reference_in_corpus(path: str, request: Request) -> tuple[Request, Utterance]:
    """The line with the request's id, or else its text; and the request with that line's settings."""
    for line in read_corpus(path):
        if line.text == request.words if request.id is None else str(line.id) == str(request.id):
            return recognised([line], [replace(request, id=line.id)])[0], line
    sought = "the input's text" if request.id is None else f"the id {request.id!r}"
    raise InputError(name_of(path), f"no line has {sought}")
