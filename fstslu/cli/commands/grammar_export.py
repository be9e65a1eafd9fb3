"""`fstslu grammar export`."""

from typing import Annotated

import typer


def export(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Grammar files or folders.")],
    *,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="A .fst for OpenFst, or a .gram for plain JSGF."),
    ],
    dictionary: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A pronouncing dictionary. The JSGF keeps only the words in it."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="By default the grammar's, or else en.")
    ] = None,
) -> None:
    """Write the grammar as an OpenFst file with symbols, or as plain JSGF for a recogniser."""
    from fstslu.grammar.export import export_grammar
    from fstslu.grammar.loading import read_grammars

    export_grammar(read_grammars(paths, language), output, dictionary)
