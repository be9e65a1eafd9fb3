"""Options that several commands share."""

from datetime import datetime
from typing import Annotated

import typer

import fstslu


def _read_datetime(written: str) -> datetime:
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        raise typer.BadParameter(f"{written!r} is not a date and time such as 2027-01-02T09:00") from None


# Paths stay strings: `-` means standard input, and messages repeat a name as it was typed.
ModelPath = Annotated[
    str | None,
    typer.Option(
        "--model", "-m", metavar="MODEL", help="A model file. Without one, the built-in travel model."
    ),
]
Now = Annotated[
    datetime | None,
    typer.Option(
        "--now",
        metavar="DATETIME",
        parser=_read_datetime,
        help="When the words were said, such as 2027-01-02T09:00. A line's own 'now' wins.",
    ),
]
Grammars = Annotated[
    list[str] | None,
    typer.Option("--grammar", metavar="PATH", help="A grammar file or folder. May be repeated."),
]
Language = Annotated[
    str | None, typer.Option("--language", metavar="CODE", help="By default the grammar's, or else en.")
]
Threshold = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="X",
        min=0,
        max=1,
        help="How readily a sentence is out of scope, from 0 to 1. A model is trained with 0.5.",
    ),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", metavar="N", min=1, help="How many cores to work on.")]
Dask = Annotated[
    str | None,
    typer.Option(
        "--dask", metavar="ADDRESS", help="Work on the Dask cluster whose scheduler has this address."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ShowErrors = Annotated[bool, typer.Option("--errors", help="Also list the wrong utterances.")]


def load_model(path: str | None, threshold: float | None) -> "fstslu.Model":
    """The model that `--model` and `--threshold` describe."""
    model = fstslu.load(path)
    return model if threshold is None else model.with_threshold(threshold)
