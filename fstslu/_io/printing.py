"""Text made harmless to a terminal."""

import io
import re
from typing import Any, BinaryIO, cast

# Controls, line separators, direction overrides, and the stand-ins for bytes that were not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WITHIN_FIELDS = re.compile(rf"(?![\t\n]){UNPRINTABLE.pattern}")


def printable(text: str, escaped: re.Pattern[str] = UNPRINTABLE) -> str:
    """The text with each character that a terminal would obey spelt out, as in `\\x1b`."""
    return escaped.sub(lambda found: ascii(found[0])[1:-1], text)


def terminal_safe(file: BinaryIO) -> BinaryIO:
    """The file itself, unless it is a terminal, which gets `printable` text with its tabs and line feeds."""
    return cast(BinaryIO, _Terminal(file)) if file.isatty() else file


class _Terminal(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(printable(str(data, "utf-8", "backslashreplace"), _WITHIN_FIELDS).encode())
        return len(data)
