"""The parts of a report, which the terminal and the HTML page each draw in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Best(str):
    """A cell that stands out as the best of its row or column."""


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
