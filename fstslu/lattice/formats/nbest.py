"""N-best lists: plain text with one hypothesis a line, and the JSON form that `inputs` reads."""

import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from fstslu._io.files import FilePath, name_of
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.lattice.formats import Options, key_of, stem_of
from fstslu.lattice.formats.draft import spoken
from fstslu.lattice.formats.records import Record, is_number, number, read_records
from fstslu.lattice.inputs import from_nbest
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice

HYPOTHESES = 100
"""How many a lattice is written with."""
_BOUNDARY = re.compile(r"\n[ \t]*\n(?=[ \t]*\S)")
_SCORE = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?|-\d+(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
# As a spreadsheet or a word processor may have left it, too.
_NEGATIVE_DECIMAL = re.compile(r"[-−–]\d*[.,]\d+")
_SRILM_SCALE = 1 / 8


class _Hypothesis(NamedTuple):
    place: str
    id: str | None
    score: float | None
    words: list[str]


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The lists of a file. A blank line or another id starts the next, and an empty file is an empty list."""
    count, was_scored = 0, None
    for record in read_records(path, _BOUNDARY):
        for identifier, listed in groupby(_hypotheses(record, options, was_scored), lambda it: it.id):
            hypotheses, count = list(listed), count + 1
            stem, was_scored = stem_of(path), hypotheses[0].score is not None
            identifier = identifier or (f"{stem}-{count}" if stem and count > 1 else stem)
            yield hypotheses[0].place, _lattice(hypotheses).named(identifier)
    if not count:
        yield name_of(path), from_nbest([]).named(stem_of(path))


def _hypotheses(record: Record, options: Options, was_scored: bool | None) -> Iterator[_Hypothesis]:
    lines = [(record.place(at), line) for at, line in enumerate(record.text.split("\n")) if line.strip()]
    rows = [line.split() for _, line in lines]
    if rows and rows[0][0].startswith("NBestList"):
        raise InputError(
            lines[0][0], "Decipher lists cannot be read; convert them with SRILM's nbest-lattice"
        )
    is_srilm = "\t" not in record.text and all(
        len(it) >= 3 and it[2] == str(len(it) - 3) and all(map(is_number, it[:2])) for it in rows
    )
    is_scored = not is_srilm and _starts_with_scores(lines, was_scored)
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
        else:
            yield _Hypothesis(place, None, None, words)


def _starts_with_scores(lines: list[tuple[str, str]], was_scored: bool | None) -> bool:
    """A text may start with a number too, as in `-5 degrees`. `was_scored` is of the file's previous list."""
    firsts = {place: line.split()[0] for place, line in lines if "\t" not in line.strip()}
    likely = {place for place, it in firsts.items() if _SCORE.fullmatch(it)}
    if likely and all(place in likely or it == "0" for place, it in firsts.items()):
        if len(firsts) < len(lines) or not all(it.lstrip("-").isdecimal() for it in firsts.values()):
            return True
        # Hypotheses often share a first word, and seldom a score.
        if len(set(firsts.values())) > 1 if was_scored is None else was_scored:
            return True
    are_numbers = all(map(is_number, firsts.values()))
    for place, first in firsts.items():
        if (are_numbers and place in likely) or _NEGATIVE_DECIMAL.fullmatch(first):
            cause = f"{first} is read as a word; if it is a score, start every line with a score and a tab"
            warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=2)
            break
    return False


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
    """A JSON line with `id` and `nbest` for each lattice, and the other keys of its own line."""
    for lattice in lattices:
        entries = [{"text": text, "score": score} for text, score in _scored(lattice)]
        kept = {key: it for key, it in (lattice.row or {}).items() if key not in ("id", "nbest", "sausage")}
        yield json.dumps({"id": lattice.id, **kept, "nbest": entries}, ensure_ascii=False) + "\n"
