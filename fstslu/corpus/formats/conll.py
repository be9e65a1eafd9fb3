"""CoNLL: a word a line with its tag last, in BIO or a relative, and a blank line between utterances."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from fstslu.corpus.marked import segments_of
from fstslu.corpus.parse import Concept, Parse, Utterance, locate
from fstslu.errors import FstsluWarning, InputError

_METADATA = re.compile(r"# *([\w-]+) *(?:=|:(?= |$))(.*)")
_USED_KEYS = {"id": "id", "sent_id": "id", "text": "text", "intent": "intent"}
_NULL_TAG = re.compile(r"null|[BI][-_]null|null-[BI]")  # MEDIA's O
_XSID_COLUMNS = 4  # number, word, intent, tag

# Begin, inside, end or last, single or unit.
_POSITIONS = frozenset("BIELSU")
_OPENING = frozenset("BSU")
_CLOSING = frozenset("ELSU")


@dataclass
class _Block:
    """The lines of one utterance."""

    place: str
    metadata: dict[str, str] = field(default_factory=dict)
    rows: list[list[str]] = field(default_factory=list)
    row_places: list[str] = field(default_factory=list)


def read_conll(lines: Iterable[tuple[str, str]]) -> list[Utterance]:
    """Read utterances from (place, line) pairs."""
    blocks = list(_read_blocks(lines))
    rows = [row for block in blocks for row in block.rows]
    width = len(rows[0]) if rows else 0
    numbered = width > 2 and all(row[0].isdecimal() for row in rows)
    # In other four-column files the third is a part of speech, which changes from word to word.
    has_intent_column = (
        numbered
        and width == _XSID_COLUMNS
        and all(row[2] == block.rows[0][2] != "_" for block in blocks for row in block.rows)
    )
    utterances, misspelt = [], []
    for block in blocks:
        if numbered:
            _check_numbering(block)
        words = [row[1 if numbered else 0] for row in block.rows]
        text = block.metadata.get("text", "")
        offsets = locate(words, text) if text else None
        if offsets is None:
            if text:
                misspelt.append(block.place)
            text, offsets = join_words(words)
        concepts = tags_to_concepts((row[-1] for row in block.rows), text, offsets, block.place)
        intent = block.metadata.get("intent") or (block.rows[0][2] if has_intent_column else None)
        identifier = block.metadata.get("id") or None
        utterances.append(Utterance(text, intent, concepts, id=identifier, place=block.place))
    if misspelt:
        warnings.warn(
            f"{misspelt[0]}: the words do not spell the `# text` line, so they replace it "
            f"({len(misspelt)} of {len(blocks)} utterances)",
            FstsluWarning,
            stacklevel=4,
        )
    return utterances


def write_conll(lines: Iterable[Utterance]) -> str:
    """The words are numbered, so that none can be taken for a comment."""
    rows = []
    for line in lines:
        comments = {"id": line.id, "text": line.text, "intent": line.intent}
        rows += [
            f"# {key} = {' '.join(str(it).splitlines())}" for key, it in comments.items() if it is not None
        ]
        rows += [*(f"{at}\t{word}\t{tag}" for at, (word, tag) in enumerate(tagged_words(line), 1)), ""]
    return "\n".join(rows)


def _read_blocks(lines: Iterable[tuple[str, str]]) -> Iterator[_Block]:
    block = None
    width = 0
    for place, raw_line in lines:
        line = raw_line.removeprefix("\ufeff").strip()
        if not line or line.startswith("-DOCSTART-"):
            # A blank line under the comments does not part them from their words.
            if block and block.rows:
                yield block
                block = None
            continue
        if line.startswith("#") and (found := _METADATA.fullmatch(line)):
            if key := _USED_KEYS.get(found[1].lower()):
                block = block or _Block(place)
                if key in block.metadata:
                    lacking = "blank line after it" if block.rows else "words"
                    raise InputError(place, f"a second `# {key}`: the utterance above has no {lacking}")
                block.metadata[key] = found[2].strip()
            continue
        row = _split_row(line, width)
        if row[1:] and _NULL_TAG.fullmatch(row[-1]):
            row[-1] = "O"
        # `#` and `#tag` are words too, so a free comment must come first and not end in a tag.
        if line.startswith("#") and not (block and block.rows) and split_tag(row[-1]) is None:
            continue
        if len(row) < 2:
            raise InputError(place, f"expected a word and its tag, but found only {line[:60]!r}")
        if width and len(row) != width:
            raise InputError(place, f"the row has {len(row)} columns, but those above have {width}")
        width = len(row)
        _read_tag(row[-1], place)
        block = block or _Block(place)
        block.rows.append(row)
        block.row_places.append(place)
    if block and not block.rows:
        raise InputError(block.place, "the utterance has comments but no words")
    if block:
        yield block


def _split_row(line: str, width: int) -> list[str]:
    """Split at tabs, so that a word may hold spaces, unless spaces separate columns too."""
    cells = [cell.strip() for cell in line.split("\t")]
    # An empty cell is a word of only spaces where it fills a column, and padding otherwise.
    if len(cells) != width:
        cells = [cell for cell in cells if cell]
    return cells if len(cells) >= max(width, 2) else line.split()


def _check_numbering(block: _Block) -> None:
    for above, row, place in zip(block.rows, block.rows[1:], block.row_places[1:], strict=False):
        if row[0] in ("0", "1") and above[0] != "0":
            raise InputError(place, "the word numbers start again; put a blank line between utterances")


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str] | None:
    """A tag's position letter and concept name, from `B-city`, `city-B` or `O`; None if it is no tag."""
    if tag == "O":
        return "O", ""
    if len(tag) > 2 and tag[0] in _POSITIONS and tag[1] in "-_":
        return tag[0], tag[2:]
    if len(tag) > 2 and tag[-1] in _POSITIONS and tag[-2] == "-":
        return tag[-1], tag[:-2]
    return None


def _read_tag(tag: str, place: str) -> tuple[str, str]:
    """`split_tag`, raising `InputError` for what is no tag."""
    parts = split_tag(tag)
    if parts is None:
        raise InputError(place, f"{tag!r} is not a tag such as O, B-city or I-city")
    return parts


def tags_to_spans(tags: Iterable[str], place: str = "") -> list[tuple[str, int, int]]:
    """Each concept's name, first word and the word after its last.

    As in conlleval, an inside tag that continues nothing opens a concept.

    >>> tags_to_spans(["O", "B-city", "I-city", "I-date"])
    [('city', 1, 3), ('date', 3, 4)]
    """
    spans: list[tuple[str, int, int]] = []
    open_name = ""
    for index, tag in enumerate(tags):
        position, name = _read_tag(tag, place)
        if name and name == open_name and position not in _OPENING:
            spans[-1] = (name, spans[-1][1], index + 1)
        elif name:
            spans.append((name, index, index + 1))
        open_name = "" if position in _CLOSING else name
    return spans


def tags_to_concepts(
    tags: Iterable[str], text: str, offsets: Sequence[tuple[int, int]], place: str
) -> tuple[Concept, ...]:
    """The concepts of a text whose tagged words stand at `offsets`."""
    concepts = []
    for name, first, stop in tags_to_spans(tags, place):
        start, end = offsets[first][0], offsets[stop - 1][1]
        concepts.append(Concept(name, text[start:end], start, end))
    return tuple(concepts)


def join_words(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The words with one space between them, and each word's offsets in that text."""
    offsets = []
    start = 0
    for word in words:
        end = start + len(word)
        offsets.append((start, end))
        start = end + 1
    return " ".join(words), offsets


def tagged_words(parse: Parse) -> list[tuple[str, str]]:
    """Each word with its BIO tag. Words are cut at spaces, and where a concept starts or ends."""
    return [
        (word, f"{'I' if at else 'B'}-{'_'.join(name.split())}" if name else "O")
        for words, name, _ in segments_of(parse)
        for at, word in enumerate(words.split())
    ]
