"""CSV tables as spreadsheets save them: perhaps a title, a line of column names, then one row a record."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from fstslu.errors import FstsluWarning, InputError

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
    is_quoted: bool


def possible_headers(lines: Lines) -> Iterator[Header]:
    """Each of the first lines, split at the separator that it has most of."""
    for at, (_, line) in enumerate(lines[:HEADER_WITHIN]):
        delimiter = max(",;\t|", key=line.count)
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        yield Header(at, delimiter, list(map(_column_name, cells)), line.startswith('"'))


def read_rows(lines: Lines, header: Header, used: Collection[str]) -> Rows:
    """The place of each row below the header, and its cells by column name. Empty rows are left out.

    A row may end after the last column that is `used`.
    """
    names = header.names
    needed = max(at for at, name in enumerate(names, 1) if name in used)
    for place, row in _split_rows(lines, header, needed):
        if not any(cells := [cell.strip() for cell in row]):
            continue
        if len(cells) < needed or any(cells[len(names) :]):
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


def _split_rows(lines: Lines, header: Header, needed: int) -> Iterator[tuple[str, list[str]]]:
    """Spreadsheets quote cells between tabs as they do in CSV, but most other programs never do.

    So there, quotes are text where they are not sound CSV, or would join what are whole rows or needed cells.
    """
    at, delimiter = header.at + 1, header.delimiter
    may_be_text = delimiter == "\t" and not header.is_quoted
    while at < len(lines):
        place, line = lines[at]
        cells, count = line.split(delimiter), 1
        if '"' in line:
            rest = (f"{lines[later][1]}\n" for later in range(at, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                quoted = next(reader)
            except csv.Error as error:
                if not may_be_text:
                    cause = f'broken CSV: {error}; quote the whole cell, and write each " inside it twice'
                    raise InputError(place, cause) from None
            else:
                ends = line, lines[at + reader.line_num - 1][1]
                joins_rows = reader.line_num > 1 and all(it.count(delimiter) + 1 >= needed for it in ends)
                if not (may_be_text and (joins_rows or len(quoted) < needed <= len(cells))):
                    cells, count = quoted, reader.line_num
                if joins_rows and not may_be_text and not header.is_quoted:
                    cause = f"a quote makes one row of {count} lines that look like rows of their own"
                    warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=2)
        yield place, cells
        at += count


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell.removeprefix("\ufeff").lower()).strip(' ":*')


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell) else cell
