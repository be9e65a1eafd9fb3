"""Cutting a stream into runs, without losing what came before an error."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fstslu.errors import FstsluError

Item = TypeVar("Item")


def runs(
    items: Iterable[Item],
    size: int,
    *,
    weight: Callable[[Item], int] | None = None,
    alike: Callable[[Item, Item], bool] | None = None,
) -> Iterator[list[Item]]:
    """Runs that end once they hold `size` items, or that `weight`, and whose items are `alike`.

    A full run is given without reading further. If the stream fails, the run so far comes before the error.
    """
    run: list[Item] = []
    held = 0
    try:
        for item in items:
            if alike and run and not alike(run[0], item):
                yield run
                run, held = [], 0
            run.append(item)
            held += weight(item) if weight else 1
            if held >= size:
                yield run
                run, held = [], 0
    except FstsluError:
        if run:
            yield run
        raise
    if run:
        yield run
