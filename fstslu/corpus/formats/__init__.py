"""Reading a corpus in whichever format it has, and writing one. Each format is a module here."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from fstslu._io.files import FilePath, name_of, read_bytes, read_lines, write_atomically
from fstslu.corpus.definitions import Definitions
from fstslu.corpus.formats.conll import read_conll, split_tag
from fstslu.corpus.formats.jsonl import choose_partition, decode_json_lines, read_partition, read_utterance
from fstslu.corpus.formats.massive import is_massive_row, read_massive_row
from fstslu.corpus.formats.media import read_media_xml
from fstslu.corpus.formats.seq_folder import read_seq_folder, role_of
from fstslu.corpus.formats.sheets import HEADER_WITHIN, is_plainly_a_sheet, read_sheet
from fstslu.corpus.parse import Parse, Utterance, check_spans
from fstslu.errors import InputError

_JSON_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})
_CONLL_SUFFIXES = frozenset({".conll", ".bio", ".iob", ".iob2"})
_YAML_SUFFIXES = frozenset({".yml", ".yaml"})
_OTHER_SUFFIXES = _CONLL_SUFFIXES | _YAML_SUFFIXES | {".csv", ".tsv", ".xml"}
_YAML_KEY = re.compile(r"(nlu:|type: *(intent|entity)) *(#.*)?$")
_DATA_SET_KEY = re.compile(r'"rasa_nlu_data"\s*:|"intents"\s*:\s*\{\s*"(?:\\.|[^\\"])*+"\s*:\s*\{')


def read_corpus(
    path: FilePath, partition: str | None = None, *, prefer: str | None = None
) -> list[Utterance]:
    """Read JSON Lines, Rasa, Snips, CSV, MASSIVE, CoNLL, MEDIA or a folder. `-` is standard input.

    Rows may name a partition. `partition` ("train", "dev", "test" or "all") demands one;
    `prefer` takes one only if the file has several. With neither, a file that has several
    gives its training rows and a `FstsluWarning`, so that test rows never leak into training.
    """
    utterances, partitions = _read_all(path)
    if not utterances:
        raise InputError(name_of(path), "the corpus has no utterances")
    return choose_partition(utterances, partitions, name_of(path), required=partition, preferred=prefer)


def read_corpora(paths: Sequence[FilePath], prefer: str | None = None) -> list[Utterance]:
    """Several corpora as one. YAML files are read together, since some may hold only lists or synonyms."""
    together = [path for path in paths if Path(path).suffix.lower() in _YAML_SUFFIXES]
    if len(together) < 2:
        return [line for path in paths for line in read_corpus(path, prefer=prefer)]
    from fstslu._io.yaml_tree import read_documents
    from fstslu.corpus.formats.documents import read_corpus_documents

    lines = read_corpus_documents(document for path in together for document in read_documents(path))
    if not lines:
        raise InputError(", ".join(map(name_of, together)), "the corpus has no utterances")
    return lines + read_corpora([path for path in paths if path not in together], prefer)


def write_corpus(utterances: Iterable[Parse], path: FilePath) -> None:
    """Write utterances or parses as JSON Lines, atomically. A file's definitions go on its first line."""
    name, written = os.fspath(path), {}
    if Path(path).suffix.lower() in _OTHER_SUFFIXES or _is_seq_file(Path(path)):
        raise InputError(name, "corpora are written as JSON Lines; use a name that ends in .jsonl")
    with write_atomically(path) as file:
        for number, utterance in enumerate(utterances, 1):
            place = f"{name}:{number}"
            check_spans(utterance, place)
            row, definitions = utterance.to_dict(), getattr(utterance, "definitions", None)
            if definitions and id(definitions) not in written:
                written[id(definitions)], row["definitions"] = definitions, definitions.to_dict()
            try:
                line = json.dumps(row, ensure_ascii=False, allow_nan=False).encode()
            except (TypeError, ValueError) as error:
                raise InputError(place, f"the utterance cannot be written as JSON: {error}") from None
            file.write(line + b"\n")


def _read_all(path: FilePath) -> tuple[list[Utterance], list[str | None]]:
    """Every utterance, and each one's partition where the format has any."""
    if path != "-" and os.path.isdir(path):
        return _read_folder(Path(path)), []
    if _is_seq_file(Path(path)) and os.path.exists(path):
        return read_seq_folder(Path(path).parent), []
    suffix = Path(path).suffix.lower()
    if suffix == ".xml":
        return read_media_xml(read_bytes(path), name_of(path)), []
    # Standard input and pipes can be read only once, so the first lines are put back.
    rest = read_lines(path)
    head: list[tuple[str, str]] = []
    for placed in rest:
        head.append(placed)
        if placed[1].strip():
            break
    else:
        return [], []
    first = head[-1][1].lstrip()
    head += islice(rest, HEADER_WITHIN)
    lines = chain(head, rest)
    if first.startswith("<?xml"):
        return read_media_xml(_text(lines).lstrip().encode(), name_of(path)), []
    if suffix in _CONLL_SUFFIXES:
        return read_conll(lines), []
    if suffix in _JSON_SUFFIXES or (first[0] == "{" and suffix not in _YAML_SUFFIXES):
        return _read_json(first, lines, name_of(path))
    if suffix in _YAML_SUFFIXES or (suffix != ".csv" and any(_YAML_KEY.match(line) for _, line in head)):
        return _read_documents(_text(lines), name_of(path)), []
    if any(line.startswith("## intent:") for _, line in head):
        raise InputError(
            name_of(path), "this is Rasa's old Markdown; `rasa data convert nlu` makes YAML of it"
        )
    if suffix == ".csv" or is_plainly_a_sheet(head) or (suffix == ".tsv" and not _has_tags(head)):
        return read_sheet(list(lines))
    return read_conll(lines), []


def _read_folder(folder: Path) -> list[Utterance]:
    from fstslu.corpus.formats.documents import documents_in, read_corpus_documents

    if not any(map(_is_seq_file, folder.glob("*"))) and (documents := list(documents_in(folder))):
        return read_corpus_documents(documents, among_others=True)
    return read_seq_folder(folder)


def _read_documents(text: str, name: str, is_json: bool = False) -> list[Utterance]:
    from fstslu._io.yaml_tree import parse_documents
    from fstslu.corpus.formats.documents import read_corpus_documents

    return read_corpus_documents(parse_documents(text, name, is_json))


def _read_json(
    first: str, lines: Iterable[tuple[str, str]], name: str
) -> tuple[list[Utterance], list[str | None]]:
    # A line of a corpus is a whole object, and never has a data set's key.
    if not first.rstrip().endswith("}") or _DATA_SET_KEY.search(first):
        lines = list(lines)
        if _DATA_SET_KEY.search(text := _text(lines)):
            return _read_documents(text, name, is_json=True), []
    utterances, partitions, definitions = [], [], Definitions()
    for place, row in decode_json_lines(lines):
        utterances.append(read_massive_row(row, place) if is_massive_row(row) else read_utterance(row, place))
        partitions.append(read_partition(row, place))
        if "definitions" in row:
            definitions.update(Definitions.from_dict(row["definitions"], place))
    return [
        replace(it, definitions=definitions) for it in utterances
    ] if definitions else utterances, partitions


def _text(lines: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{line}\n" for _, line in lines)


def _has_tags(head: list[tuple[str, str]]) -> bool:
    return any(split_tag(line.split()[-1]) for _, line in head if line.strip())


def _is_seq_file(path: Path) -> bool:
    return role_of(path) in ("seq.in", "seq.out")
