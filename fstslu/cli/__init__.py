"""The `fstslu` command.

Every run imports every command's module, so those import Rich, NumPy and Numba only inside functions.
"""

import atexit
import gc
import os
import sys
import warnings

from fstslu.cli.messages import say, show_warning
from fstslu.errors import FstsluError, FstsluWarning

_INTERRUPTED = 130


def main() -> None:
    """Run the command line, and turn every expected failure into one line and an exit status."""
    prepare_process()
    try:
        from fstslu.cli.app import app

        app(prog_name="fstslu")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except FstsluError as error:
        say(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        # Typer has dealt with broken pipes; this is a full disk or the like.
        say(f"error: {error}")
        _discard_unwritten_output()
        sys.exit(1)


def prepare_process() -> None:
    """Settings for the command's own process, and for each of its workers."""
    _collect_garbage_rarely()
    warnings.showwarning = show_warning
    warnings.simplefilter("default", FstsluWarning)


def _collect_garbage_rarely() -> None:
    """Numba's many objects are never garbage, and searching them slows both start-up and exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _discard_unwritten_output() -> None:
    """Python flushes once more as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
