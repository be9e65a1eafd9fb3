"""CSV tables: a line of column names, then one row a record."""

import csv
from collections.abc import Collection, Iterable, Iterator

from fstslu.errors import InputError

Rows = Iterator[tuple[str, dict[str, str]]]


def read_table(lines: Iterable[tuple[str, str]], markers: Collection[str]) -> tuple[str, Rows]:
    """The first of `markers` that names a column, and each row's place and cells by column name.

    There must be at least one line. Rows with no text are left out.
    """
    places, texts = zip(*lines, strict=True)
    names = column_names(texts[0])
    marker = next((marker for marker in markers if marker in names), None)
    if marker is None:
        wanted = " or ".join(map(repr, markers))
        raise InputError(places[0], f"the first line must name a column {wanted}, but is {texts[0][:60]!r}")
    if names.count(marker) > 1:
        raise InputError(places[0], f"more than one column is named {marker!r}")
    return marker, _rows(places[1:], texts[1:], names, _delimiter(texts[0]))


def column_names(header: str) -> list[str]:
    """The names in a table's first line, in lower case."""
    try:
        cells = next(csv.reader([header], delimiter=_delimiter(header), skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip().lower() for cell in cells]


def _delimiter(header: str) -> str:
    return max(",;\t", key=header.count)


def _rows(places: tuple[str, ...], texts: tuple[str, ...], names: list[str], delimiter: str) -> Rows:
    reader = csv.reader(
        (f"{text}\n" for text in texts), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while reader.line_num < len(places):
        place = places[reader.line_num]
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise InputError(place, f"broken CSV: {error}") from None
        if not any(cells):
            continue
        if len(cells) < len(names) - names.count("") or any(cells[len(names) :]):
            raise InputError(place, f"the row has {len(cells)} cells, but the first line has {len(names)}")
        # Tables joined with `cat` repeat their first line.
        if [cell.removeprefix("\ufeff").lower() for cell in cells] != names:
            yield place, dict(zip(names, cells + [""] * len(names), strict=False))
