"""One-line messages on standard error."""

import sys

from fstslu._io.printing import printable
from fstslu.errors import FstsluWarning


def say(message: str) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, category: type[Warning], *_source: object, **_named: object) -> None:
    """Stands in for `warnings.showwarning`, whose file and source line mean nothing to a user."""
    kind = "" if issubclass(category, FstsluWarning) else f"{category.__name__}: "
    say(f"warning: {kind}{message}")
