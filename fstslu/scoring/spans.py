"""Which spans and which labelled words a hypothesis shares with its reference."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from fstslu.corpus import Concept, Parse
from fstslu.scoring.alignment import Edit, align
from fstslu.text import Token, tokenise

# A concept's name, and where it stands.
Located = Counter[tuple[str, Hashable]]


class Comparable(NamedTuple):
    """A parse's spans and labelled words, placed so that equal keys are the same answer."""

    spans: Located
    words: Located


def comparable_labels(reference: Parse, hypothesis: Parse) -> tuple[Comparable, Comparable]:
    """Both parses' labels, by character offsets if the texts are equal and else by aligned words."""
    tokens = tokenise(reference.text)
    if reference.text == hypothesis.text:
        return _by_offsets(reference, tokens), _by_offsets(hypothesis, tokens)
    heard = tokenise(hypothesis.text)
    # A word that the reference lacks gets a position that no reference word has.
    positions = [-1 - index for index in range(len(heard))]
    # Names take part, so that of two equal words the one with the same label is paired.
    for edit, expected, found in align(_named_words(reference, tokens), _named_words(hypothesis, heard)):
        if edit is Edit.CORRECT and expected is not None and found is not None:
            positions[found] = expected
    return _by_words(reference, tokens, range(len(tokens))), _by_words(hypothesis, heard, positions)


def word_tags(parse: Parse, tokens: list[Token]) -> list[str]:
    """Each token's tag: `B-name` where a concept starts, `I-name` within one, and `O` outside."""
    tags = ["O"] * len(tokens)
    for concept in parse.concepts:
        for count, index in enumerate(_covered(concept, tokens)):
            tags[index] = f"{'I' if count else 'B'}-{concept.name}"
    return tags


def _by_offsets(parse: Parse, tokens: list[Token]) -> Comparable:
    # Where a wordless concept stands is arbitrary.
    spans: Located = Counter(
        (concept.name, (concept.start, concept.end) if concept.start < concept.end else ())
        for concept in parse.concepts
    )
    return Comparable(spans, _labelled_words(parse, tokens, range(len(tokens))))


def _by_words(parse: Parse, tokens: list[Token], positions: Sequence[int]) -> Comparable:
    spans: Located = Counter(
        (concept.name, tuple(positions[index] for index in _covered(concept, tokens)))
        for concept in parse.concepts
    )
    return Comparable(spans, _labelled_words(parse, tokens, positions))


def _labelled_words(parse: Parse, tokens: list[Token], positions: Sequence[int]) -> Located:
    return Counter(
        (concept.name, positions[index]) for concept in parse.concepts for index in _covered(concept, tokens)
    )


def _named_words(parse: Parse, tokens: list[Token]) -> list[tuple[str, str | None]]:
    names = {index: concept.name for concept in parse.concepts for index in _covered(concept, tokens)}
    return [(token.word, names.get(index)) for index, token in enumerate(tokens)]


def _covered(concept: Concept, tokens: list[Token]) -> list[int]:
    """The tokens that share a character with the concept."""
    start, end = concept.start, concept.end
    if start == end:
        return []
    return [index for index, token in enumerate(tokens) if token.start < end and start < token.end]
