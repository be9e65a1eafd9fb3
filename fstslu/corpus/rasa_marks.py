"""Rasa's marks: `[words](entity)`, `[words](entity:value)` and `[words]{"entity": ...}`.

A role and a group become part of the concept's name, as in `city:departure` and `topping#2`.
"""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from fstslu.corpus.json_lines import decode_json_line
from fstslu.corpus.marked import SPACED_MARK, warn_of_broken_mark
from fstslu.corpus.parse import Parse
from fstslu.corpus.segments import Segment, segments_of
from fstslu.errors import FstsluWarning, InputError, suggestion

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
        warn_of_broken_mark(words, place)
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
