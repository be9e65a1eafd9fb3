"""`fstslu lattice draw`."""

import sys
from typing import Annotated

import typer

from fstslu._io.printing import terminal_safe
from fstslu.cli.lattices import LatticeOptions, takes_lattices
from fstslu.cli.outputs import check_output


@takes_lattices
def draw(
    choice: LatticeOptions,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png or .dot file, or - to print DOT."),
    ],
    max_arcs: Annotated[
        int, typer.Option(metavar="N", min=1, max=2_000, help="Draw the best paths, up to N arcs.")
    ] = 80,
) -> None:
    """Draw one lattice. The best path is orange, and an arc's width is its posterior."""
    from fstslu.lattice import drawing

    if output == "-":
        terminal_safe(sys.stdout.buffer).write(drawing.draw(choice.one().lattice, "dot", max_arcs))
        return
    check_output(output, "picture", "-o", choice.paths)
    drawing.write_drawing(choice.one().lattice, output, max_arcs)
