"""Character offsets: checking a parse's spans, and finding words in a text."""

from collections.abc import Iterable
from operator import attrgetter

from fstslu.corpus.parse import Concept, Parse
from fstslu.errors import InputError

spoken_order = attrgetter("start", "end")


def check_spans(parse: Parse, place: str) -> None:
    """Raise `InputError` if a concept lies outside the text, misquotes it or overlaps another.

    Concepts may come in any order. One without words (`start == end`) overlaps nothing.
    """
    text = parse.text
    previous: Concept | None = None
    for concept in sorted(parse.concepts, key=spoken_order):
        start, end = concept.start, concept.end
        if start > end:
            raise InputError(place, f"concept {_describe(concept)} ends before it starts")
        if start < 0 or end > len(text):
            cause = f"concept {_describe(concept)} is out of range: the text has {len(text)} characters"
            raise InputError(place, cause)
        if concept.text != text[start:end]:
            raise InputError(
                place,
                f"concept {_describe(concept)} has the text {concept.text!r}, but its span holds "
                f"{text[start:end]!r}; offsets count characters from 0, and `end` is exclusive",
            )
        if start < end:
            if previous is not None and start < previous.end:
                raise InputError(place, f"concepts {_describe(previous)} and {_describe(concept)} overlap")
            previous = concept


def locate(pieces: Iterable[str], text: str) -> list[tuple[int, int]] | None:
    """The offsets of consecutive pieces of `text`, or None if they do not spell it.

    Case and spacing may differ, and the text may have punctuation that the pieces lack.

    >>> locate(["new york", "today"], "New York, today?")
    [(0, 8), (10, 15)]
    """
    offsets = []
    position = 0
    for piece in pieces:
        start = None
        for word in piece.split():
            lowered = word.lower()
            while text[position : position + len(word)].lower() != lowered:
                if position == len(text) or text[position].isalnum():
                    return None
                position += 1
            if start is None:
                start = position
            position += len(word)
        offsets.append((position if start is None else start, position))
    return None if any(map(str.isalnum, text[position:])) else offsets


def _describe(concept: Concept) -> str:
    return f"{concept.name!r} ({concept.start}-{concept.end})"
