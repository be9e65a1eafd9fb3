"""The rows of Amazon's MASSIVE, whose `annot_utt` marks concepts as `[time : five am]`."""

import re
import warnings
from typing import Any

from fstslu.corpus.formats.jsonl import read_extras, read_intent, read_string
from fstslu.corpus.parse import Concept, Utterance, locate
from fstslu.errors import FstsluWarning, InputError

_ANNOTATION = re.compile(r"\[\s*([^\s\[\]:]+)\s*:\s*([^\[\]]*)\]")


def is_massive_row(row: dict[str, Any]) -> bool:
    """Whether the row is MASSIVE's, and not fstslu's own."""
    return "annot_utt" in row and "concepts" not in row


def read_massive_row(row: dict[str, Any], place: str) -> Utterance:
    """The row's utterance. Its text is `utt`: spaces that only `annot_utt` has would give spans away."""
    annotated = read_string(row, "annot_utt", place)
    parts = _ANNOTATION.split(annotated)  # plain, name, words, plain, name, words, ..., plain
    names = parts[1::3]
    pieces = [part for index, part in enumerate(parts) if index % 3 != 1]
    plain = "".join(pieces)
    text = read_string(row, "utt", place) if "utt" in row else plain
    if any(plain.count(bracket) > text.count(bracket) for bracket in "[]"):
        raise InputError(place, f'"annot_utt" has a bracket outside any [name : words]: {annotated!r}')
    offsets = locate(pieces, text)
    if offsets is None:
        message = f'{place}: the words of "annot_utt" differ from "utt", so they replace it'
        warnings.warn(message, FstsluWarning, stacklevel=4)
        text = plain
        offsets = _offsets_when_joined(pieces)
    concepts = tuple(
        Concept(name, text[start:end], start, end)
        for name, (start, end) in zip(names, offsets[1::2], strict=True)
    )
    intent = read_intent(row, place)
    out_of_scope = intent is None and "intent" in row
    return Utterance(text, intent, concepts, None, out_of_scope, place=place, **read_extras(row, place))


def _offsets_when_joined(pieces: list[str]) -> list[tuple[int, int]]:
    offsets = []
    start = 0
    for piece in pieces:
        offsets.append((start, start + len(piece.rstrip())))
        start += len(piece)
    return offsets
