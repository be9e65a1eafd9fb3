"""The lines that `review` picks out, in a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from fstslu.cli.terminal.console import literal, results_console
from fstslu.cli.terminal.scores import bracketed
from fstslu.experiments.uncertainty import labels_only

if TYPE_CHECKING:
    from fstslu.batch.requests import Request
    from fstslu.experiments.selection import Candidate
    from fstslu.experiments.suspects import Suspect


def show_candidates(candidates: "Iterable[Candidate[Request]]") -> None:
    """Print where each utterance is, and what the model makes of it."""
    _show(
        Text.assemble(
            _heading(request.place, "uncertainty", uncertainty), "\n  ", bracketed(parse, parse, "")
        )
        for request, parse, uncertainty in candidates
    )


def show_suspects(suspects: "Iterable[Suspect]") -> None:
    """Print where each line is, its labels and the suggested ones."""
    _show(
        Text.assemble(
            _heading(it.place, "doubt", it.doubt),
            ("\n  labelled   ", "dim"),
            bracketed(labels_only(it.line), labels_only(it.suggestion), "red"),
            ("\n  suggested  ", "dim"),
            bracketed(labels_only(it.suggestion), labels_only(it.line), "green"),
        )
        for it in suspects
    )


def _heading(place: str, measure: str, figure: float) -> Text:
    return Text.assemble(literal(place, "bold"), (f"  {measure} {figure:.2f}", "dim"))


def _show(entries: Iterable[Text]) -> None:
    console = results_console()
    for number, entry in enumerate(entries):
        if number:
            console.print()
        console.print(entry, soft_wrap=True)
