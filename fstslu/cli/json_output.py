"""JSON on standard output."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from fstslu._io.printing import UNPRINTABLE

_encode = json.JSONEncoder(ensure_ascii=False).encode


def print_json_lines(rows: Iterable[dict[str, Any]]) -> None:
    """Write one line for each row, in UTF-8 whatever the locale, and flush."""
    print_bytes(encode_json_lines(rows))


def encode_json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    """What `print_json_lines` writes."""
    return "".join(_escape_unprintable(_encode(row)) + "\n" for row in rows).encode()


def print_bytes(lines: bytes) -> None:
    """Write encoded lines, and flush."""
    sys.stdout.buffer.write(lines)
    sys.stdout.buffer.flush()


def _escape_unprintable(line: str) -> str:
    """JSON lets through some characters that terminals obey or that readers take for line ends."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
