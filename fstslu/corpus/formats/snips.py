"""Snips NLU's data sets, as JSON and as YAML. A slot is a concept, and its entity is the concept's type."""

import json
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from typing import Any, NamedTuple

import yaml

from fstslu._io.yaml_tree import Item
from fstslu.corpus.definitions import BUILT_IN_KINDS, Definitions, entries_by_type
from fstslu.corpus.marked import Segment, join_segments, segments_of
from fstslu.corpus.parse import Utterance
from fstslu.errors import FstsluWarning, InputError

_BUILT_IN = "snips/"
_SETTINGS = {"automatically_extensible": True, "use_synonyms": True, "matching_strictness": 1.0}
_SLOT = re.compile(r"\[(?P<slot>[^\[\]:]*+)(?::(?P<entity>[^\[\]]*+))?\](?:\((?P<words>[^)]*+)\)|(?!\())")
# For a slot without words whose type has no example. Digits serve in most languages.
_STAND_INS = {
    "number": ["2", "15"],
    "ordinal": ["3rd"],
    "percentage": ["20%"],
    "temperature": ["21°C"],
    "money": ["10 €"],
    "duration": ["10 minutes"],
    "date": ["2024-04-07"],
    "time": ["19:30"],
}


class Example(NamedTuple):
    """An utterance in which each concept's segment has its type as its value, and may lack words."""

    place: str
    intent: str
    segments: list[Segment]


def is_snips(document: Item) -> bool:
    """Whether the document is a whole data set, an intent or an entity."""
    keys = document.value if isinstance(document.value, dict) else {}
    if "intents" in keys:
        return isinstance(keys["intents"].value, dict)
    return "utterances" in keys or ("type" in keys and keys["type"].value in ("intent", "entity"))


def read_snips(document: Item, definitions: Definitions) -> Iterator[Example]:
    """The document's examples, for `finish_examples`. What else it holds is added to `definitions`."""
    if "intents" in document.value:
        yield from _data_set(document, definitions)
    elif "type" in document.value and document.value["type"].value == "entity":
        keys = document.mapping("an entity", ("type", "name", "values", *_SETTINGS))
        values = [it.value if isinstance(it.value, list) else [it] for it in _listed(keys, "values")]
        _add_entity(_required(document, "name").name("the name"), document, values, definitions)
    else:
        yield from _intent(document)


def finish_examples(examples: Sequence[Example], definitions: Definitions) -> Iterator[Utterance]:
    """Note the slots' types. A slot without words takes its type's values in turn, as in Snips."""
    seen: dict[str, list[str]] = {}
    for place, _, segments in examples:
        for words, name, entity in segments:
            if name:
                definitions.add("types", name, [entity], place)
                seen.setdefault(entity, []).extend([words] * bool(words.strip()))
    supplies = {}
    for entity, said in seen.items():
        stand_ins = [it for kind in BUILT_IN_KINDS.get(entity, ()) for it in _STAND_INS[kind]]
        supplies[entity] = cycle([*definitions.lists.get(entity, ()), *said] or stand_ins)
    for place, intent, segments in examples:
        filled = []
        for words, name, entity in segments:
            if name and not words.strip() and not (words := next(supplies[entity], "")):
                raise InputError(
                    place, f"the slot {name!r} has no words, and its entity {entity!r} no values"
                )
            filled.append(Segment(words, name))
        text, concepts = join_segments(filled)
        yield Utterance(text, intent, concepts, place=place)


def _data_set(document: Item, definitions: Definitions) -> Iterator[Example]:
    keys = document.value
    if "language" in keys and not keys["language"].is_null:
        definitions.language = definitions.language or keys["language"].name("the language")
    for name, entity in keys["entities"].mapping("entities").items() if "entities" in keys else ():
        values = [
            [_required(it, "value"), *_listed(it.value, "synonyms")]
            for it in _listed(entity.mapping("an entity"), "data")
        ]
        _add_entity(name, entity, values, definitions)
    for intent in keys["intents"].value.values():
        name = intent.key.name("an intent")
        for utterance in _required(intent, "utterances").items("utterances"):
            chunks = _required(utterance, "data").items("data")
            yield Example(utterance.line_place, name, list(map(_chunk, chunks)))


def _chunk(chunk: Item) -> Segment:
    keys = chunk.mapping("a chunk", ("text", "entity", "slot_name", "range"))
    names = [keys[key].name(key) for key in ("slot_name", "entity") if key in keys]
    text = _required(chunk, "text") if not names else keys.get("text")
    words = "" if text is None or text.is_null else text.text("text")
    return Segment(words, names[0], names[-1]) if names else Segment(words)


def _intent(document: Item) -> Iterator[Example]:
    keys = document.mapping("an intent", ("type", "name", "slots", "utterances"))
    name = _required(document, "name").name("the name")
    entities = {
        _required(slot, "name").name("a slot"): _required(slot, "entity").name("an entity")
        for slot in _listed(keys, "slots")
    }
    items = _required(document, "utterances").items("utterances")
    examples = [(it.line_place, list(_marked(it))) for it in items if it.text("an utterance").strip()]
    # Naming a slot's entity once is enough, wherever in the intent that is.
    for _, segments in examples:
        for segment in segments:
            if segment.value:
                entities.setdefault(segment.name, segment.value)
    for place, segments in examples:
        typed = [it._replace(value=it.value or entities.get(it.name, it.name)) for it in segments]
        yield Example(place, name, typed)


def _marked(item: Item) -> Iterator[Segment]:
    parts = _SLOT.split(item.value.strip())  # plain, slot, entity, words, plain, ...
    for at in range(0, len(parts), 4):
        if "[" in parts[at] or not all(slot.strip() for slot in parts[at + 1 : at + 2]):
            raise InputError(item.place, "a slot is [slot:entity](words), [slot](words) or [slot]")
        yield Segment(parts[at])
        if at + 1 < len(parts):
            yield Segment(parts[at + 3] or "", parts[at + 1].strip(), (parts[at + 2] or "").strip())


def _add_entity(name: str, entity: Item, values: list[list[Item]], definitions: Definitions) -> None:
    given = entity.mapping("an entity")
    settings = {key: given[key].data() if key in given else usual for key, usual in _SETTINGS.items()}
    for key in ("automatically_extensible", "matching_strictness"):
        if settings[key] != _SETTINGS[key]:
            message = (
                f"{given[key].line_place}: {key} is not used; {name!r} may take values that it does not list"
            )
            warnings.warn(message, FstsluWarning, stacklevel=2)
    listed = []
    for group in values:
        texts = [text for it in group if (text := it.text("a value").strip())]
        listed += texts[:1] if settings["use_synonyms"] else texts
        if settings["use_synonyms"] and texts:
            definitions.add_synonyms(name, texts[0], texts[1:], entity.line_place)
    definitions.add("lists", name, listed, entity.line_place)


def _required(item: Item, key: str) -> Item:
    if key not in item.mapping(f"what holds {key!r}"):
        raise InputError(item.place, f"the key {key!r} is missing")
    return item.value[key]


def _listed(keys: dict[str, Item], key: str) -> list[Item]:
    return keys[key].items(key) if key in keys else []


def write_snips_json(lines: Sequence[Utterance], definitions: Definitions) -> str:
    """A whole data set."""

    def chunks(line: Utterance) -> Iterator[dict[str, str]]:
        for words, name, _ in segments_of(line):
            slot = {"entity": definitions.types_of(name)[0], "slot_name": name}
            yield {"text": words} | (slot if name and words.strip() else {})

    intents = {
        intent: {"utterances": [{"data": list(chunks(line))} for line in group]}
        for intent, group in groupby(lines, lambda line: line.intent)
    }
    entities = {
        name: {}
        if name.startswith(_BUILT_IN)
        else {"data": [{"value": value, "synonyms": texts} for value, texts in values.items()], **_SETTINGS}
        for name, values in _entities(lines, definitions).items()
    }
    data = {"language": definitions.language or "en", "intents": intents, "entities": entities}
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def write_snips_yaml(lines: Sequence[Utterance], definitions: Definitions) -> str:
    """A document for each intent and entity. There are no escapes, so a mark's signs in a text are spaces."""

    def pieces(line: Utterance) -> Iterator[str]:
        for words, name, _ in segments_of(line):
            if name and words.strip():
                slot, entity = (re.sub(r"[\[\]:]", "_", it) for it in (name, definitions.types_of(name)[0]))
                yield f"[{slot}:{entity}]({words.replace(')', ' ')})"
            else:
                yield words.replace("[", " ")

    documents: list[dict[str, Any]] = [
        {"type": "intent", "name": intent, "utterances": ["".join(pieces(line)) for line in group]}
        for intent, group in groupby(lines, lambda line: line.intent)
    ]
    documents += [
        {
            "type": "entity",
            "name": name,
            "values": [[it, *texts] if texts else it for it, texts in values.items()],
        }
        for name, values in _entities(lines, definitions).items()
        if values
    ]
    return yaml.safe_dump_all(
        documents, allow_unicode=True, sort_keys=False, explicit_start=True, width=1 << 20
    )


def _entities(lines: Sequence[Utterance], definitions: Definitions) -> dict[str, dict[str, list[str]]]:
    """Each type's values with their synonyms, which is the only way that Snips can hold a value."""
    entities: dict[str, dict[str, list[str]]] = {}
    for name, entries in entries_by_type(lines, definitions, with_marked=True).items():
        values = entities.setdefault(name, {})
        for text, value in entries.items():
            if isinstance(value, str) and not name.startswith(_BUILT_IN):
                values.setdefault(value, []).extend([text] * (text != value))
    return entities
