"""When a hypothesis's concept has the name and value of a reference's."""

import unicodedata
from typing import Any

from fstslu.corpus import Concept
from fstslu.text import words_of


def same_name_and_value(reference: Concept, hypothesis: Concept) -> bool:
    """Compare values where the reference has one, and otherwise words."""
    if reference.name != hypothesis.name:
        return False
    if reference.value is None:
        return reference.text == hypothesis.text or words_of(reference.text) == words_of(hypothesis.text)
    return _same_value(reference.value, hypothesis.text if hypothesis.value is None else hypothesis.value)


def _same_value(expected: Any, found: Any) -> bool:
    if isinstance(expected, str) and isinstance(found, str):
        return _fold(expected) == _fold(found)
    if isinstance(expected, dict) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(_same_value(expected[k], found[k]) for k in expected)
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
        return len(expected) == len(found) and all(map(_same_value, expected, found))
    # To Python, True is 1.
    return isinstance(expected, bool) == isinstance(found, bool) and expected == found


def _fold(value: str) -> str:
    return unicodedata.normalize("NFD", value).casefold()
