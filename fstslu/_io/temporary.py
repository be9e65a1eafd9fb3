"""Temporary files that do not outlast a SIGTERM or a SIGHUP."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_open_blocks = 0


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """In the block, a signal that would kill the process raises `SystemExit`, so that it can clean up.

    Only in the block, since Python's handlers wait for native code to return. A program's own handlers stay.
    """
    global _open_blocks
    _open_blocks += 1
    try:
        _replace_handlers(signal.SIG_DFL, _exit)
        yield
    finally:
        _open_blocks -= 1
        if not _open_blocks:
            _replace_handlers(_exit, signal.SIG_DFL)


@contextmanager
def temporary_folder() -> Iterator[str]:
    """A folder that lasts as long as the block."""
    import tempfile

    with exit_on_signals(), tempfile.TemporaryDirectory(prefix="fstslu-") as folder:
        yield folder


def _replace_handlers(old: "signal._HANDLER", new: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if signal.getsignal(number) is old:
                signal.signal(number, new)


def _exit(number: int, _frame: object) -> None:
    # `timeout` sends its signal twice, and the second must not interrupt the cleaning up.
    if not isinstance(sys.exc_info()[1], SystemExit):
        sys.exit(128 + number)
