"""From a concept's words to its value, by the same rules for every system."""

import copy
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from fstslu._io.storage import State, finite_json, typed
from fstslu.corpus import Concept, Parse
from fstslu.grammar.builtin import function_words
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.compiled import Grammar, RuleValue
from fstslu.lattice import Span
from fstslu.systems.base import ParseContext
from fstslu.text import match_key, words_of
from fstslu.values.kinds import ConceptType, learn_known, learn_types, typed_value

# In a value outside the rules, where the corpus has none such.
_LEAST_TRUST = 0.4
_MOST_CHECKED = 2_000
# With less trust in other values than this, a near miss is taken for a slip.
_TIGHTLY_CLOSED = 0.6


class Closed(NamedTuple):
    """How far to trust a value outside a concept's rules, and the match keys of those that the corpus has."""

    trust: float
    others: list[str]


class Values:
    """The grammar's rule comes first, then the corpus's value for the words, then the concept's type.

    `known` maps a concept's name and the match key of its words to a value, as JSON. `closed` has the
    concepts that a grammar limits to lists, ranges or types.
    """

    def __init__(
        self,
        language: str,
        known: dict[str, dict[str, str]],
        types: dict[str, ConceptType],
        closed: dict[str, Closed] | None = None,
    ) -> None:
        self.closed = closed or {}
        self.language, self.known, self.types = language, known, types
        self.names = frozenset([*known, *types])
        """The concepts whose value may not be their text, a grammar's aside."""
        self._timeless = {name: _is_timeless(types.get(name)) for name in self.names}
        self.has_dates = any("date" in it.kinds for it in types.values())
        if types:
            value_finder(language).prepare()
        self._look_up = lru_cache(maxsize=1 << 14)(self._find)

    @classmethod
    def learn(cls, corpus: Sequence[Parse], grammar: Grammar | None, language: str) -> "Values":
        """The rules that a grammar states and a corpus shows."""
        stated = {
            name: ConceptType(kinds, True)
            for name, kinds in (grammar.concepts if grammar else {}).items()
            if kinds
        }
        types = learn_types(corpus, language) | stated
        return cls(language, learn_known(corpus, types), types)

    def with_closed(
        self, names: Iterable[str], corpus: Sequence[Parse], settings: Sequence[ParseContext]
    ) -> "Values":
        """These rules, with the concepts that a grammar closes. The corpus shows how closed they are."""
        others: dict[str, list[str]] = {name: [] for name in sorted(names)}
        counts = Counter[str]()
        for line, setting in zip(corpus, settings, strict=True):
            for name, start, end in ((it.name, it.start, it.end) for it in line.concepts):
                if name in others and start < end and setting.grammar and counts[name] < _MOST_CHECKED:
                    counts[name] += 1
                    if not setting.grammar.value_of(name, line.text[start:end], setting.now, 0):
                        others[name].append(match_key(words_of(line.text[start:end])))
        closed = {
            name: Closed(min(_LEAST_TRUST + len(keys) / (counts[name] + 1), 1.0), sorted(set(keys)))
            for name, keys in others.items()
        }
        return Values(self.language, self.known, self.types, closed)

    def value(self, name: str, text: str, setting: ParseContext) -> Any:
        """The value of a concept's words, or else its text."""
        grammar = setting.grammar
        if grammar and name in grammar.concepts:
            found = self._by_rule(name, text, setting)
            if found and found.value is not None:
                return copy.deepcopy(found.value)
        timeless = self._timeless.get(name)
        if timeless is None:
            return text
        value = self._look_up(name, text, _ANY_TIME if timeless else setting.now)
        # A caller may change a dictionary or a list, so each gets its own.
        return copy.deepcopy(value) if isinstance(value, dict | list) else value

    def trust(self, span: Span, text: str, setting: ParseContext) -> float:
        """The probability of a span's value: less than 1 for a slip, or outside closed rules."""
        if span.value is not None or span.name not in self.closed or not setting.grammar:
            return 1.0
        if found := self._by_rule(span.name, text, setting):
            return found.trust
        closed = self.closed[span.name]
        return 1.0 if match_key(words_of(text)) in closed.others else closed.trust

    def is_closed(self, name: str) -> bool:
        """Whether the corpus bears out that a concept's values are those that the grammar has."""
        return name in self.closed and self.closed[name].trust < _TIGHTLY_CLOSED

    def _by_rule(self, name: str, text: str, setting: ParseContext) -> RuleValue | None:
        assert setting.grammar
        found = setting.grammar.value_of(name, text, setting.now, 0)
        if (
            found
            or not self.is_closed(name)
            or name in self.types
            or match_key(words_of(text)) in self.closed[name].others
        ):
            return found
        return setting.grammar.value_of(name, text, setting.now, 1)

    def depends_on_time(self, name: str) -> bool:
        """Whether the concept's value may change with when its words were said."""
        return not self._timeless.get(name, True)

    def of_span(self, span: Span, text: str, setting: ParseContext) -> Any:
        """The value that a path gives to a span, or else that of its words."""
        if span.value is None:
            return self.value(span.name, text, setting)
        return text if span.value == "null" else json.loads(span.value)

    def _find(self, name: str, text: str, now: datetime) -> Any:
        words = words_of(text)
        if name in self.known and (known := self.known[name].get(match_key(words))):
            return json.loads(known)
        found = (
            typed_value(words, self.types[name], value_finder(self.language), now)
            if name in self.types
            else None
        )
        return text if found is None else found.value

    def state(self) -> State:
        """What a model file holds."""
        return {"known": self.known, "types": self.types, "closed": self.closed}

    @classmethod
    def from_state(cls, state: State, language: str) -> "Values":
        """The rules that gave `state`."""
        known = typed(state["known"], dict[str, dict[str, str]])
        for value in {value for values in known.values() for value in values.values()}:
            finite_json(value)
        types = typed(state["types"], dict[str, tuple[list[str], bool]])
        closed = {
            name: Closed(*it)
            for name, it in typed(state["closed"], dict[str, tuple[float, list[str]]]).items()
        }
        if not all(0 <= it.trust <= 1 for it in closed.values()):
            raise ValueError("a value's trust is no probability")
        return cls(
            typed(language, str), known, {name: ConceptType(*it) for name, it in types.items()}, closed
        )


def doubt_reversed(text: str, concepts: list[Concept], language: str) -> None:
    """Lower the confidence of a date that ends a range, such as `Friday to Monday`, before its start."""
    for at in range(1, len(concepts)):
        start, end = concepts[at - 1], concepts[at]
        are_dates = type(end.value) is type(start.value) is str and _DATE(end.value) and _DATE(start.value)
        if are_dates and end.value < start.value and end.confidence:
            between = words_of(text[start.end : end.start])
            if not function_words(language).range_links.isdisjoint(between[:1]) and len(between) < 3:
                concepts[at] = replace(end, confidence=_LEAST_TRUST * end.confidence)


_DATE = re.compile(r"\d{4}-\d\d-\d\d").fullmatch
_ANY_TIME = datetime(2000, 1, 1)


def _is_timeless(concept_type: ConceptType | None) -> bool:
    return concept_type is None or not {"date", "time"}.intersection(concept_type.kinds)
