"""A text as a run of segments, each plain or a concept: how formats without offsets hold it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fstslu.corpus.parse import Concept, Parse
from fstslu.corpus.spans import spoken_order


class Segment(NamedTuple):
    """Plain words have no `name`."""

    words: str
    name: str = ""
    value: Any = None


def join_segments(segments: Iterable[Segment]) -> tuple[str, tuple[Concept, ...]]:
    """The text and its concepts, which leave out the spaces at their segments' ends."""
    pieces, concepts, length = [], [], 0
    for padded, name, value in segments:
        if name:
            words, start = padded.strip(), length + len(padded) - len(padded.lstrip())
            concepts.append(Concept(name, words, start, start + len(words), value))
        pieces.append(padded)
        length += len(padded)
    return "".join(pieces), tuple(concepts)


def segments_of(parse: Parse) -> Iterator[Segment]:
    """The reverse of `join_segments`. A concept without words that lies inside another follows it."""
    reached = 0
    for concept in sorted(parse.concepts, key=spoken_order):
        if reached < concept.start:
            yield Segment(parse.text[reached : concept.start])
        yield Segment(concept.text, concept.name, concept.value)
        reached = max(reached, concept.end)
    if reached < len(parse.text):
        yield Segment(parse.text[reached:])
