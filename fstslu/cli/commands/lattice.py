"""`fstslu lattice`: looking into word lattices and concept lattices, and converting them."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fstslu
from fstslu._io.printing import terminal_safe
from fstslu.cli.lattices import Chosen, LatticeOptions, takes_lattices
from fstslu.cli.options import AsJson
from fstslu.cli.outputs import check_output, print_json_lines, say
from fstslu.errors import FstsluError, InputError, suggestion

if TYPE_CHECKING:
    from fstslu.lattice import ConceptLattice, WordLattice

Row = dict[str, Any]

app = typer.Typer(
    no_args_is_help=True, help="Look into word lattices and concept lattices, and convert them."
)

Least = Annotated[
    float, typer.Option("--min", metavar="P", min=0, max=1, help="Leave out smaller posteriors.")
]
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="PATH", help="A file, a folder/, or - for standard output.")
]
Format = Annotated[
    str | None,
    typer.Option("--to", metavar="FORMAT", help="slf, kaldi, mesh, ctm, nbest, jsonl, fst or fst-text."),
]


@app.command()
@takes_lattices
def info(choice: LatticeOptions, as_json: AsJson = False) -> None:
    """Count each lattice's states, arcs and paths."""
    _report(_rows(choice, lambda view, _: view.info()), as_json)


@app.command()
@takes_lattices
def best(choice: LatticeOptions, as_json: AsJson = False) -> None:
    """Print each lattice's best path, with times and confidences."""
    _report(_rows(choice, lambda view, _: view.best()), as_json)


@app.command()
@takes_lattices
def nbest(
    choice: LatticeOptions,
    count: Annotated[int, typer.Option("-n", metavar="N", min=1, max=1_000, help="How many.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the best distinct texts or readings, with their log posteriors."""
    _report(_rows(choice, lambda view, it: _settings(it) | view.nbest(count)), as_json)


@app.command()
@takes_lattices
def posteriors(choice: LatticeOptions, least: Least = 0.01, as_json: AsJson = False) -> None:
    """List the posteriors of the words, or of the intents and concepts."""
    _report(_rows(choice, lambda view, _: view.posteriors(least)), as_json)


@app.command()
@takes_lattices
def sausage(choice: LatticeOptions, least: Least = 0.001, as_json: AsJson = False) -> None:
    """Align all paths into a confusion network of words, or of concepts."""
    _report(_rows(choice, lambda view, it: _settings(it) | view.sausage(least)), as_json)


@app.command()
@takes_lattices
def oracle(
    choice: LatticeOptions,
    reference: Annotated[
        str | None, typer.Option("--reference", "-r", metavar="CORPUS", help="What was said, joined by id.")
    ] = None,
    text: Annotated[str | None, typer.Option("--text", metavar="WORDS", help="What was said.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the path with the fewest errors in words, or in concepts."""
    if (reference is None) == (text is None):
        raise typer.BadParameter("give either --reference or --text")
    lines = [] if reference is None else fstslu.read_corpus(reference, prefer="test")
    by_id = {str(line.id): line for line in lines if line.id is not None}
    unnamed = (line for line in lines if line.id is None)
    totals = dict.fromkeys(("errors", "best_errors", "length"), 0)

    def nearest(view: Any, chosen: Chosen) -> Row:
        if text is not None and not isinstance(chosen.lattice, fstslu.WordLattice):
            raise FstsluError("a concept lattice needs labelled concepts; give a corpus with --reference")
        said = fstslu.Parse(text) if text is not None else by_id.get(str(chosen.id)) or next(unnamed, None)
        if said is None:
            raise FstsluError(
                f"{reference} has no line for the id {chosen.id!r}{suggestion(str(chosen.id), by_id)}"
            )
        row = view.oracle(said.text, [concept.name for concept in said.concepts])
        totals.update({key: total + row[key] for key, total in totals.items()})
        return row

    _report(_rows(choice, nearest), as_json)
    if length := totals["length"]:
        rates = totals["errors"] / length, totals["best_errors"] / length
        say(f"Error rate {rates[0]:.1%} for the oracle and {rates[1]:.1%} for the best path, of {length:,}")


@app.command()
@takes_lattices
def prune(
    choice: LatticeOptions,
    output: Output,
    beam: Annotated[
        float, typer.Option(metavar="X", min=0, help="Keep the paths that cost at most X more than the best.")
    ] = 8.0,
    max_arcs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Keep about N arcs at most.")
    ] = None,
    to: Format = None,
) -> None:
    """Write the lattices without their unlikely paths."""
    if not math.isfinite(beam):
        raise typer.BadParameter("--beam must be a finite number")
    before, after, lost = 0, 0, 0.0

    def pruned() -> Iterator["WordLattice | ConceptLattice"]:
        nonlocal before, after, lost
        for _, _, lattice in choice.lattices():
            graph = lattice.graph.pruned(beam, max_arcs)
            before, after = before + len(lattice.graph.costs), after + len(graph.costs)
            lost = max(lost, -math.expm1(lattice.graph.backward("log")[0] - graph.backward("log")[0]))
            yield (
                replace(lattice, graph=graph)
                if isinstance(lattice, fstslu.WordLattice)
                else lattice.with_graph(graph)
            )

    _write(pruned(), choice, output, to)
    say(f"Kept {after:,} of {before:,} arcs; no lattice lost more than {lost:.2%} of its posterior")


@app.command()
@takes_lattices
def convert(choice: LatticeOptions, output: Output, to: Format = None) -> None:
    """Write the lattices in another format."""
    _write((chosen.lattice for chosen in choice.lattices()), choice, output, to)


@app.command()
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


def _write(
    lattices: Iterable["WordLattice | ConceptLattice"], choice: LatticeOptions, output: str, to: str | None
) -> None:
    from fstslu.lattice.formats.output import is_folder, write_lattices

    if output != "-" and not is_folder(output):
        check_output(output, "lattices", "-o", choice.paths)
    write_lattices(lattices, output, to)


def _settings(chosen: Chosen) -> Row:
    """What `parse` needs beside a word lattice's `nbest` or `sausage`."""
    return chosen.lattice.settings if isinstance(chosen.lattice, fstslu.WordLattice) else {}


def _rows(choice: LatticeOptions, describe: Callable[[Any, Chosen], Row]) -> Iterator[Row]:
    from fstslu.lattice.views import view_of

    for chosen in choice.lattices():
        try:
            row = describe(view_of(chosen.lattice), chosen)
        except FstsluError as error:
            raise InputError(chosen.place, str(error)) from None
        yield row if chosen.id is None else {"id": chosen.id, **row}


def _report(rows: Iterable[Row], as_json: bool) -> None:
    if sys.stdout.isatty() and not as_json:
        from fstslu.cli.terminal import show_rows

        show_rows(rows)
        return
    for row in rows:
        print_json_lines([row])
