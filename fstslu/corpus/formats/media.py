"""The French MEDIA corpus, as ELRA's XML and as SpeechBrain's CSV. `conll` reads its CoNLL forms.

The XML is read without expanding entities or loading a DTD.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from fstslu.corpus.parse import Concept, Utterance
from fstslu.errors import FstsluWarning, InputError

SPEECHBRAIN_COLUMN = "wrd"
_NO_CONCEPT = "null"
_CALLER = "spk"
_SEGMENT = re.compile(r"<(?P<name>[^\s<>]+)>(?P<words>[^<>]*)>|(?P<plain>[^<>]+)|[<>]")


class _Segment(NamedTuple):
    name: str
    words: str
    value: str | None = None


def read_media_xml(data: bytes, name: str) -> list[Utterance]:
    """The callers' turns, as annotated without the dialogue's context. Specifiers and modes are dropped."""
    root, places = _read_xml(data, name, "ISO-8859-1")
    turns = [
        _utterance(
            _segments(turn, places), turn.get("id") or f"{dialogue.get('id', count)}_{number}", places[turn]
        )
        for count, dialogue in enumerate(root.iter("dialogue"), 1)
        for number, turn in enumerate(dialogue.iter("turn"), 1)
        if _required(turn, "speaker", places) == _CALLER
    ]
    wordless = [turn for turn in turns if not turn.text]
    if len(wordless) == len(turns):
        layout = 'dialogue > turn speaker="spk" > semAnnotation withContext="false" > sem > transcription'
        raise InputError(places[root], f"the XML has no words in MEDIA's layout: {layout}")
    if wordless:
        warnings.warn(
            f'{wordless[0].place}: the turn has no words annotated withContext="false", so it is left out '
            f"({len(wordless)} of {len(turns)} turns)",
            FstsluWarning,
            stacklevel=4,
        )
    return [turn for turn in turns if turn.text]


def read_speechbrain_row(row: dict[str, str], place: str) -> Utterance:
    """The utterance of a row whose `wrd` is `words <concept> words > words`."""
    if not row[SPEECHBRAIN_COLUMN]:
        raise InputError(place, f"the row has no words in its column {SPEECHBRAIN_COLUMN!r}")
    segments = []
    for found in _SEGMENT.finditer(row[SPEECHBRAIN_COLUMN]):
        if not (found["name"] or found["plain"]):
            stray = found.string[found.start() :][:40]
            raise InputError(place, f"a concept is `<name> words >`, and none nests; found {stray!r}")
        segments.append(_Segment(found["name"] or _NO_CONCEPT, found["plain"] or found["words"]))
    return _utterance(segments, row.get("id") or None, place)


def _segments(turn: Element, places: dict[Element, str]) -> Iterator[_Segment]:
    for annotation in turn.iter("semAnnotation"):
        if _required(annotation, "withContext", places).lower() != "false":
            continue
        for sem in annotation.iter("sem"):
            if sem.find(".//sem") is not None:
                raise InputError(places[sem], "a <sem> holds another, but concepts do not nest")
            words = " ".join(text for part in sem.iter("transcription") for text in part.itertext())
            value = sem.get("value", "").strip() or sem.get("valeur", "").strip()
            yield _Segment(_required(sem, "concept", places), words, value or None)


def _required(element: Element, attribute: str, places: dict[Element, str]) -> str:
    if not (value := element.get(attribute, "").strip()):
        raise InputError(places[element], f"the <{element.tag}> has no {attribute!r}")
    return value


def _utterance(segments: Iterable[_Segment], identifier: str | None, place: str) -> Utterance:
    text, concepts = "", []
    for name, spaced, value in segments:
        words = " ".join(spaced.split())
        text += f" {words}" if text and words else words
        if name != _NO_CONCEPT:
            concepts.append(Concept(name, words, len(text) - len(words), len(text), value))
    return Utterance(text, None, tuple(concepts), id=identifier, place=place)


def _read_xml(data: bytes, name: str, usual_encoding: str) -> tuple[Element, dict[Element, str]]:
    """The root, and each element's `file:line`. `usual_encoding` is for what is not UTF-8 and names none."""
    parser, builder, places = expat.ParserCreate(_encoding(data, usual_encoding)), TreeBuilder(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        places[builder.start(tag, attributes)] = f"{name}:{parser.CurrentLineNumber}"

    def refuse(entity: str, *_: object) -> None:
        cause = (
            f"the XML entity {entity!r} is refused, since entities can expand without limit; write its text"
        )
        raise InputError(f"{name}:{parser.CurrentLineNumber}", cause)

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    # Defaults declared for attributes are copied to every element, which multiplies text as entities do.
    parser.specified_attributes = True
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(f"{name}:{error.lineno}", f"broken XML: {expat.ErrorString(error.code)}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"{name}:1", f"cannot read the declared encoding: {error}") from None
    return builder.close(), places


def _encoding(data: bytes, usual: str) -> str | None:
    """The encoding to impose. Editors that save a file as UTF-8 leave its old declaration in place."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return None if b"encoding" in data.partition(b">")[0].replace(b"\0", b"") else usual
    return "UTF-8"
