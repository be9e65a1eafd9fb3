"""One-line messages on standard error, and text made harmless to a terminal."""

import re
import sys

from fstslu.errors import FstsluWarning

# Controls, line separators, direction overrides, and the stand-ins for bytes that were not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each character that a terminal would obey spelt out, as in `\\x1b`."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, category: type[Warning], *_source: object, **_named: object) -> None:
    """Stands in for `warnings.showwarning`, whose file and source line mean nothing to a user."""
    kind = "" if issubclass(category, FstsluWarning) else f"{category.__name__}: "
    say(f"warning: {kind}{message}")
