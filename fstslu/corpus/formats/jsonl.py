"""fstslu's own corpus format, JSON Lines: from a line to a checked utterance and its partition.

A line holds one object, and only what can be written out again as JSON.
"""

import json
import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from fstslu._io.files import FilePath, read_lines
from fstslu.corpus.parse import Concept, Parse, Utterance, check_spans, spoken_order
from fstslu.errors import FstsluWarning, InputError

MAX_NESTING = 100
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} deep"

_KEYS = frozenset({"id", "text", "intent", "concepts", "confidence", "now", "context", "lists"})
_CONCEPT_KEYS = frozenset({"name", "text", "start", "end", "value", "confidence"})
_OTHER_TOOLS_KEYS = {"entities": "concepts", "slots": "concepts", "spans": "concepts", "label": "intent"}

_OTHER_NAMES = {"valid": "dev", "validation": "dev"}


def read_json_lines(path: FilePath) -> Iterator[tuple[str, dict[str, Any]]]:
    """Stream (`file:line`, object) for each line that is not blank. `-` is standard input."""
    return decode_json_lines(read_lines(path))


def decode_json_lines(lines: Iterable[tuple[str, str]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """`read_json_lines` for lines that are already being read."""
    return ((place, decode_json_line(line, place)) for place, line in lines if line and not line.isspace())


def decode_json_line(line: str, place: str, *, or_array: bool = False) -> Any:
    """The object on one line, or the array if that is allowed."""
    try:
        # Files joined with `cat` keep their byte-order marks.
        row = _decode(line.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        cause = f"broken JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        is_whole = line.lstrip().startswith("{") and line.rstrip().endswith("}")
        raise InputError(place, cause if is_whole else f"{cause}; {_one_object_hint(line)}") from None
    except ValueError as error:
        raise InputError(place, f"broken JSON: {error}") from None
    except RecursionError:
        raise InputError(place, _TOO_DEEP) from None
    if type(row) is not dict and not (or_array and type(row) is list):
        raise InputError(place, _one_object_hint(line))
    if len(line) > 2 * MAX_NESTING and line.count("[") + line.count("{") > MAX_NESTING:
        _check_nesting(row, place)
    if "\\u" in line and ("\\ud" in line or "\\uD" in line):
        _check_surrogates(row, place)
    return row


def same_json(first: Any, second: Any) -> bool:
    """Whether two pieces of JSON data are written alike. To Python, 1, 1.0 and True are equal."""
    return first is second or (first == second and repr(first) == repr(second))


def _one_object_hint(line: str) -> str:
    hint = "each line must hold one whole JSON object"
    return f"{hint} (jq -c '.[]' converts an array)" if line.lstrip().startswith("[") else hint


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"{literal} is not a finite number")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def _check_nesting(row: dict[str, Any] | list[Any], place: str) -> None:
    level: list[Any] = [row]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is list or type(child) is dict
        ]
        if not level:
            return
    raise InputError(place, _TOO_DEEP)


def _check_surrogates(row: dict[str, Any] | list[Any], place: str) -> None:
    try:
        json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        code = ord(error.object[error.start])
        raise InputError(place, f"\\u{code:04x} is half of a surrogate pair, not a character") from None


def read_utterance(row: dict[str, Any], place: str) -> Utterance:
    """The utterance that a corpus line describes."""
    if not _KEYS.issuperset(row):
        _refuse_misnamed_keys(row, _KEYS, place)
    text = read_string(row, "text", place)
    listed = row.get("concepts")
    if listed is not None and type(listed) is not list:
        raise _wrong_type(row, "concepts", "a list", place)
    concepts = _read_concepts(listed, text, place) if listed else ()
    intent = read_intent(row, place)
    confidence = _read_confidence(row, place) if "confidence" in row else None
    out_of_scope = intent is None and "intent" in row
    return Utterance(text, intent, concepts, confidence, out_of_scope, *_read_extras(row, place), place)


def read_extras(row: dict[str, Any], place: str) -> dict[str, Any]:
    """A row's checked `id`, `now` (as a datetime), `context` and `lists`; None for each that it lacks."""
    return dict(zip(("id", "now", "context", "lists"), _read_extras(row, place), strict=True))


def read_string(row: dict[str, Any], key: str, place: str) -> str:
    """A string that the row must have."""
    value = row.get(key)
    if type(value) is not str:
        raise _wrong_type(row, key, "a string", place)
    return value


def read_intent(row: dict[str, Any], place: str) -> str | None:
    """The row's intent. Data set exports number their classes, so a whole number is a name too."""
    intent = row.get("intent")
    if type(intent) is str and (name := intent.strip()):
        return name
    if intent is None:
        return None
    if type(intent) is int:
        return str(intent)
    raise _wrong_type(row, "intent", "a name, or null for out of scope", place)


def _read_extras(row: dict[str, Any], place: str) -> tuple[Any, Any, Any, Any]:
    identifier, now, context, lists = row.get("id"), row.get("now"), row.get("context"), row.get("lists")
    if identifier is not None and type(identifier) not in (str, int):
        raise _wrong_type(row, "id", "a string or a whole number", place)
    if now is not None:
        try:
            now = datetime.fromisoformat(now)
        except (TypeError, ValueError):
            raise _wrong_type(row, "now", "a date and time such as 2027-01-02T09:00", place) from None
    if context is not None and type(context) is not dict:
        raise _wrong_type(row, "context", "an object", place)
    if lists is not None:
        _check_lists(row, place)
    return identifier, now, context, lists


def _read_concepts(entries: list[Any], text: str, place: str) -> tuple[Concept, ...]:
    concepts = []
    reached = 0
    needs_checking = False  # Most lines are in order and right, and reading them is all that they cost.
    for entry in entries:
        if type(entry) is not dict:
            raise InputError(
                place, f"a concept must be an object with name, start and end, not {_show(entry)}"
            )
        if not _CONCEPT_KEYS.issuperset(entry):
            _refuse_misnamed_keys(entry, _CONCEPT_KEYS, place)
        name, start, end, words = entry.get("name"), entry.get("start"), entry.get("end"), entry.get("text")
        if type(name) is not str or not (name := name.strip()):
            raise _wrong_type(entry, "name", "a name", place, owner="a concept's ")
        if type(start) is not int or type(end) is not int:
            start, end = _read_offset(entry, "start", place), _read_offset(entry, "end", place)
        if words is None:
            words = text[start:end]
        if words != text[start:end] or not reached <= start <= end <= len(text):
            needs_checking = True
        reached = end
        confidence = _read_confidence(entry, place) if "confidence" in entry else None
        concepts.append(Concept(name, words, start, end, entry.get("value"), confidence))
    if needs_checking:
        concepts.sort(key=spoken_order)
        check_spans(Parse(text, None, tuple(concepts)), place)
    return tuple(concepts)


def _read_offset(entry: dict[str, Any], key: str, place: str) -> int:
    offset: Any = entry.get(key)
    # Data frames write whole numbers as 7.0, and spreadsheets as "7".
    if type(offset) is str and offset.isdecimal():
        offset = float(offset)
    if type(offset) is int or (type(offset) is float and offset.is_integer()):
        return int(offset)
    raise _wrong_type(entry, key, "a whole number", place, owner="a concept's ")


def _read_confidence(row: dict[str, Any], place: str) -> float | None:
    confidence = row["confidence"]
    if confidence is not None and type(confidence) not in (int, float):
        raise _wrong_type(row, "confidence", "a number", place)
    return confidence


def _check_lists(row: dict[str, Any], place: str) -> None:
    if type(row["lists"]) is not dict:
        raise _wrong_type(row, "lists", "an object that maps names to lists", place)
    for name, entries in row["lists"].items():
        if type(entries) is not list:
            raise InputError(place, f'list "{name}" must be a list of entries, not {_show(entries)}')
        for entry in entries:
            if type(entry.get("text") if type(entry) is dict else entry) is not str:
                cause = f'an entry of list "{name}" must be a string or have a "text", not {_show(entry)}'
                raise InputError(place, cause)


def _refuse_misnamed_keys(row: dict[str, Any], known: frozenset[str], place: str) -> None:
    """Unknown keys are the user's own, unless ignoring one would lose labels."""
    for key in row:
        meant = _meant_key(key, known)
        if meant is not None and meant not in row:
            raise InputError(place, f'unknown key "{key}"; did you mean "{meant}"?')


@lru_cache(maxsize=256)
def _meant_key(key: str, known: frozenset[str]) -> str | None:
    folded = key.strip().lower()
    if _OTHER_TOOLS_KEYS.get(folded) in known:
        return _OTHER_TOOLS_KEYS[folded]
    if folded in known:
        return folded
    # "content" and "list" are near "context" and "lists", but they are words of their own.
    labels = known & {"intent", "concepts", "value"}
    return next(iter(get_close_matches(folded, labels, n=1, cutoff=0.82)), None)


def _wrong_type(row: dict[str, Any], key: str, expected: str, place: str, owner: str = "") -> InputError:
    if key not in row:
        return InputError(place, f'{owner}"{key}" is missing')
    return InputError(place, f'{owner}"{key}" must be {expected}, not {_show(row[key])}')


def _show(value: Any) -> str:
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def read_partition(row: dict[str, Any], place: str) -> str | None:
    """The partition that a row says it belongs to."""
    return None if row.get("partition") is None else _usual_name(read_string(row, "partition", place))


def choose_partition(
    utterances: list[Utterance],
    partitions: Sequence[str | None],
    file_name: str,
    *,
    required: str | None,
    preferred: str | None,
) -> list[Utterance]:
    """The utterances that `read_corpus` returns, given each one's partition."""
    sizes = Counter(name for name in partitions if name is not None)
    if required == "all" or (required is None and len(sizes) < 2):
        return utterances
    wanted = _usual_name(required or preferred or "train")
    found = ", ".join(f"{name} ({size})" for name, size in sorted(sizes.items())) or "no partitions"
    if wanted not in sizes:
        raise InputError(file_name, f"there is no {wanted!r} partition; the file has {found}")
    if None in partitions:
        raise InputError(utterances[partitions.index(None)].place, '"partition" is missing on this line')
    if required is None and preferred is None:
        warnings.warn(
            f"{file_name}: the file mixes {found}; reading only train. "
            'Choose with partition="train", "dev", "test" or "all"',
            FstsluWarning,
            stacklevel=3,
        )
    return [utterance for utterance, name in zip(utterances, partitions, strict=True) if name == wanted]


def _usual_name(name: str) -> str:
    folded = name.strip().lower()
    return _OTHER_NAMES.get(folded, folded)
