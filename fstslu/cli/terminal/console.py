"""The console for results, and the way users' text gets onto it."""

import io
import sys

from rich.console import Console
from rich.text import Text

from fstslu._io.printing import printable


def results_console() -> Console:
    """A console on standard output that reads no markup or emoji codes into what it is given."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(markup=False, emoji=False, highlight=False)


def literal(text: object, style: str = "") -> Text:
    """Text from a user or a file, to be shown and never obeyed."""
    return Text(printable(str(text)), style=style)
