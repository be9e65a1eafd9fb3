"""JSON Lines: one object a line, holding only what can be written out again as JSON."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from fstslu._io.files import FilePath, read_lines
from fstslu.errors import InputError

MAX_NESTING = 100
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} deep"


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
