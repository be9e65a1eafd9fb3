"""The texts that each type of concept may take, with the value of each."""

from collections.abc import Sequence
from typing import Any

from fstslu.corpus.definitions import Definitions
from fstslu.corpus.parse import Parse
from fstslu.text import match_key, words_of


def key_of(text: str) -> str:
    """What two spellings of a text share."""
    return match_key(words_of(text))


def entries_by_type(
    lines: Sequence[Parse], definitions: Definitions, with_marked: bool = False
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
