"""What an utterance means: the one shape of results and of training data."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from fstslu.corpus.definitions import Definitions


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
        from fstslu.corpus.notebook import parse_html

        return parse_html(self)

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
