"""Sentences with their concepts marked in line: `[words](concept)` or `[words](concept=value)`."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from fstslu.corpus.parse import Parse
from fstslu.corpus.segments import Segment, join_segments, segments_of
from fstslu.errors import FstsluWarning, InputError

_PART = re.compile(
    r"""\\(?P<escaped>[\[\]()\\])
    | \[(?P<words>(?:\\.|[^\\\[\]])*+)\]\((?P<label>(?:"(?:\\.|[^\\"])*+"|[^()])*+)\)
    | (?P<broken>\]\() | [^\[\]\\]++ | .""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([\[\]()\\])")
SPACED_MARK = re.compile(r"""\[[^\[\]]++\]\s++(?:\([^()]++\)|\{\s*+["']entity)""")
"""A mark with a space before its label, which makes it plain text."""


def read_marked(marked: str, place: str, intent: str | None = None) -> Parse:
    """The text without its marks, and their concepts. A value that is not JSON is a string.

    Brackets that are no mark are text, and so is one after a backslash.

    >>> read_marked("for [two](nights=2) nights", "a.gram:3").concepts
    (Concept(name='nights', text='two', start=4, end=7, value=2, confidence=None),)
    """
    text, concepts = join_segments(_segments(marked, place))
    return Parse(text, intent, concepts)


def write_marked(parse: Parse) -> str:
    """The reverse of `read_marked`. Signs that a name cannot hold become `_`."""
    pieces = []
    for words, name, value in segments_of(parse):
        escaped = re.sub(r"[\[\]\\]", r"\\\g<0>", words)
        label = re.sub(r'[()="]', "_", name) + ("" if value is None else f"={_written(value)}")
        pieces.append(f"[{escaped}]({label})" if name else escaped)
    return "".join(pieces)


def warn_of_broken_mark(words: str, place: str) -> None:
    """Say that words which were probably meant as a mark give no concept."""
    cause = f"{words.strip()[:60]!r} looks like a broken mark, and is read as plain words"
    warnings.warn(str(InputError(place, cause)), FstsluWarning, stacklevel=3)


def _segments(marked: str, place: str) -> Iterator[Segment]:
    for part in _PART.finditer(marked):
        if part["broken"]:
            raise InputError(place, "a mark is [words](concept) or [words](concept=value), and none nests")
        if part["words"] is None:
            if spaced := SPACED_MARK.match(marked, part.start()):
                warn_of_broken_mark(spaced[0], place)
            yield Segment(part["escaped"] or part[0])
            continue
        name, equals, value = (it.strip() for it in part["label"].partition("="))
        if not name or (equals and not value):
            raise InputError(place, f"the mark {part[0]} has no {'value' if name else 'concept name'}")
        yield Segment(_ESCAPE.sub(r"\1", part["words"]), name, _value(value) if equals else None)


def _written(value: Any) -> str:
    is_bare = isinstance(value, str) and re.fullmatch(r"\w([\w .:-]*\w)?", value) and _value(value) == value
    return value if is_bare else json.dumps(value, ensure_ascii=False)


def _value(written: str) -> Any:
    try:
        value = json.loads(written)
        # Python reads NaN, 1e999 and half a surrogate pair, none of which can be written again.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return written
    return value
