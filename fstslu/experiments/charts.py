"""Charts as inline SVG, coloured by the page's style sheet."""

import math
from collections.abc import Sequence
from html import escape

from fstslu.experiments.sections import Bar, Curve, Interval

# In pixels: labels end at _LEFT, and marks lie between there and _RIGHT.
_WIDTH, _ROW = 400, 26
_LEFT, _RIGHT = 140, 355
_LABEL_CHARACTERS = 56
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 45, 375, 10, 210
_COLOURS, _DASHES = 4, ("none", "6 4", "2 3")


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


def curve_chart(title: str, curves: Sequence[Curve]) -> str:
    """Lines over a logarithmic axis of sizes, with a legend below."""
    sizes = [size for size, _ in curves[0].points]
    ticks = _round_ticks([rate for curve in curves for _, rate in curve.points])

    def x(size: int) -> float:
        share = math.log(size / sizes[0], sizes[-1] / sizes[0]) if len(sizes) > 1 else 0.5
        return round(_PLOT_LEFT + share * (_PLOT_RIGHT - _PLOT_LEFT), 1)

    def y(rate: float) -> float:
        share = (rate - ticks[0]) / (ticks[-1] - ticks[0])
        return round(_PLOT_BOTTOM - share * (_PLOT_BOTTOM - _PLOT_TOP), 1)

    marks = [_text((_PLOT_LEFT + _PLOT_RIGHT) / 2, _PLOT_BOTTOM + 1.3 * _ROW, "Training utterances")]
    for tick in ticks:
        marks.append(f'<path class="grid" d="M{_PLOT_LEFT} {y(tick)}H{_PLOT_RIGHT}"/>')
        marks.append(_text(_PLOT_LEFT - 10, y(tick), str(tick), "end"))
    labelled = math.inf
    for size in reversed(sizes):
        # Close sizes would print over each other.
        if labelled - x(size) > 40:
            marks.append(_text(labelled := x(size), _PLOT_BOTTOM + 0.6 * _ROW, f"{size:,}"))
    for number, (label, points) in enumerate(curves):
        places, row = (
            [(x(size), y(rate)) for size, rate in points],
            _PLOT_BOTTOM + (2.3 + 0.8 * number) * _ROW,
        )
        line = "L".join(f"{across} {down}" for across, down in places)
        dashes = _DASHES[number // _COLOURS % len(_DASHES)]
        marks += [
            f'<g class="curve c{number % _COLOURS}" stroke-width="2" stroke-dasharray="{dashes}">',
            f'<path d="M{line}M{_PLOT_LEFT} {row:.1f}h28"/>',
            *(f'<circle cx="{across}" cy="{down}" r="3"/>' for across, down in places),
            "</g>",
            _text(_PLOT_LEFT + 36, row, label, "start"),
        ]
    return _svg(title, round(_PLOT_BOTTOM + (2 + 0.8 * len(curves)) * _ROW), marks)


def _round_ticks(rates: Sequence[float]) -> range:
    """Two or more round percentages that enclose the rates."""
    step = next((it for it in (1, 2, 5, 10) if max(rates) - min(rates) <= 5 * it), 20)
    first, last = math.floor(min(rates) / step), math.ceil(max(rates) / step)
    if first == last:
        first, last = (first - 1, last) if first else (0, 1)
    return range(first * step, last * step + 1, step)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    # SVG does not wrap, and the end of a path is what tells files apart.
    half = _LABEL_CHARACTERS // 2
    shown = text if len(text) <= _LABEL_CHARACTERS else f"{text[:half]}…{text[-half:]}"
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(shown)}</text>'


def _svg(title: str, height: int, marks: list[str]) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">{"".join(marks)}</svg>'
    )
