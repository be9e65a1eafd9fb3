"""The value of a concept that has a built-in type."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from fstslu.grammar.builtin import function_words
from fstslu.grammar.builtin.finder import Value, ValueFinder

_NUMBER_KINDS = frozenset({"number", "ordinal"})


class ConceptType(NamedTuple):
    """The kinds of value that a concept takes, likeliest first.

    Where it `has_other_words`, as `two adults` does, the value need not take all of them.
    """

    kinds: Sequence[str]
    has_other_words: bool


def typed_value(
    words: Sequence[str], concept_type: ConceptType, finder: ValueFinder, now: datetime
) -> Value | None:
    """The longest value of one of the kinds, unless the words around it could change what it means."""
    kinds = concept_type.kinds
    when = None if _NUMBER_KINDS.issuperset(kinds) else now
    if whole := finder.whole(words, kinds, when):
        return whole
    small = function_words(finder.language)
    found = finder.values(words, when)
    fitting = [value for value in found if value.kind in kinds]
    if not fitting:
        return None
    best = min(fitting, key=lambda value: (value.first - value.last, kinds.index(value.kind)))
    others = [*words[: best.first], *words[best.last :]]
    if any(not it.loose and (it.last <= best.first or it.first >= best.last) for it in found):
        return None
    # `the day after Friday` is not Friday, whatever else the concept may hold.
    if concept_type.has_other_words and best.kind not in ("date", "time"):
        return best if small.negations.isdisjoint(others) else None
    return best if all(word in small.articles or word in small.linking for word in others) else None
