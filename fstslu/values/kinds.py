"""Concepts' types and known values: learning them from a corpus, and reading a value of a type."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from fstslu.corpus import Parse
from fstslu.grammar.builtin import function_words
from fstslu.grammar.builtin.finder import Value, ValueFinder, value_finder
from fstslu.text import match_key, words_of

_NUMBER_KINDS = frozenset({"number", "ordinal"})
_SHAPES = {"date": re.compile(r"\d{4}-\d\d-\d\d"), "time": re.compile(r"\d\d?:\d\d")}
_KINDS = ("number", "date", "time", "duration", "money", "percentage", "temperature", "ordinal", "digits")
_SAMPLE = 60
# Any day would do. A fixed one makes training repeatable.
_NOW = datetime(2024, 1, 15, 9)
_TYPED_SHARE = 0.6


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


def _is_date_or_time(value: Any) -> bool:
    """What these stand for depends on when the words were said."""
    if isinstance(value, dict):
        return bool(value.keys() & {"day", "hour"}) or any(map(_is_date_or_time, value.values()))
    if isinstance(value, list):
        return any(map(_is_date_or_time, value))
    return isinstance(value, str) and any(shape.match(value) for shape in _SHAPES.values())


def learn_known(corpus: Iterable[Parse], types: dict[str, ConceptType]) -> dict[str, dict[str, str]]:
    """The commonest value that the corpus gives to the same words."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for line in corpus:
        for concept in line.concepts:
            if concept.value is not None and not _is_date_or_time(concept.value):
                text = line.text[concept.start : concept.end]
                # A parse fed back as training data has its text wherever no rule gave a value.
                if concept.value != text or concept.name not in types:
                    counts[concept.name, match_key(words_of(text))][json.dumps(concept.value)] += 1
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, key), values in counts.items():
        known[name][key] = values.most_common(1)[0][0]
    return dict(known)


def learn_types(corpus: Iterable[Parse], language: str) -> dict[str, ConceptType]:
    """The concepts whose examples are mostly values of built-in kinds."""
    examples: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for line in corpus:
        for concept in line.concepts:
            if concept.start < concept.end:
                examples[concept.name].append((line.text[concept.start : concept.end], concept.value))
    finder, types = value_finder(language), {}
    for name, all_examples in examples.items():
        sample = [
            (words_of(text), value) for text, value in all_examples[:: 1 + len(all_examples) // _SAMPLE]
        ]
        valued = [(words, value) for words, value in sample if value is not None]
        found = _agreeing(valued, finder) if 2 * len(valued) >= len(sample) else _covering(sample, finder)
        if found.kinds:
            types[name] = found
    return types


def _read(words: list[str], has_other_words: bool, finder: ValueFinder) -> dict[str, Value]:
    """The words' value in each kind that has one."""
    kinds = {value.kind for value in finder.values(words, _NOW)}
    types = [ConceptType([kind], has_other_words) for kind in _KINDS if kind in kinds]
    return {it.kind: it for concept_type in types if (it := typed_value(words, concept_type, finder, _NOW))}


def _agreeing(valued: Sequence[tuple[list[str], Any]], finder: ValueFinder) -> ConceptType:
    """The kinds that mostly give the values that the corpus does."""
    right: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for words, given in valued:
        for kind, found in _read(words, True, finder).items():
            # Any number would pass for a percentage.
            if kind in _SHAPES or not found.loose:
                tried[kind] += 1
                right[kind] += (
                    bool(_SHAPES[kind].fullmatch(str(given))) if kind in _SHAPES else found.value == given
                )
    kinds = [kind for kind, count in right.most_common() if count and count >= _TYPED_SHARE * tried[kind]]
    return ConceptType(kinds if 4 * sum(right[kind] for kind in kinds) >= len(valued) else [], True)


def _covering(sample: Sequence[tuple[list[str], Any]], finder: ValueFinder) -> ConceptType:
    """The fewest kinds that read the examples, if they read most of them."""
    candidates = [words for words, _ in sample if any(map(finder.may_be_in_value, words))]
    if len(candidates) < _TYPED_SHARE * len(sample):
        return ConceptType([], False)
    left = [
        {kind: found.loose for kind, found in _read(words, False, finder).items()} for words in candidates
    ]
    kinds: list[str] = []
    while True:
        read = {kind: [loose[kind] for loose in left if kind in loose] for kind in _KINDS}
        # A bare number may be a time or a temperature, but only where other examples plainly are.
        counts = {kind: len(found) * (4 * found.count(False) >= len(found)) for kind, found in read.items()}
        best = max(counts, key=counts.__getitem__)
        if counts[best] < max(0.04 * len(sample), 1):
            break
        kinds.append(best)
        left = [loose for loose in left if best not in loose]
    return ConceptType(kinds if len(candidates) - len(left) >= _TYPED_SHARE * len(sample) else [], False)
