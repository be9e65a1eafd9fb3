"""The sections of a comparison as tables."""

from collections.abc import Iterable

from fstslu.cli.terminal.console import literal, results_console
from fstslu.cli.terminal.scores import figures_table
from fstslu.experiments.sections import Best, Section


def show_sections(sections: Iterable[Section]) -> None:
    """Print each section's title, note and table."""
    console = results_console()
    for number, section in enumerate(sections):
        table = figures_table(section.headings[: section.names], section.headings[section.names :])
        for row in section.rows:
            table.add_row(*(literal(cell, "bold green" if isinstance(cell, Best) else "") for cell in row))
        if number:
            console.print()
        console.print(literal(section.title, "bold"))
        console.print(literal(section.note, "dim"))
        console.print(table)
