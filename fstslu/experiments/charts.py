"""Charts as inline SVG, coloured by the page's style sheet."""

from collections.abc import Sequence
from html import escape

from fstslu.experiments.sections import Bar, Interval

# In pixels: labels end at _LEFT, and marks lie between there and _RIGHT.
_WIDTH, _ROW = 400, 26
_LEFT, _RIGHT = 120, 350
_LABEL_CHARACTERS = 56


def bar_chart(title: str, bars: Sequence[Bar]) -> str:
    """Horizontal bars from zero, each with its value."""
    scale = (_RIGHT - _LEFT) / (max(bar.value for bar in bars) or 1)
    marks = []
    for row, (label, value, kind) in enumerate(bars):
        y, length = (row + 0.5) * _ROW, value * scale
        marks += [
            _text(_LEFT - 8, y, label, "end"),
            f'<rect class="{kind}" x="{_LEFT}" y="{y - 8}" width="{length:.1f}" height="16" rx="2"/>',
            _text(_LEFT + length + 6, y, f"{value:,}" if isinstance(value, int) else f"{value:.1f}", "start"),
        ]
    return _svg(title, len(bars) * _ROW, marks)


def interval_chart(title: str, intervals: Sequence[Interval]) -> str:
    """A labelled dot and its interval on each row, with zero in the middle."""
    reach = max(abs(bound) for it in intervals for bound in (it.low, it.value, it.high)) or 1
    height = 2 * _ROW * len(intervals)

    def x(value: float) -> float:
        return round(_WIDTH / 2 + value / reach * (_WIDTH / 2 - 30), 1)

    marks = [
        _text(x(tick), height + _ROW / 2, f"{tick:+.2f}" if tick else "0") for tick in (-reach, 0, reach)
    ]
    for row, (label, value, low, high) in enumerate(intervals):
        y = (2 * row + 1.4) * _ROW
        marks += [
            _text(x(0), y - 0.9 * _ROW, label),
            f'<path class="axis" d="M{x(-reach)} {y:.1f}H{x(reach)}M{x(0)} {y - 12:.1f}v24"/>',
            f'<path class="interval" d="M{x(low)} {y:.1f}H{x(high)}"/>',
            f'<circle class="combination" cx="{x(value)}" cy="{y:.1f}" r="5"/>',
        ]
    return _svg(title, height + _ROW, marks)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    # SVG does not wrap, and the end of a path is what tells files apart.
    half = _LABEL_CHARACTERS // 2
    shown = text if len(text) <= _LABEL_CHARACTERS else f"{text[:half]}…{text[-half:]}"
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(shown)}</text>'


def _svg(title: str, height: int, marks: list[str]) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">{"".join(marks)}</svg>'
    )
