"""From one tag a word to concept spans, for BIO and its relatives."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from fstslu.corpus.parse import Concept, Parse
from fstslu.corpus.segments import segments_of
from fstslu.errors import InputError

# Begin, inside, end or last, single or unit.
_POSITIONS = frozenset("BIELSU")
_OPENING = frozenset("BSU")
_CLOSING = frozenset("ELSU")


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str] | None:
    """A tag's position letter and concept name, from `B-city`, `city-B` or `O`; None if it is no tag."""
    if tag == "O":
        return "O", ""
    if len(tag) > 2 and tag[0] in _POSITIONS and tag[1] in "-_":
        return tag[0], tag[2:]
    if len(tag) > 2 and tag[-1] in _POSITIONS and tag[-2] == "-":
        return tag[-1], tag[:-2]
    return None


def read_tag(tag: str, place: str) -> tuple[str, str]:
    """`split_tag`, raising `InputError` for what is no tag."""
    parts = split_tag(tag)
    if parts is None:
        raise InputError(place, f"{tag!r} is not a tag such as O, B-city or I-city")
    return parts


def tags_to_spans(tags: Iterable[str], place: str = "") -> list[tuple[str, int, int]]:
    """Each concept's name, first word and the word after its last.

    As in conlleval, an inside tag that continues nothing opens a concept.

    >>> tags_to_spans(["O", "B-city", "I-city", "I-date"])
    [('city', 1, 3), ('date', 3, 4)]
    """
    spans: list[tuple[str, int, int]] = []
    open_name = ""
    for index, tag in enumerate(tags):
        position, name = read_tag(tag, place)
        if name and name == open_name and position not in _OPENING:
            spans[-1] = (name, spans[-1][1], index + 1)
        elif name:
            spans.append((name, index, index + 1))
        open_name = "" if position in _CLOSING else name
    return spans


def tags_to_concepts(
    tags: Iterable[str], text: str, offsets: Sequence[tuple[int, int]], place: str
) -> tuple[Concept, ...]:
    """The concepts of a text whose tagged words stand at `offsets`."""
    concepts = []
    for name, first, stop in tags_to_spans(tags, place):
        start, end = offsets[first][0], offsets[stop - 1][1]
        concepts.append(Concept(name, text[start:end], start, end))
    return tuple(concepts)


def join_words(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The words with one space between them, and each word's offsets in that text."""
    offsets = []
    start = 0
    for word in words:
        end = start + len(word)
        offsets.append((start, end))
        start = end + 1
    return " ".join(words), offsets


def tagged_words(parse: Parse) -> list[tuple[str, str]]:
    """Each word with its BIO tag. Words are cut at spaces, and where a concept starts or ends."""
    return [
        (word, f"{'I' if at else 'B'}-{'_'.join(name.split())}" if name else "O")
        for words, name, _ in segments_of(parse)
        for at, word in enumerate(words.split())
    ]
