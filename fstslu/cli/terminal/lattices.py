"""What `fstslu lattice` finds, in a terminal: single facts first, then a table for each list."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from fstslu.cli.terminal.console import literal, results_console

_UNSHOWN = ("start", "end")


def show_rows(rows: Iterable[dict[str, Any]]) -> None:
    """Print each lattice's row as soon as it arrives."""
    console = results_console()
    for number, row in enumerate(rows):
        if number:
            console.print()
        if "id" in row:
            console.print(literal(row["id"], "bold"))
        facts = [(key, it) for key, it in row.items() if key != "id" and not isinstance(it, list)]
        tables = [_table([[_heading(key), _cell(key, value)] for key, value in facts])] if facts else []
        for key, entries in row.items():
            if isinstance(entries, list) and entries:
                tables.append(_sausage(entries) if key == "sausage" else _listing(entries))
        for table in tables or [_table([[Text("(nothing)", style="dim")]])]:
            console.print(Padding.indent(table, 2))


def _table(rows: Sequence[Sequence[Text]]) -> Table:
    table = Table.grid(*(Column(overflow="fold") for _ in rows[0]), padding=(0, 2))
    for cells in rows:
        table.add_row(*cells)
    return table


def _listing(entries: list[dict[str, Any]]) -> Table:
    keys = [key for key in dict.fromkeys(key for it in entries for key in it) if key not in _UNSHOWN]
    cells = ([_cell(key, entry.get(key, "")) for key in keys] for entry in entries)
    return _table([[_heading(key) for key in keys], *cells])


def _sausage(positions: list[list[list[Any]]]) -> Table:
    lines = ("  ".join(f"{word or '-'} {share:.3f}" for word, share in it) for it in positions)
    return _table([[Text(str(at), style="dim"), literal(line)] for at, line in enumerate(lines, 1)])


def _heading(key: str) -> Text:
    return Text(key.replace("_", " "), style="dim")


def _cell(key: str, value: Any) -> Text:
    if value is None:
        return Text("(out of scope)", style="italic")
    if isinstance(value, list):
        return literal(", ".join(f"{concept['name']}: {concept['text']}" for concept in value))
    if isinstance(value, float) and key != "value":
        return Text(
            f"{value:.2f}"
            if key.endswith(("time", "seconds"))
            else f"{value:.3{'g' if value > 1e6 else 'f'}}"
        )
    return literal(value)
