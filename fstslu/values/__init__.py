"""From a concept's words to its value, by the same rules for every system."""

import copy
import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from fstslu.corpus import Parse
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.compiled import Grammar
from fstslu.lattice import Span
from fstslu.storage import State, finite_json, typed
from fstslu.systems.protocol import Setting
from fstslu.text import match_key, words_of
from fstslu.values.kinds import ConceptType, typed_value


class Values:
    """The grammar's rule comes first, then the corpus's value for the words, then the concept's type.

    `known` maps a concept's name and the match key of its words to a value, as JSON.
    """

    def __init__(
        self, language: str, known: dict[str, dict[str, str]], types: dict[str, ConceptType]
    ) -> None:
        self.language, self.known, self.types = language, known, types
        self.names = frozenset([*known, *types])
        """The concepts whose value may not be their text, a grammar's aside."""
        self._timeless = {name: _is_timeless(types.get(name)) for name in self.names}
        if types:
            value_finder(language).prepare()
        self._look_up = lru_cache(maxsize=1 << 14)(self._find)

    @classmethod
    def learn(cls, corpus: Sequence[Parse], grammar: Grammar | None, language: str) -> "Values":
        """The rules that a grammar states and a corpus shows."""
        from fstslu.values.learning import learn_known, learn_types

        stated = {
            name: ConceptType(kinds, True)
            for name, kinds in (grammar.concepts if grammar else {}).items()
            if kinds
        }
        types = learn_types(corpus, language) | stated
        return cls(language, learn_known(corpus, types), types)

    def value(self, name: str, text: str, setting: Setting) -> Any:
        """The value of a concept's words, or else its text."""
        grammar = setting.grammar
        if grammar and name in grammar.concepts:
            value = grammar.value_of(name, text, setting.now)
            if value is not None:
                return copy.deepcopy(value)
        timeless = self._timeless.get(name)
        if timeless is None:
            return text
        value = self._look_up(name, text, _ANY_TIME if timeless else setting.now)
        # A caller may change a dictionary or a list, so each gets its own.
        return copy.deepcopy(value) if isinstance(value, dict | list) else value

    def depends_on_time(self, name: str) -> bool:
        """Whether the concept's value may change with when its words were said."""
        return not self._timeless.get(name, True)

    def of_span(self, span: Span, text: str, setting: Setting) -> Any:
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
        return {"known": self.known, "types": self.types}

    @classmethod
    def from_state(cls, state: State, language: str) -> "Values":
        """The rules that gave `state`."""
        known = typed(state["known"], dict[str, dict[str, str]])
        for value in {value for values in known.values() for value in values.values()}:
            finite_json(value)
        types = typed(state["types"], dict[str, tuple[list[str], bool]])
        return cls(typed(language, str), known, {name: ConceptType(*it) for name, it in types.items()})


_ANY_TIME = datetime(2000, 1, 1)


def _is_timeless(concept_type: ConceptType | None) -> bool:
    return concept_type is None or not {"date", "time"}.intersection(concept_type.kinds)
