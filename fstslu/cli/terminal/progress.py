"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(*, wanted: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Give a `progress(step, done, total)` that draws only on a terminal. A total of 0 is unknown."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda step, done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
    task, current_step = bar.add_task("starting", total=None, count=""), ""

    def progress(step: str, done: int, total: int) -> None:
        nonlocal task, current_step
        count = f"{done:,}/{total:,}" if total else f"{done:,}"
        if step != current_step:
            # A new task, since Rich cannot take a total away or restart a finished clock.
            bar.remove_task(task)
            task, current_step = bar.add_task(step, total=total or None, count=count), step
        bar.update(task, completed=done, count=count)

    with bar:
        yield progress
