"""Sentences with their concepts marked in line, as formats without offsets hold them.

fstslu's marks are `[words](concept)` and `[words](concept=value)`.
Rasa's are `[words](entity)`, `[words](entity:value)` and `[words]{"entity": ...}`.
"""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fstslu.corpus.formats.jsonl import decode_json_line
from fstslu.corpus.parse import Concept, Parse, spoken_order
from fstslu.errors import FstsluWarning, InputError, suggestion

_PART = re.compile(
    r"""\\(?P<escaped>[\[\]()\\])
    | \[(?P<words>(?:\\.|[^\\\[\]])*+)\]\((?P<label>(?:"(?:\\.|[^\\"])*+"|[^()])*+)\)
    | (?P<broken>\]\() | [^\[\]\\]++ | .""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([\[\]()\\])")
SPACED_MARK = re.compile(r"""\[[^\[\]]++\]\s++(?:\([^()]++\)|\{\s*+["']entity)""")
"""A mark with a space before its label, which makes it plain text."""

_OBJECT = r"""\{(?:"(?:\\.|[^\\"])*+"|\{[^{}]*+\}|[^{}"])*+\}"""
_MARK = re.compile(
    rf"""\[(?P<words>[^\[\]]++)\]
    (?: \((?P<entity>[^:()]++)(?::(?P<value>[^()]++))?\) | (?P<object>{_OBJECT})
      | (?P<objects>\[\s*+{_OBJECT}(?:\s*+,\s*+{_OBJECT})*+\s*+\]) )""",
    re.VERBOSE,
)
_BROKEN = re.compile(r"""\][({]|\]\s++\{\s*+["']entity""")
_NAME = re.compile(r"(?P<entity>[^:#]+)(?::(?P<role>[^#]+))?(?:#(?P<group>.+))?")
_KEYS = ("entity", "role", "group", "value")


class Segment(NamedTuple):
    """Plain words have no `name`."""

    words: str
    name: str = ""
    value: Any = None


def join_segments(segments: Iterable[Segment]) -> tuple[str, tuple[Concept, ...]]:
    """The text and its concepts, which leave out the spaces at their segments' ends."""
    pieces, concepts, length = [], [], 0
    for padded, name, value in segments:
        if name:
            words, start = padded.strip(), length + len(padded) - len(padded.lstrip())
            concepts.append(Concept(name, words, start, start + len(words), value))
        pieces.append(padded)
        length += len(padded)
    return "".join(pieces), tuple(concepts)


def segments_of(parse: Parse) -> Iterator[Segment]:
    """The reverse of `join_segments`. A concept without words that lies inside another follows it."""
    reached = 0
    for concept in sorted(parse.concepts, key=spoken_order):
        if reached < concept.start:
            yield Segment(parse.text[reached : concept.start])
        yield Segment(concept.text, concept.name, concept.value)
        reached = max(reached, concept.end)
    if reached < len(parse.text):
        yield Segment(parse.text[reached:])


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


def _warn_of_broken_mark(words: str, place: str) -> None:
    """Say that words which were probably meant as a mark give no concept."""
    cause = f"{words.strip()[:60]!r} looks like a broken mark, and is read as plain words"
    warnings.warn(str(InputError(place, cause)), FstsluWarning, stacklevel=3)


def _segments(marked: str, place: str) -> Iterator[Segment]:
    for part in _PART.finditer(marked):
        if part["broken"]:
            raise InputError(place, "a mark is [words](concept) or [words](concept=value), and none nests")
        if part["words"] is None:
            if spaced := SPACED_MARK.match(marked, part.start()):
                _warn_of_broken_mark(spaced[0], place)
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


def split_name(concept: str) -> dict[str, str]:
    """A concept's `entity`, and its `role` and `group` if it has them.

    >>> split_name("city:departure")
    {'entity': 'city', 'role': 'departure'}
    """
    found = _NAME.fullmatch(concept)
    return {key: part for key, part in found.groupdict().items() if part} if found else {"entity": concept}


def read_rasa_marks(marked: str, place: str) -> Iterator[Segment]:
    """The segments of an example."""
    reached = 0
    for mark in _MARK.finditer(marked):
        yield _plain(marked[reached : mark.start()], place)
        reached = mark.end()
        if mark["entity"]:
            labels = [{"entity": mark["entity"], "value": mark["value"] and mark["value"].strip()}]
        else:
            listed = mark["objects"] or f"[{mark['object']}]"
            try:
                labels = decode_json_line(listed, place, or_array=True)
            except InputError:
                raise InputError(place, f"the mark {mark[0][:80]} is not valid JSON") from None
        if len(labels) > 1:
            cause = (
                f"{mark['words']!r} has {len(labels)} entities; concepts cannot overlap, so the first is kept"
            )
            warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=2)
        yield Segment(mark["words"], _name(labels[0], place), labels[0].get("value"))
    yield _plain(marked[reached:], place)


def write_rasa_marks(parse: Parse) -> str:
    """The example. Rasa has no escapes, so brackets that would make or break a mark become parentheses."""
    pieces = []
    for words, name, value in segments_of(parse):
        label = split_name(name) | ({} if value is None else {"value": value})
        is_concept = name and words.strip()
        if is_concept or _BROKEN.search(words) or "][" in words:
            words = words.replace("[", "(").replace("]", ")")
        if not is_concept:
            pieces.append(words)
        elif len(label) == 1 and not set(name).intersection(":()"):
            pieces.append(f"[{words}]({name})")
        else:
            pieces.append(f"[{words}]{json.dumps(label, ensure_ascii=False)}")
    return "".join(pieces)


def _plain(words: str, place: str) -> Segment:
    if _BROKEN.search(words) or SPACED_MARK.search(words):
        _warn_of_broken_mark(words, place)
    return Segment(words)


def _name(label: dict[str, Any], place: str) -> str:
    for key in label:
        if key not in _KEYS and (hint := suggestion(key, _KEYS, cutoff=0.7)):
            raise InputError(place, f"unknown key {key!r} in a mark{hint}")
    if any(type(label.get(key)) not in (str, int, type(None)) for key in _KEYS[:3]):
        raise InputError(place, "a mark's entity, role and group must be strings")
    entity, role, group = ("" if label.get(key) is None else str(label[key]).strip() for key in _KEYS[:3])
    if not entity:
        raise InputError(place, 'a mark has no "entity"')
    return entity + (role and f":{role}") + (group and f"#{group}")
