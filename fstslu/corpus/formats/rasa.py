"""Rasa's `nlu.yml`: examples by intent, synonyms, lookup tables and regexes."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby

import yaml

from fstslu._io.yaml_tree import Item
from fstslu.corpus.definitions import Definitions
from fstslu.corpus.marked import join_segments, read_rasa_marks, split_name, write_rasa_marks
from fstslu.corpus.parse import Utterance
from fstslu.errors import FstsluWarning, InputError
from fstslu.text.patterns import compile_pattern

_KINDS = ("intent", "synonym", "lookup", "regex")


def is_rasa(document: Item) -> bool:
    """Whether the document has training data, unlike a domain or stories."""
    return isinstance(document.value, dict) and "nlu" in document.value


def read_rasa(document: Item, definitions: Definitions) -> Iterator[Utterance]:
    """The document's examples. What else it holds is added to `definitions`."""
    for block in document.value["nlu"].items("nlu"):
        keys = block.mapping("an item of nlu", (*_KINDS, "examples", "metadata"))
        kinds = [kind for kind in _KINDS if kind in keys]
        if len(kinds) != 1:
            raise InputError(block.place, f"an item of nlu must have exactly one of {', '.join(_KINDS)}")
        kind, name = kinds[0], keys[kinds[0]].name(f"the {kinds[0]}")
        examples = list(_examples(keys["examples"])) if "examples" in keys else []
        texts = [text for _, text in examples]
        if not examples:
            message = f"{block.line_place}: the {kind} {name!r} has no examples"
            warnings.warn(message, FstsluWarning, stacklevel=2)
        if kind == "intent":
            yield from (_utterance(text, name, place, definitions) for place, text in examples)
        elif kind == "synonym":
            definitions.add_synonyms("", name, texts, block.line_place)
        elif kind == "lookup":
            definitions.add("lists", name, texts, block.line_place)
        else:
            for place, pattern in examples:
                compile_pattern(pattern, place)
            definitions.add("patterns", name, texts, block.line_place)


def write_rasa(lines: Sequence[Utterance], definitions: Definitions) -> str:
    """Rasa has no types, so each entity gets the lists and patterns of its concepts' types."""
    blocks = [
        ("intent", intent, list(map(write_rasa_marks, group)))
        for intent, group in groupby(lines, lambda line: line.intent)
    ]
    blocks += [("synonym", *it) for groups in definitions.synonyms.values() for it in groups.items()]
    users: dict[str, dict[str, None]] = {}
    for concept, types in definitions.types.items():
        for name in types:
            users.setdefault(name, {})[split_name(concept)["entity"]] = None
    marked = {concept.name for line in lines for concept in line.concepts}.difference(definitions.types)
    for kind, table in (("lookup", definitions.lists), ("regex", definitions.patterns)):
        for name, texts in table.items():
            entities = users.get(name, {}) | ({name: None} if name in marked or name not in users else {})
            blocks += [(kind, entity, texts) for entity in entities]
    items = [
        {kind: name, "examples": _Block("".join(f"- {' '.join(it.splitlines()).strip()}\n" for it in texts))}
        for kind, name, texts in blocks
    ]
    return yaml.dump({"version": "3.1", "nlu": items}, Dumper=_Dumper, allow_unicode=True, sort_keys=False)


class _Block(str):
    """A string to write in YAML's literal style."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Block, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|")
)


def _examples(item: Item) -> Iterator[tuple[str, str]]:
    """Each example with its place, from a block of `- example` lines or from a list."""
    if isinstance(item.value, list):
        for entry in item.value:
            keys = (
                entry.mapping("an example", ("text", "metadata")) if isinstance(entry.value, dict) else None
            )
            if keys is not None and "text" not in keys:
                raise InputError(
                    entry.place, "the example has no text; write `examples: |` above plain lines"
                )
            if text := (keys["text"] if keys else entry).text("an example").strip():
                yield entry.line_place, text
        return
    if item.style == ">":
        raise InputError(item.place, "`>` joins the examples into one line; write `examples: |`")
    lines = [] if item.is_null else item.text("examples").split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        place = f"{item.file}:{item.line + number * (item.style == '|')}"
        if line.startswith("-"):
            if text := line[1:].strip():
                yield place, text
        elif line and not line.startswith("#"):
            message = f"{place}: the line does not start with `-`, so it is left out, as in Rasa"
            warnings.warn(message, FstsluWarning, stacklevel=2)


def _utterance(marked: str, intent: str, place: str, definitions: Definitions) -> Utterance:
    text, concepts = join_segments(read_rasa_marks(marked, place))
    for concept in concepts:
        if (entity := split_name(concept.name)["entity"]) != concept.name:
            definitions.add("types", concept.name, [entity], place)
    return Utterance(text, intent, concepts, place=place)
