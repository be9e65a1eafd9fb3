"""A report as one HTML page with inline SVG charts. It has no scripts and loads nothing."""

import math
from collections.abc import Iterable, Sequence
from html import escape

from fstslu.experiments.sections import Bar, Best, Curve, Interval, Section

_STYLE = """
:root { color-scheme: light dark; --faint: #8884; --accent: #d9730d }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 2.5rem 0 0; overflow-wrap: anywhere }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; overflow-wrap: anywhere }
p, figcaption { opacity: .75; margin: .3rem 0 .6rem }
.parts { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1rem 2.5rem }
.table { max-width: 100%; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .65rem; text-align: left; border-bottom: 1px solid var(--faint) }
td { unicode-bidi: isolate }
.figure { text-align: right; white-space: nowrap }
.best { font-weight: 700; background: #2a9d6f30 }
figure { margin: 0; width: 400px; max-width: 100% }
svg text { fill: currentColor; font-size: 13px; dominant-baseline: central }
.system { fill: #4a80c4 } .combination { fill: var(--accent) } .oracle { fill: #2a9d6f }
.axis { stroke: #8888 } .interval { stroke: var(--accent); stroke-width: 3 }
.grid { stroke: var(--faint) } .curve { fill: currentColor } .curve path { fill: none; stroke: currentColor }
.c0 { color: #4a80c4 } .c1 { color: var(--accent) } .c2 { color: #2a9d6f } .c3 { color: #b5569f }
"""

# In pixels: labels end at _LEFT, and marks lie between there and _RIGHT.
_WIDTH, _ROW = 400, 26
_LEFT, _RIGHT = 140, 355
_LABEL_CHARACTERS = 56
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 45, 375, 10, 210
_COLOURS, _DASHES = 4, ("none", "6 4", "2 3")


def html_page(title: str, sections: Iterable[Section]) -> str:
    """The whole page. Every string in the sections is shown as text."""
    numbered = list(enumerate(sections, 1))
    links = "".join(f'<a href="#s{number}">{escape(section.title)}</a>' for number, section in numbered)
    body = "\n".join(_section(number, section) for number, section in numbered)
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{escape(title)}</h1>
<nav>{links}</nav>
{body}
</body>
</html>
"""


def _section(number: int, section: Section) -> str:
    head = _row("th", section.headings, section.names)
    rows = "\n".join(_row("td", row, section.names) for row in section.rows)
    return f"""<section id="s{number}">
<h2>{escape(section.title)}</h2>
<p>{escape(section.note)}</p>
<div class="parts">
<div class="table"><table><thead>{head}</thead><tbody>
{rows}
</tbody></table></div>
{_chart(section)}
</div>
</section>"""


def _row(element: str, cells: Sequence[str], names: int) -> str:
    written = []
    for column, cell in enumerate(cells):
        classes = " ".join(["figure"] * (column >= names) + ["best"] * isinstance(cell, Best))
        written.append(f'<{element} class="{classes}">{escape(cell)}</{element}>')
    return f"<tr>{''.join(written)}</tr>"


def _chart(section: Section) -> str:
    title = section.chart_title
    if section.bars:
        drawing = _bar_chart(title, section.bars)
    elif section.intervals:
        drawing = _interval_chart(title, section.intervals)
    elif section.curves:
        drawing = curve_chart(title, section.curves)
    else:
        return ""
    return f"<figure><figcaption>{escape(title)}</figcaption>{drawing}</figure>"


def _bar_chart(title: str, bars: Sequence[Bar]) -> str:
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


def _interval_chart(title: str, intervals: Sequence[Interval]) -> str:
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
