"""The parts of a report, which the terminal and the HTML page each draw in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Best(str):
    """A cell that stands out as the best of its row or column."""


def figure_cell(rate: float | None, *, best: bool = False) -> str:
    """A rate to one decimal, or a dash where there is none."""
    written = "-" if rate is None else f"{rate:.1f}"
    return Best(written) if best else written


class Bar(NamedTuple):
    """`kind` picks the colour: `system`, `combination` or `oracle`."""

    label: str
    value: float
    kind: str


class Interval(NamedTuple):
    """An estimate and its bounds, drawn against zero."""

    label: str
    value: float
    low: float
    high: float


class Curve(NamedTuple):
    """A rate at each of some sizes, smallest first. The curves of one chart have the same sizes."""

    label: str
    points: Sequence[tuple[int, float]]


@dataclass(frozen=True)
class Section:
    """A table of plain text, and perhaps a chart. The first `names` columns hold names, the rest figures."""

    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    chart_title: str = ""
    bars: Sequence[Bar] = ()
    intervals: Sequence[Interval] = ()
    curves: Sequence[Curve] = ()
