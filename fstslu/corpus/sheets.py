"""A corpus as a spreadsheet: a column of texts with `[words](concept)` marks, and one of intents."""

import re
import warnings
from collections.abc import Sequence

from fstslu.corpus.marked import read_marked, write_marked
from fstslu.corpus.media import SPEECHBRAIN_COLUMN, read_speechbrain_row
from fstslu.corpus.parse import Utterance
from fstslu.corpus.partitions import read_partition
from fstslu.corpus.rasa_marks import read_rasa_marks
from fstslu.corpus.rows import read_extras
from fstslu.corpus.segments import join_segments
from fstslu.corpus.tables import Header, Lines, possible_headers, read_rows, write_table
from fstslu.errors import FstsluWarning, InputError, suggestion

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


def find_header(lines: Lines) -> Header | None:
    """The first line that names a text and an intent column, or else a text column."""
    named = [it for it in possible_headers(lines) if "text" in _columns(it)]
    return next((it for it in named if "intent" in _columns(it)), named[0] if named else None)


def is_plainly_a_sheet(lines: Lines) -> bool:
    """Whether a file of any name is a table. Two cells could also be a word and its tag."""
    header = find_header(lines)
    return header is not None and ("intent" in _columns(header) or (len(header.names) > 2 and not header.at))


def read_sheet(lines: Lines) -> tuple[list[Utterance], list[str | None]]:
    """The utterances of a table, and each one's partition."""
    header = find_header(lines)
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
    return write_table([names, *([row[name] for name in names] for row in rows)], delimiter)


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
