"""A corpus as a spreadsheet: a column of texts with `[words](concept)` marks, and one of intents.

The CSV is as spreadsheets save it: perhaps a title, a line of column names, then one row a record.
"""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from fstslu.corpus.formats.jsonl import read_extras, read_partition
from fstslu.corpus.formats.media import SPEECHBRAIN_COLUMN, read_speechbrain_row
from fstslu.corpus.marked import join_segments, read_marked, read_rasa_marks, write_marked
from fstslu.corpus.parse import Utterance
from fstslu.errors import FstsluWarning, InputError, suggestion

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

# The names that each column goes by. Where a table has several, the earliest here counts.
_COLUMNS = {
    "text": (SPEECHBRAIN_COLUMN, "text", "utterance", "sentence", "example", "phrase", "query", "question"),
    "intent": ("intent", "intent name", "label", "category", "class"),
    "id": ("id",),
    "now": ("now",),
    "partition": ("partition", "split"),
}
_CONCEPT_COLUMNS = ("concepts", "entities", "slots", "spans", "tags")
_OUT_OF_SCOPE = "null"
_RASA_MARK = re.compile(r'(?<!\\)\]\{\s*+"')


class Header(NamedTuple):
    """A reading of one line as column names, which are in lower case. `at` counts lines from 0."""

    at: int
    delimiter: str
    names: list[str]
    is_quoted: bool


def _possible_headers(lines: Lines) -> Iterator[Header]:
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


def _write_table(rows: Iterable[Iterable[str]], delimiter: str) -> str:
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


def _find_header(lines: Lines) -> Header | None:
    """The first line that names a text and an intent column, or else a text column."""
    named = [it for it in _possible_headers(lines) if "text" in _columns(it)]
    return next((it for it in named if "intent" in _columns(it)), named[0] if named else None)


def is_plainly_a_sheet(lines: Lines) -> bool:
    """Whether a file of any name is a table. Two cells could also be a word and its tag."""
    header = _find_header(lines)
    return header is not None and ("intent" in _columns(header) or (len(header.names) > 2 and not header.at))


def read_sheet(lines: Lines) -> tuple[list[Utterance], list[str | None]]:
    """The utterances of a table, and each one's partition."""
    header = _find_header(lines)
    if header is None:
        place, first = next(it for it in lines if it[1].strip())
        raise InputError(
            place, f"no line names the columns, such as `text,intent`; the first is {first[:60]!r}"
        )
    columns = _columns(header)
    if columns["text"] == SPEECHBRAIN_COLUMN:
        rows = read_rows(lines, header, (SPEECHBRAIN_COLUMN, "id"))
        return [read_speechbrain_row(row, place) for place, row in rows], []
    _check_header(lines, header, columns)
    utterances, partitions = [], []
    for place, cells in read_rows(lines, header, columns.values()):
        row = {key: cells[name] for key, name in columns.items() if cells[name]}
        utterances.append(_utterance(row, place))
        partitions.append(read_partition(row, place))
    unlabelled = [line.place for line in utterances if not line.has_intent_label]
    if "intent" in columns and unlabelled:
        cause = f"the row has no intent ({len(unlabelled)} of {len(utterances)} rows)"
        _warn(unlabelled[0], f"{cause}; write {_OUT_OF_SCOPE} for out of scope")
    return utterances, partitions


def write_sheet(lines: Sequence[Utterance], delimiter: str) -> str:
    """A table with the columns that any line needs."""
    rows = [
        {
            "id": "" if line.id is None else str(line.id),
            "text": write_marked(line),
            "intent": line.intent or _OUT_OF_SCOPE * line.out_of_scope,
            "now": line.now.isoformat() if line.now else "",
        }
        for line in lines
    ]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    return _write_table([names, *([row[name] for name in names] for row in rows)], delimiter)


def _columns(header: Header) -> dict[str, str]:
    columns: dict[str, str] = {}
    for key, names in _COLUMNS.items():
        for name in (*names, *(f"{name}s" for name in names)):
            if name in header.names:
                columns.setdefault(key, name)
    return columns


def _check_header(lines: Lines, header: Header, columns: dict[str, str]) -> None:
    """Other columns and a title are the user's own, unless passing over them could lose labels."""
    place = lines[header.at][0]
    for name in filter(None, header.names):
        if name in columns.values():
            if header.names.count(name) > 1:
                raise InputError(place, f"more than one column is named {name!r}")
        elif name in _CONCEPT_COLUMNS:
            _warn(place, f"the column {name!r} is not read; mark concepts in the text, as [words](concept)")
        elif "intent" not in columns:
            hint = suggestion(name, ["intent"])
            _warn(place, f"the column {name!r} is not read, and no column is named 'intent'{hint}")
    for above, line in lines[: header.at]:
        if "](" in line:
            _warn(above, "the line is above the column names, so it is not read")


def _utterance(row: dict[str, str], place: str) -> Utterance:
    if "text" not in row:
        raise InputError(place, "the row has no text")
    if _RASA_MARK.search(row["text"]):
        text, concepts = join_segments(read_rasa_marks(row["text"], place))
    else:
        parse = read_marked(row["text"], place)
        text, concepts = parse.text, parse.concepts
    is_null = row.get("intent", "").lower() == _OUT_OF_SCOPE
    intent = None if is_null else row.get("intent")
    return Utterance(text, intent, concepts, None, is_null, place=place, **read_extras(row, place))


def _warn(place: str, cause: str) -> None:
    warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=3)
