"""`fstslu export`."""

import sys
from typing import Annotated

import typer

import fstslu
from fstslu._io.printing import printable
from fstslu.cli.options import ModelPath


def export(
    *,
    model_path: ModelPath = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write. Made if it is missing.")
    ],
) -> None:
    """Write a grammar, sfst or mt as one OpenFst transducer, with its parts and its ARPA language models."""
    from fstslu._export import export_model

    for path in export_model(fstslu.load(model_path), output):
        print(printable(str(path)) if sys.stdout.isatty() else path)
