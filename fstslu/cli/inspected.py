"""The one input that `inspect` takes from a file, and its reference."""

import os
from dataclasses import replace
from pathlib import Path

from fstslu._io.files import name_of
from fstslu.batch.requests import Request
from fstslu.cli.lattices import LatticeOptions
from fstslu.cli.references import recognised
from fstslu.corpus import Utterance, read_corpus
from fstslu.corpus.json_lines import read_json_lines
from fstslu.corpus.rows import read_utterance
from fstslu.errors import InputError


def chosen_request(path: str, wanted: str | None) -> Request:
    """The input with an id, or else the first."""
    for request in LatticeOptions(input_path=path, identifier=wanted).chosen_requests():
        return request
    raise InputError(name_of(path), "there is nothing to inspect")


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
