"""Sentences with their concepts marked in line: `[words](concept)` or `[words](concept=value)`."""

import json
import re
from typing import Any

from fstslu.corpus.parse import Concept, Parse
from fstslu.errors import InputError

_PART = re.compile(
    r"""\\(?P<escaped>[\[\]()\\])
    | \[(?P<words>(?:\\.|[^\\\[\]])*+)\]\((?P<label>(?:"(?:\\.|[^\\"])*+"|[^()])*+)\)
    | (?P<broken>\]\() | .""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([\[\]()\\])")


def read_marked(marked: str, place: str, intent: str | None = None) -> Parse:
    """The text without its marks, and their concepts. A value that is not JSON is a string.

    Brackets that are no mark are text, and so is one after a backslash.

    >>> read_marked("for [two](nights=2) nights", "a.gram:3").concepts
    (Concept(name='nights', text='two', start=4, end=7, value=2, confidence=None),)
    """
    text, concepts = "", []
    for part in _PART.finditer(marked):
        if part["broken"]:
            raise InputError(place, "a mark is [words](concept) or [words](concept=value), and none nests")
        if part["words"] is None:
            text += part["escaped"] or part[0]
            continue
        name, equals, value = (it.strip() for it in part["label"].partition("="))
        if not name or (equals and not value):
            raise InputError(place, f"the mark {part[0]} has no {'value' if name else 'concept name'}")
        padded = _ESCAPE.sub(r"\1", part["words"])
        words, start = padded.strip(), len(text) + len(padded) - len(padded.lstrip())
        concepts.append(Concept(name, words, start, start + len(words), _value(value) if equals else None))
        text += padded
    return Parse(text, intent, tuple(concepts))


def _value(written: str) -> Any:
    try:
        value = json.loads(written)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which are not JSON.
    except (ValueError, RecursionError):
        return written
    return value
