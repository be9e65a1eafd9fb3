"""What an utterance means: the one shape of results and of training data, with its character offsets."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from operator import attrgetter
from typing import Any

from fstslu._io.palette import concept_colours
from fstslu.corpus.definitions import Definitions
from fstslu.errors import InputError

spoken_order = attrgetter("start", "end")


@dataclass(frozen=True, init=False)
class Concept:
    """A named span of a text. `start` and `end` count characters, so `text` is `parse.text[start:end]`.

    `value` and `confidence` are None only in a corpus that does not give them. `start_time` and
    `end_time` say when it was spoken, in seconds, where the recogniser gave word times.
    """

    name: str
    text: str
    start: int
    end: int
    value: Any = None
    confidence: float | None = None
    start_time: float | None = field(default=None, repr=False)
    end_time: float | None = field(default=None, repr=False)

    def __init__(
        self,
        name: str,
        text: str,
        start: int,
        end: int,
        value: Any = None,
        confidence: float | None = None,
        start_time: float | None = None,
        end_time: float | None = None,
    ) -> None:
        # A frozen dataclass's own __init__ would cost more than decoding the concept.
        fields = self.__dict__
        fields["name"] = name
        fields["text"] = text
        fields["start"] = start
        fields["end"] = end
        fields["value"] = value
        fields["confidence"] = confidence
        if start_time is not None:
            fields["start_time"] = start_time
            fields["end_time"] = end_time

    def to_dict(self) -> dict[str, Any]:
        """The concept as JSON data."""
        return {key: value for key, value in self.__dict__.items() if value is not None}


@dataclass(frozen=True, init=False)
class Parse:
    """A text with its intent and its concepts, in the order spoken.

    `intent` is None where the utterance is out of scope, which `out_of_scope` then says,
    and where there is no intent label at all. `confidence` is the intent's posterior.
    """

    text: str
    intent: str | None = None
    concepts: tuple[Concept, ...] = ()
    confidence: float | None = None
    out_of_scope: bool = False

    def __init__(
        self,
        text: str,
        intent: str | None = None,
        concepts: tuple[Concept, ...] = (),
        confidence: float | None = None,
        out_of_scope: bool = False,
    ) -> None:
        fields = self.__dict__
        fields["text"] = text
        fields["intent"] = intent
        fields["concepts"] = concepts
        fields["confidence"] = confidence
        fields["out_of_scope"] = out_of_scope

    def _repr_html_(self) -> str:
        return _html(self)

    @property
    def has_intent_label(self) -> bool:
        """Whether the JSON form has an `intent` key, be it a name or null."""
        return self.intent is not None or self.out_of_scope

    def to_dict(self) -> dict[str, Any]:
        """The parse as JSON data, which is also a corpus line."""
        data: dict[str, Any] = {"text": self.text}
        if self.has_intent_label:
            data["intent"] = self.intent
        if self.confidence is not None:
            data["confidence"] = self.confidence
        data["concepts"] = [concept.to_dict() for concept in self.concepts]
        return data


@dataclass(frozen=True)
class Utterance(Parse):
    """A labelled line of a corpus. `place` is its file and line, for messages.

    `definitions` are the lists, synonyms, patterns and types of its file, which training uses.
    """

    id: str | int | None = None
    now: datetime | None = None
    context: dict[str, Any] | None = None
    lists: dict[str, list[Any]] | None = None
    place: str = field(default="", compare=False)
    definitions: Definitions | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The utterance as a corpus line."""
        now = self.now and self.now.isoformat()
        data = {"id": self.id, **super().to_dict(), "now": now, "context": self.context, "lists": self.lists}
        return {key: value for key, value in data.items() if value is not None or key == "intent"}


def check_spans(parse: Parse, place: str) -> None:
    """Raise `InputError` if a concept lies outside the text, misquotes it or overlaps another.

    Concepts may come in any order. One without words (`start == end`) overlaps nothing.
    """
    text = parse.text
    previous: Concept | None = None
    for concept in sorted(parse.concepts, key=spoken_order):
        start, end = concept.start, concept.end
        if start > end:
            raise InputError(place, f"concept {_describe(concept)} ends before it starts")
        if start < 0 or end > len(text):
            cause = f"concept {_describe(concept)} is out of range: the text has {len(text)} characters"
            raise InputError(place, cause)
        if concept.text != text[start:end]:
            raise InputError(
                place,
                f"concept {_describe(concept)} has the text {concept.text!r}, but its span holds "
                f"{text[start:end]!r}; offsets count characters from 0, and `end` is exclusive",
            )
        if start < end:
            if previous is not None and start < previous.end:
                raise InputError(place, f"concepts {_describe(previous)} and {_describe(concept)} overlap")
            previous = concept


def locate(pieces: Iterable[str], text: str) -> list[tuple[int, int]] | None:
    """The offsets of consecutive pieces of `text`, or None if they do not spell it.

    Case and spacing may differ, and the text may have punctuation that the pieces lack.

    >>> locate(["new york", "today"], "New York, today?")
    [(0, 8), (10, 15)]
    """
    offsets = []
    position = 0
    for piece in pieces:
        start = None
        for word in piece.split():
            lowered = word.lower()
            while text[position : position + len(word)].lower() != lowered:
                if position == len(text) or text[position].isalnum():
                    return None
                position += 1
            if start is None:
                start = position
            position += len(word)
        offsets.append((position if start is None else start, position))
    return None if any(map(str.isalnum, text[position:])) else offsets


def _describe(concept: Concept) -> str:
    return f"{concept.name!r} ({concept.start}-{concept.end})"


def _html(parse: Parse) -> str:
    """The intent, then the text with each concept boxed. Styles are inline, since notebooks strip others."""
    colours = concept_colours(concept.name for concept in parse.concepts)
    parts, reached = [], 0
    if parse.has_intent_label:
        intent = escape(parse.intent or "out of scope")
        parts.append(f'<span style="margin-right:1em"><b>{intent}</b>{_share(parse.confidence)}</span>')
    for concept in parse.concepts:
        parts += escape(parse.text[reached : concept.start]), _boxed(concept, colours[concept.name])
        reached = concept.end
    return f'<div style="line-height:2.2">{"".join(parts)}{escape(parse.text[reached:])}</div>'


def _boxed(concept: Concept, colour: str) -> str:
    label = concept.name
    if concept.value not in (None, concept.text):
        label += f" = {json.dumps(concept.value, ensure_ascii=False)}"
    return (
        f'<span style="padding:.25em .4em;border-radius:.3em;background:{colour}22">{escape(concept.text)} '
        f'<small style="color:{colour};font-weight:600">{escape(label)}</small>'
        f"{_share(concept.confidence)}</span>"
    )


def _share(confidence: float | None) -> str:
    return "" if confidence is None else f' <small style="opacity:.65">{confidence:.0%}</small>'
