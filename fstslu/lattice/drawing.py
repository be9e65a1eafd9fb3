"""Lattices as SVG, PNG or DOT, through Graphviz."""

import html
import os
import re
import warnings
from pathlib import Path

import graphviz

from fstslu._io.files import FilePath, write_atomically
from fstslu._io.palette import concept_colours
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.lattice.concepts import ConceptLattice
from fstslu.lattice.output_labels import Kind
from fstslu.lattice.picture import Picture, Shown
from fstslu.lattice.words import WordLattice

FORMATS = ("svg", "png", "dot")
MAX_ARCS = 80
_BEST, _OTHER, _FAINT = "#e08a00", "#8b95a5", "#667085"
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_LONGEST_LABEL = 80


def draw(lattice: WordLattice | ConceptLattice, format: str = "svg", max_arcs: int = MAX_ARCS) -> bytes:
    """The picture of a lattice's likeliest paths. The best is orange, and an arc's width is its posterior."""
    if format not in FORMATS:
        raise FstsluError(f"unknown picture format {format!r}; the formats are {', '.join(FORMATS)}")
    graph = _digraph(Picture.of(lattice, max_arcs))
    if format == "dot":
        return graph.source.encode()
    try:
        return graph.pipe(format=format, quiet=True)
    except graphviz.ExecutableNotFound:
        cause = "drawing needs Graphviz's `dot` program, which is not on the PATH"
        raise FstsluError(f"{cause}; install it (`apt install graphviz`), or write DOT instead") from None
    except graphviz.CalledProcessError as error:
        raise FstsluError(f"Graphviz failed: {error.stderr.decode(errors='replace').strip()}") from None


def write_drawing(lattice: WordLattice | ConceptLattice, path: FilePath, max_arcs: int = MAX_ARCS) -> None:
    """`draw` to a file, in the format that its extension names."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(os.fspath(path), "a picture's name must end in .svg, .png or .dot")
    drawing = draw(lattice, format, max_arcs)
    with write_atomically(path) as file:
        file.write(drawing)


def notebook_svg(lattice: WordLattice | ConceptLattice) -> str | None:
    """For `_repr_svg_`. Without Graphviz, a notebook shows a warning and the plain `repr`."""
    try:
        return draw(lattice).decode()
    except FstsluError as error:
        warnings.warn(str(error), FstsluWarning, stacklevel=3)
        return None


def _digraph(picture: Picture) -> graphviz.Digraph:
    font = {"fontname": "Helvetica", "fontsize": "12"}
    graph = graphviz.Digraph(
        "lattice",
        graph_attr={"rankdir": "LR", "ranksep": "0.15", "nodesep": "0.15", "pad": "0.15", **font},
        node_attr={"shape": "circle", "label": "", "width": "0.12", "style": "filled", "color": _OTHER},
        edge_attr={"arrowhead": "none", **font},
    )
    if picture.note:
        graph.attr(label=f"<{_text(picture.note, _FAINT)}>", labelloc="t", labeljust="l")
    colours = concept_colours(arc.concept for arc in picture.arcs if arc.concept)
    end = len(picture.graph.finals) - 1
    graph.node("0", color=_BEST)
    for arc in picture.arcs:
        is_best = arc.rank == 0
        if is_best:
            graph.node(str(arc.target), color=_BEST, shape="doublecircle" if arc.target == end else "circle")
        graph.edge(
            str(arc.source),
            str(arc.target),
            f"<{_label(picture, arc, colours)}>",
            color=_BEST if is_best else _OTHER,
            penwidth=f"{0.5 + 4.5 * arc.posterior:.2f}",
            # A heavy edge is kept straight.
            weight="100" if is_best else "1",
        )
    return graph


def _label(picture: Picture, arc: Shown, colours: dict[str, str]) -> str:
    lines = [_text(" ".join(picture.words(arc)))] if arc.labels else []
    if arc.intent.kind:
        lines.append(f"<B>{_text(arc.intent.name or 'out of scope')}</B>")
    if arc.concept:
        lines.append(_text(picture.tag(arc), colours[arc.concept], 10))
    lines += [_text(origin, _FAINT, 10) for origin in arc.named(Kind.ORIGIN)]
    lines = lines or [_text("ε", _FAINT)]
    if arc.posterior < 0.995:
        lines.append(_text(f"{arc.posterior:.2g}", _FAINT, 9))
    # The table's padding keeps the label off thick lines.
    return f'<TABLE BORDER="0" CELLPADDING="2"><TR><TD>{"<BR/>".join(lines)}</TD></TR></TABLE>'


def _text(text: str, colour: str = "black", size: int = 12) -> str:
    """Graphviz reads both markup and backslash escapes in a label."""
    short = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    escaped = html.escape(_NOT_IN_XML.sub("\ufffd", short)).replace("\\", "\\\\").replace("]", "&#93;")
    return f'<FONT COLOR="{colour}" POINT-SIZE="{size}">{escaped or " "}</FONT>'
