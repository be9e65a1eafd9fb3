"""Reading a corpus in whichever format it has, and writing one."""

import json
import os
from collections.abc import Iterable
from itertools import chain, dropwhile
from pathlib import Path

from fstslu.corpus.conll import read_conll
from fstslu.corpus.json_lines import decode_json_lines
from fstslu.corpus.massive import is_massive_row, read_massive_row
from fstslu.corpus.media import SPEECHBRAIN_COLUMN, read_media_xml, read_speechbrain_row
from fstslu.corpus.parse import Parse, Utterance
from fstslu.corpus.partitions import choose_partition, read_partition
from fstslu.corpus.rows import read_utterance
from fstslu.corpus.seq_folder import read_seq_folder, role_of
from fstslu.corpus.spans import check_spans
from fstslu.corpus.tables import column_names, read_table
from fstslu.errors import InputError
from fstslu.files import FilePath, name_of, read_bytes, read_lines, write_atomically

_JSON_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})
_CONLL_SUFFIXES = frozenset({".conll", ".bio", ".iob", ".iob2"})
_READ_ONLY_SUFFIXES = _CONLL_SUFFIXES | {".csv", ".xml"}
# Each kind of table, by the column that marks it. A new kind is a line here.
_ROW_READERS = {SPEECHBRAIN_COLUMN: read_speechbrain_row}


def read_corpus(
    path: FilePath, partition: str | None = None, *, prefer: str | None = None
) -> list[Utterance]:
    """Read JSON Lines, MASSIVE, CoNLL, a `seq.in` folder, or MEDIA's XML or CSV. `-` is standard input.

    Rows may name a partition. `partition` ("train", "dev", "test" or "all") demands one;
    `prefer` takes one only if the file has several. With neither, a file that has several
    gives its training rows and a `FstsluWarning`, so that test rows never leak into training.
    """
    utterances, partitions = _read_all(path)
    if not utterances:
        raise InputError(name_of(path), "the corpus has no utterances")
    return choose_partition(utterances, partitions, name_of(path), required=partition, preferred=prefer)


def write_corpus(utterances: Iterable[Parse], path: FilePath) -> None:
    """Write utterances or parses as JSON Lines, atomically."""
    name = os.fspath(path)
    if Path(path).suffix.lower() in _READ_ONLY_SUFFIXES or _is_seq_file(Path(path)):
        raise InputError(name, "corpora are written as JSON Lines; use a name that ends in .jsonl")
    with write_atomically(path) as file:
        for number, utterance in enumerate(utterances, 1):
            place = f"{name}:{number}"
            check_spans(utterance, place)
            try:
                line = json.dumps(utterance.to_dict(), ensure_ascii=False, allow_nan=False).encode()
            except (TypeError, ValueError) as error:
                raise InputError(place, f"the utterance cannot be written as JSON: {error}") from None
            file.write(line + b"\n")


def _read_all(path: FilePath) -> tuple[list[Utterance], list[str | None]]:
    """Every utterance, and each one's partition where the format has any."""
    if path != "-" and os.path.isdir(path):
        return read_seq_folder(Path(path)), []
    if _is_seq_file(Path(path)) and os.path.exists(path):
        return read_seq_folder(Path(path).parent), []
    suffix = Path(path).suffix.lower()
    if suffix == ".xml":
        return read_media_xml(read_bytes(path), name_of(path)), []
    # Standard input and pipes can be read only once, so the first line is put back.
    lines = dropwhile(lambda placed: not placed[1].strip(), read_lines(path))
    first = next(lines, None)
    if first is None:
        return [], []
    all_lines = chain([first], lines)
    if first[1].startswith("<?xml"):
        return read_media_xml("\n".join(line for _, line in all_lines).encode(), name_of(path)), []
    if not _is_json(suffix, first[1]):
        return (_read_csv if _is_csv(suffix, first[1]) else read_conll)(all_lines), []
    utterances, partitions = [], []
    for place, row in decode_json_lines(all_lines):
        utterances.append(read_massive_row(row, place) if is_massive_row(row) else read_utterance(row, place))
        partitions.append(read_partition(row, place))
    return utterances, partitions


def _read_csv(lines: Iterable[tuple[str, str]]) -> list[Utterance]:
    marker, rows = read_table(lines, _ROW_READERS)
    return [_ROW_READERS[marker](row, place) for place, row in rows]


def _is_csv(suffix: str, first_line: str) -> bool:
    if suffix == ".csv" or suffix in _CONLL_SUFFIXES:
        return suffix == ".csv"
    # Two cells could be a word and its tag.
    names = column_names(first_line)
    return len(names) > 2 and not _ROW_READERS.keys().isdisjoint(names)


def _is_seq_file(path: Path) -> bool:
    return role_of(path) in ("seq.in", "seq.out")


def _is_json(suffix: str, first_line: str) -> bool:
    return suffix in _JSON_SUFFIXES or (suffix not in _CONLL_SUFFIXES and first_line.lstrip()[0] == "{")
