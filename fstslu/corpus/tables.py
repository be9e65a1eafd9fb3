"""CSV tables as spreadsheets save them: perhaps a title, a line of column names, then one row a record."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fstslu.errors import InputError

Rows = Iterator[tuple[str, dict[str, str]]]
Lines = Sequence[tuple[str, str]]

HEADER_WITHIN = 30
"""How many lines are searched for the column names."""
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What a spreadsheet would run, or rewrite as a number, a date or a truth value.
_NOT_TEXT = re.compile(
    rf"""'*+ (?: [=+\-@＝＋－＠] .* | true | false
      | (?! (?:0|[1-9][0-9]{{0,10}})$ ) (?= \D*+ \d ) (?: [\d\s.,:/%$€£()+\-eT] | [ap]m | {_MONTH} )++ )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Header(NamedTuple):
    """A reading of one line as column names, which are in lower case. `at` counts lines from 0."""

    at: int
    delimiter: str
    names: list[str]


def possible_headers(lines: Lines) -> Iterator[Header]:
    """Each of the first lines, split at the separator that it has most of."""
    for at, (_, line) in enumerate(lines[:HEADER_WITHIN]):
        delimiter = max(",;\t|", key=line.count)
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        yield Header(at, delimiter, list(map(_column_name, cells)))


def read_rows(lines: Lines, header: Header) -> Rows:
    """The place of each row below the header, and its cells by column name. Empty rows are left out."""
    names, body = header.names, lines[header.at + 1 :]
    reader = csv.reader(
        (f"{text}\n" for _, text in body), delimiter=header.delimiter, skipinitialspace=True, strict=True
    )
    while reader.line_num < len(body):
        place = body[reader.line_num][0]
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise InputError(place, f"broken CSV: {error}") from None
        if not any(cells):
            continue
        if len(cells) < len(names) - names.count("") or any(cells[len(names) :]):
            hint = f"; quote a cell that holds {header.delimiter!r}" * (len(cells) > len(names))
            raise InputError(place, f"the row has {len(cells)} cells, but the header has {len(names)}{hint}")
        # Tables joined with `cat` repeat their header.
        if list(map(_column_name, cells)) != names:
            yield place, dict(zip(names, [*map(_unguarded, cells), *[""] * len(names)], strict=False))


def write_table(rows: Iterable[Iterable[str]], delimiter: str) -> str:
    """A table whose cells stay text in a spreadsheet. The byte-order mark tells Excel that it is UTF-8."""
    table = io.StringIO()
    # Every cell is quoted, or a spreadsheet that splits at another separator could find a formula inside one.
    writer = csv.writer(table, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows([_guarded(cell.strip()) for cell in row] for row in rows)
    return f"\ufeff{table.getvalue()}"


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell.removeprefix("\ufeff").lower()).strip(' ":*')


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell) else cell
