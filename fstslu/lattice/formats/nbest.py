"""N-best lists: plain text with one hypothesis a line, and the JSON form that `inputs` reads."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from fstslu.errors import FstsluError, InputError
from fstslu.files import FilePath, name_of
from fstslu.lattice.formats.draft import spoken
from fstslu.lattice.formats.names import key_of, stem_of
from fstslu.lattice.formats.options import Options
from fstslu.lattice.formats.records import Record, is_number, number, read_records
from fstslu.lattice.inputs import from_nbest
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice

HYPOTHESES = 100
"""How many a lattice is written with."""
_BOUNDARY = re.compile(r"\n[ \t]*\n(?=[ \t]*\S)")
_SCORE = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?|-\d+(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_SRILM_SCALE = 1 / 8


class _Hypothesis(NamedTuple):
    place: str
    id: str | None
    score: float | None
    words: list[str]


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The lists of a file. A blank line or another id starts the next, and an empty file is an empty list."""
    count = 0
    for record in read_records(path, _BOUNDARY):
        for identifier, listed in groupby(_hypotheses(record, options), lambda it: it.id):
            hypotheses, count = list(listed), count + 1
            stem = stem_of(path)
            identifier = identifier or (f"{stem}-{count}" if stem and count > 1 else stem)
            yield hypotheses[0].place, _lattice(hypotheses).named(identifier)
    if not count:
        yield name_of(path), from_nbest([]).named(stem_of(path))


def _hypotheses(record: Record, options: Options) -> Iterator[_Hypothesis]:
    lines = [(record.place(at), line) for at, line in enumerate(record.text.split("\n")) if line.strip()]
    rows = [line.split() for _, line in lines]
    if rows and rows[0][0].startswith("NBestList"):
        raise InputError(
            lines[0][0], "Decipher lists cannot be read; convert them with SRILM's nbest-lattice"
        )
    is_srilm = "\t" not in record.text and all(
        len(it) >= 3 and it[2] == str(len(it) - 3) and all(map(is_number, it[:2])) for it in rows
    )
    # A text may start with a number too, so all must, and some with one that is written like a score.
    is_scored = all(is_number(it[0]) for it in rows) and any(_SCORE.fullmatch(it[0]) for it in rows)
    for (place, line), words in zip(lines, rows, strict=True):
        fields = line.split("\t", 2)
        if is_srilm:
            acoustic, language = (number(written, "score", place) for written in words[:2])
            score = (options.scale(_SRILM_SCALE) * acoustic + language) * math.log(10)
            yield _Hypothesis(place, None, score, words[3:])
        elif len(fields) == 3 and (fields[2].strip() or is_number(fields[1])):
            yield _Hypothesis(place, fields[0].strip(), number(fields[1], "score", place), fields[2].split())
        elif "\t" in line.strip():
            yield _Hypothesis(place, None, number(fields[0], "score", place), words[1:])
        elif is_scored:
            yield _Hypothesis(place, None, number(words[0], "score", place), words[1:])
        elif _SCORE.fullmatch(words[0]) and words[0][0] == "-" and "." in words[0]:
            raise InputError(place, "this line starts with a score, but others in its list do not")
        else:
            yield _Hypothesis(place, None, None, words)


def _lattice(hypotheses: list[_Hypothesis]) -> WordLattice:
    entries: list[dict[str, Any]] = []
    for place, _, score, words in hypotheses:
        if (score is None) != (hypotheses[0].score is None):
            raise InputError(place, "give a score to every hypothesis of a list, or to none")
        if score != -math.inf:
            text = " ".join(filter(None, map(spoken, words)))
            entries.append({"text": text} if score is None else {"text": text, "score": score})
    try:
        return from_nbest(entries)
    except FstsluError as error:
        raise InputError(hypotheses[0].place, str(error)) from None


def _scored(lattice: WordLattice) -> list[tuple[str, float]]:
    """The best texts with their log posteriors in the list."""
    best = list(Links.of(lattice).hypotheses(HYPOTHESES))
    total = math.log(sum(math.exp(best[0][1] - cost) for _, cost in best)) - best[0][1] if best else 0.0
    return [(text, round(-cost - total, 6) + 0.0) for text, cost in best]


def write(lattices: Iterable[WordLattice]) -> Iterator[str]:
    """An id, a score and a text on each line, with tabs between them."""
    for lattice in lattices:
        yield from (f"{key_of(lattice.id)}\t{score}\t{text}\n" for text, score in _scored(lattice))
        yield "\n"


def write_json(lattices: Iterable[WordLattice]) -> Iterator[str]:
    """A JSON line with `id` and `nbest` for each lattice."""
    for lattice in lattices:
        entries = [{"text": text, "score": score} for text, score in _scored(lattice)]
        yield json.dumps({"id": lattice.id, "nbest": entries}, ensure_ascii=False) + "\n"
