"""A report as one HTML page, which has no scripts and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape

from fstslu.experiments.charts import bar_chart, curve_chart, interval_chart
from fstslu.experiments.sections import Best, Section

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
        drawing = bar_chart(title, section.bars)
    elif section.intervals:
        drawing = interval_chart(title, section.intervals)
    elif section.curves:
        drawing = curve_chart(title, section.curves)
    else:
        return ""
    return f"<figure><figcaption>{escape(title)}</figcaption>{drawing}</figure>"
