"""`find_values`: the built-in values of a text, as concepts."""

import copy
from datetime import datetime

from fstslu.corpus import Concept
from fstslu.errors import FstsluError
from fstslu.grammar.builtin import VALUE_KINDS
from fstslu.grammar.builtin.finder import local_time, this_minute, value_finder
from fstslu.lattice import WordLattice
from fstslu.text import closed_end

# Punctuation is no token, so it is looked for here: `rooms 4, 5, 6` has three numbers.
_BREAKS = (", ", "; ", "\n")


def find_values(
    text: str | WordLattice, language: str = "en", *, now: datetime | None = None
) -> list[Concept]:
    """The numbers, dates and other built-in values, in order. Of two that overlap, the longer is given."""
    if not isinstance(language, str):
        raise FstsluError(f"the language must be a code such as 'en', not {language!r}")
    lattice = WordLattice.of_utterance(text)
    labels = next(iter(lattice.strings(1)), ([], 0.0))[0]
    said, places = lattice.spell(labels)
    words = [lattice.words[label - 1].word for label in labels]
    found = value_finder(language).values(words, local_time(now) or this_minute())
    taken: set[int] = set()
    concepts = []
    for first, last, kind, value, loose in sorted(
        found, key=lambda it: (it.first - it.last, VALUE_KINDS.index(it.kind), it.first)
    ):
        start, end = places[first][0], closed_end(said, places[first][0], places[last - 1][1])
        is_broken = kind != "date" and any(mark in said[start:end] for mark in _BREAKS)
        # With no noun after it, `une` is no article.
        is_sure = not loose or (kind in ("number", "ordinal") and last - first == len(words))
        if is_sure and not is_broken and taken.isdisjoint(range(first, last)):
            taken.update(range(first, last))
            concepts.append(Concept(kind, said[start:end], start, end, copy.copy(value), 1.0))
    return sorted(concepts, key=lambda concept: concept.start)
