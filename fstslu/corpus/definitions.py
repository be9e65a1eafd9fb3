"""What a corpus says of its concepts besides examples: lists, synonyms, patterns and built-in types."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fstslu.errors import InputError
from fstslu.text import match_key, words_of
from fstslu.text.patterns import compile_pattern

if TYPE_CHECKING:
    from fstslu.corpus.parse import Parse

BUILT_IN_KINDS = {
    "snips/number": ("number",),
    "snips/ordinal": ("ordinal",),
    "snips/percentage": ("percentage",),
    "snips/temperature": ("temperature",),
    "snips/amountOfMoney": ("money",),
    "snips/duration": ("duration",),
    "snips/datetime": ("date", "time"),
    "snips/date": ("date",),
    "snips/time": ("time",),
}
"""The kinds of value that each built-in type takes."""
_TABLES = ("types", "lists", "synonyms", "patterns")


@dataclass
class Definitions:
    """Every line of a file refers to the one object, so any slice or sum of corpora has all that it needs.

    `types` maps a concept to its types, which several concepts may share; one that it lacks is its own type.
    `lists` and `patterns` give a type's texts and regular expressions. `synonyms` maps a value to the texts
    that stand for it: under a type's name, or under "" where the corpus does not say which type.
    """

    types: dict[str, list[str]] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)
    synonyms: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    patterns: dict[str, list[str]] = field(default_factory=dict)
    language: str | None = None
    places: dict[tuple[str, str], str] = field(default_factory=dict, compare=False)
    """Where each fact's first two parts are first stated."""

    def __bool__(self) -> bool:
        return bool(self.types or self.lists or self.synonyms or self.patterns or self.language)

    def types_of(self, concept: str) -> list[str]:
        """The names under which the concept's lists, synonyms and patterns stand."""
        return self.types.get(concept, [concept])

    def add(self, table: str, name: str, texts: Iterable[str], place: str = "") -> None:
        """Extend an entry of `types`, `lists` or `patterns`."""
        entries = getattr(self, table)
        if merged := list(dict.fromkeys([*entries.get(name, ()), *texts])):
            entries[name] = merged
            self.places.setdefault((table, name), place)

    def add_synonyms(self, name: str, value: str, texts: Iterable[str], place: str = "") -> None:
        """Let the texts stand for the value."""
        if merged := list(dict.fromkeys([*self.synonyms.get(name, {}).get(value, ()), *texts])):
            self.synonyms.setdefault(name, {})[value] = merged
            self.places.setdefault(("synonyms", name), place)

    def update(self, other: "Definitions") -> None:
        """Add all that another corpus defines. The first language counts."""
        self.places = other.places | self.places
        for table in ("types", "lists", "patterns"):
            for name, texts in getattr(other, table).items():
                self.add(table, name, texts)
        for name, groups in other.synonyms.items():
            for value, texts in groups.items():
                self.add_synonyms(name, value, texts)
        self.language = self.language or other.language

    def unused(self, concepts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The place of each list and pattern that is for none of the concepts, and a message."""
        used = {name for concept in concepts for name in self.types_of(concept)}
        for table, kind in (("lists", "list"), ("patterns", "regex")):
            for name in getattr(self, table):
                if name not in used:
                    cause = f"the {kind} {name!r} is not used, since no example marks a concept of that type"
                    yield self.places.get((table, name), ""), cause

    def to_dict(self) -> dict[str, Any]:
        """The definitions as JSON data."""
        return {key: getattr(self, key) for key in (*_TABLES, "language") if getattr(self, key)}

    @classmethod
    def from_dict(cls, data: Any, place: str) -> "Definitions":
        """The definitions that gave `data`."""
        if type(data) is not dict or not data.keys() <= {*_TABLES, "language"}:
            raise InputError(place, f'"definitions" must be an object with {", ".join(_TABLES)} or language')
        for key, value in data.items():
            if not _has_shape(value, {"language": "", "synonyms": "{{["}.get(key, "{[")):
                raise InputError(place, f'"{key}" in "definitions" has the wrong shape')
        made = cls(**data)
        made.places = {(table, name): place for table in _TABLES for name in getattr(made, table)}
        for patterns in made.patterns.values():
            for pattern in patterns:
                compile_pattern(pattern, place)
        return made


def definitions_of(lines: Iterable[object]) -> Definitions:
    """All that the files of these lines define."""
    merged = Definitions()
    for found in {id(it): it for line in lines if (it := getattr(line, "definitions", None))}.values():
        merged.update(found)
    return merged


def _has_shape(value: Any, shape: str) -> bool:
    """`shape` spells the containers around the strings, from the outside in."""
    if not shape:
        return type(value) is str
    if type(value) is not (dict if shape[0] == "{" else list):
        return False
    return all(_has_shape(it, shape[1:]) for it in (value.values() if type(value) is dict else value))


def key_of(text: str) -> str:
    """What two spellings of a text share."""
    return match_key(words_of(text))


def entries_by_type(
    lines: Sequence["Parse"], definitions: Definitions, with_marked: bool = False
) -> dict[str, dict[str, Any]]:
    """Each type's listed texts and synonyms, and `with_marked` the texts that examples give a value.

    A value in an example outranks a synonym, and that a text's own spelling. Synonyms without a type go to
    the types that have the value or one of its texts, in a list or an example.
    """
    marked: dict[str, dict[str, Any]] = {
        name: {} for name in (*definitions.lists, *definitions.synonyms) if name
    }
    known: dict[str, set[str]] = {}
    for line in lines:
        for concept in line.concepts:
            for name in definitions.types_of(concept.name):
                known.setdefault(name, set()).update((concept.text, str(concept.value or "")))
                given = marked.setdefault(name, {})
                if concept.text and concept.value not in (None, concept.text):
                    given.setdefault(concept.text, concept.value)
    untyped = [
        (value, texts, {key_of(it) for it in (value, *texts)} - {""})
        for value, texts in definitions.synonyms.get("", {}).items()
    ]
    entries = {}
    for name, given in marked.items():
        listed, groups = definitions.lists.get(name, []), list(definitions.synonyms.get(name, {}).items())
        keys = set(map(key_of, (*known.get(name, ()), *listed))) if untyped else set()
        groups += [(value, texts) for value, texts, theirs in untyped if not keys.isdisjoint(theirs)]
        found = {text: text for text in (*listed, *(value for value, _ in groups))}
        ranked = {text: value for value, texts in groups for text in texts}
        found |= ranked | (given if with_marked else {})
        values = {key_of(text): value for text, value in (ranked | given).items()}
        entries[name] = (
            {text: values.get(key_of(text), it) for text, it in found.items()} if values else found
        )
    return entries
