"""The `fstslu` command.

Every run imports every command's module, so those import Rich, NumPy and Numba only inside functions.
"""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator

from fstslu.cli.outputs import say, show_warning
from fstslu.errors import FstsluError, FstsluWarning

_INTERRUPTED = 130
# Under a memory cap, loading a library or starting a thread fails without a MemoryError.
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "Cannot allocate memory", "can't start new thread")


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
    except Exception as error:
        for cause in _causes(error):
            # A signal that arrives during a kernel comes out as the cause of a SystemError.
            if isinstance(cause, KeyboardInterrupt | SystemExit):
                sys.exit(cause.code if isinstance(cause, SystemExit) else _INTERRUPTED)
            if isinstance(cause, MemoryError) or any(sign in str(cause) for sign in _SIGNS_OF_NO_MEMORY):
                say("error: out of memory" + f": {cause}" * bool(str(cause)))
                sys.exit(1)
        if not isinstance(error, OSError):
            raise
        # Typer has dealt with broken pipes; this is a full disk or the like.
        say(f"error: {error}")
        _discard_unwritten_output()
        sys.exit(1)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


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
