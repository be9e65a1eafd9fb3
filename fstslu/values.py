"""From a concept's words to its value, by the same rules for every system."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fstslu.corpus import Parse
from fstslu.storage import State
from fstslu.text import match_key, words_of

# What these stand for depends on when the words were said.
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d")


def _is_date_or_time(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value.keys() & {"day", "hour"}) or any(map(_is_date_or_time, value.values()))
    if isinstance(value, list):
        return any(map(_is_date_or_time, value))
    return isinstance(value, str) and bool(_DATE_OR_TIME.match(value))


class Values:
    """`known` maps a concept's name and the match key of its words to a value, as JSON."""

    def __init__(self, known: dict[str, dict[str, str]]) -> None:
        self.known = known
        self._look_up = lru_cache(maxsize=1 << 14)(self._find)

    @classmethod
    def learn(cls, corpus: Iterable[Parse]) -> "Values":
        """Remember the commonest value that the corpus gives to the same words."""
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for line in corpus:
            for concept in line.concepts:
                if concept.value is not None and not _is_date_or_time(concept.value):
                    key = match_key(words_of(line.text[concept.start : concept.end]))
                    counts[concept.name, key][json.dumps(concept.value)] += 1
        known: dict[str, dict[str, str]] = defaultdict(dict)
        for (name, key), values in counts.items():
            known[name][key] = values.most_common(1)[0][0]
        return cls(dict(known))

    def _find(self, name: str, text: str) -> Any:
        value = self.known[name].get(match_key(words_of(text)))
        return text if value is None else json.loads(value)

    def value(self, name: str, text: str) -> Any:
        """The value of a concept's words, or else its text."""
        if name not in self.known:
            return text
        value = self._look_up(name, text)
        # A caller may change a dictionary or a list, so each gets its own.
        return self._find(name, text) if isinstance(value, dict | list) else value

    def state(self) -> State:
        """What a model file holds."""
        return {"known": self.known}

    @classmethod
    def from_state(cls, state: State) -> "Values":
        """The rules that gave `state`."""
        return cls(state["known"])
