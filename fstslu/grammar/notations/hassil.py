"""hassil's YAML and JSON files, in which Home Assistant keeps its templates. Several files merge."""

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fstslu._io.yaml_tree import Item, read_documents
from fstslu.errors import FstsluWarning, InputError, suggestion
from fstslu.grammar.notations.expressions import Token, checked, parse_expression, read_range
from fstslu.grammar.syntax import (
    ANY_WORD,
    MAX_DIGITS,
    VOID,
    Class,
    ListItem,
    Node,
    Range,
    Reference,
    Rule,
    Syntax,
    Tag,
    Template,
    Text,
)

RUN_TIME_LISTS = ("name", "area", "floor")
_FILE_KEYS = ("language", "intents", "lists", "expansion_rules", "skip_words", "settings", "responses")
_BLOCK_KEYS = (
    *("sentences", "slots", "requires_context", "excludes_context", "expansion_rules", "lists"),
    *("inferred_domain", "name_domains", "response", "metadata", "required_keywords", "settings"),
    *("example", "speech_to_phrase"),
)
_RANGE_KEYS = ("from", "to", "step", "type", "multiplier", "fractions", "digits", "words", "words_language")
_LEXEME = re.compile(
    r"(?P<text>(?:\\.|[^\\()\[\]{}<>|;])++)|<(?P<rule>[^<>]*)>|\{(?P<list>[^{}]*)\}|(?P<mark>[()\[\]|;])|.",
    re.DOTALL,
)
_SYNTAX = re.compile(r"[(\[{<|]")


@dataclass
class _Scope:
    """The rules and lists that a template sees. A block with its own has a scope and a `prefix`."""

    prefix: str
    rules: dict[str, Item]
    lists: dict[str, Item]
    list_nodes: dict[str, Node] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)


class HassilReader:
    """Reads files into a `Syntax`."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._shared = _Scope("hassil#", {}, {})
        self._blocks: list[tuple[str, Item]] = []
        self._waiting: list[tuple[str, _Scope]] = []
        self._classes: Mapping[str, Node] = {}

    def add(self, path: Path) -> None:
        """Take a file."""
        for document in read_documents(path):
            top = document.mapping("the file", _FILE_KEYS)
            if "language" in top:
                self._syntax.language = self._syntax.language or top["language"].text("language")
            self._shared.rules |= _entries(top, "expansion_rules")
            for name, item in _entries(top, "lists").items():
                known = self._shared.lists.setdefault(name, item)
                if known is not item:
                    self._shared.lists[name] = _merged(known, item)
            for item in _items(top, "skip_words"):
                self._syntax.skipped.append(ListItem(item.text("a skip word"), item.place))
            for intent, item in _entries(top, "intents").items():
                with self._syntax.noting_problems():
                    self._blocks += [
                        (intent, block) for block in _items(item.mapping(intent, ["data"]), "data")
                    ]

    def finish(self, provided: Mapping[str, Node]) -> None:
        """Resolve every name. A list that the files do not define may be an FST class in `provided`."""
        self._classes = {name: node for name, node in provided.items() if node == Class("fst", name)}
        for number, (intent, block) in enumerate(self._blocks):
            with self._syntax.noting_problems():
                self._read_block(intent, block, number)
        # The shared rules that no template names are read too, for their errors, unless blocks complete them.
        if not any("expansion_rules" in block.value for _, block in self._blocks):
            for name in self._shared.rules:
                self._rule(name, self._shared, "")
        while self._waiting:
            name, scope = self._waiting.pop()
            with self._syntax.noting_problems():
                item = scope.rules[name]
                rule = Rule(
                    f"<{name}>", self._parse(item, scope), item.place, len(scope.prefix) > len("hassil#")
                )
                self._syntax.rules[scope.prefix + name] = rule

    def _read_block(self, intent: str, item: Item, number: int) -> None:
        block, scope = item.mapping(f"a block of {intent}", _BLOCK_KEYS), self._shared
        if "expansion_rules" in block or "lists" in block:
            rules, lists = (
                scope.rules | _entries(block, "expansion_rules"),
                scope.lists | _entries(block, "lists"),
            )
            scope = _Scope(f"hassil#{number}#", rules, lists)
        slots, requires, excludes = (
            {key: value.data() for key, value in _entries(block, part).items()}
            for part in ("slots", "requires_context", "excludes_context")
        )
        if "inferred_domain" in block:
            slots.setdefault("domain", block["inferred_domain"].data())
        if "name_domains" in block:
            requires.setdefault("domain", block["name_domains"].data())
        copies = {}
        for conditions in (requires, excludes):
            for key, wanted in conditions.items():
                if isinstance(wanted, dict):
                    conditions[key] = wanted.get("value")
                    if (slot := wanted.get("slot")) and conditions is requires:
                        copies[key] = slot if isinstance(slot, str) else key
        if "sentences" not in block:
            raise InputError(item.place, f"this block of {intent} has no 'sentences'")
        for sentence in _items(block, "sentences"):
            with self._syntax.noting_problems():
                body = self._parse(sentence, scope)
                self._syntax.templates.append(
                    Template(intent, body, sentence.place, slots, requires, excludes, copies)
                )

    def _parse(self, item: Item, scope: _Scope) -> Node:
        return parse_expression(self._tokens(item, scope), item.place, may_be_empty=True)

    def _tokens(self, item: Item, scope: _Scope) -> Iterator[Token]:
        for found in _LEXEME.finditer(item.text("a template")):
            place = item.place_of(found.start())
            if found["text"]:
                yield Token("atom", place, Text(re.sub(r"\\(.)", r"\1", found["text"])))
            elif found["mark"]:
                yield Token(found["mark"].replace(";", "&"), place)
            elif found.lastgroup is None:
                raise InputError(place, f"this {found[0]} has no partner")
            else:
                node: Node = VOID
                with self._syntax.noting_problems():
                    read = self._rule if found.lastgroup == "rule" else self._slot
                    node = read(found[found.lastgroup].strip(), scope, place)
                yield Token("atom", place, node)

    def _rule(self, name: str, scope: _Scope, place: str) -> Node:
        if name not in scope.rules:
            raise InputError(place, f"<{name}> is not defined{suggestion(name, scope.rules, '<{}>')}")
        if name not in scope.named:
            scope.named.add(name)
            self._waiting.append((name, scope))
        return Reference(scope.prefix + name, place)

    def _slot(self, written: str, scope: _Scope, place: str) -> Node:
        """`{list}`, `{list:slot}`, `{1..9:slot}`, or `{list:@capture}`, which is no concept."""
        name, _, slot = (part.strip() for part in written.partition(":"))
        is_capture = slot.startswith("@") or name.startswith("@")
        node = read_range(name, place) or self._list(name.removeprefix("@"), scope, place)
        return node if is_capture else Tag(node, slot or name)

    def _list(self, name: str, scope: _Scope, place: str) -> Node:
        if scope.lists.get(name) is self._shared.lists.get(name):
            scope = self._shared
        if name in scope.list_nodes:
            return scope.list_nodes[name]
        if name in scope.lists:
            # Entered first, so that an entry which names its own list ends here.
            key = name if scope is self._shared else scope.prefix + name
            scope.list_nodes[name] = Class("list", key)
            scope.list_nodes[name] = self._define_list(name, key, scope)
        elif name in self._classes:
            scope.list_nodes[name] = self._classes[name]
        else:
            if name not in RUN_TIME_LISTS:
                hint = suggestion(name, [*scope.lists, *RUN_TIME_LISTS], "{{{}}}", cutoff=0.75)
                if hint or not name:
                    raise InputError(place, f"the list {{{name}}} is not defined{hint}")
                cause = f"the list {{{name}}} is not defined, so it is empty until with_lists supplies it"
                warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=2)
            self._syntax.lists.setdefault(name, [])
            scope.list_nodes[name] = Class("list", name)
        return scope.list_nodes[name]

    def _define_list(self, name: str, key: str, scope: _Scope) -> Node:
        definition = scope.lists[name].mapping(f"the list {name}", ("values", "range", "wildcard"))
        if "range" in definition:
            return _range(definition["range"])
        if "wildcard" in definition and definition["wildcard"].data():
            return ANY_WORD
        if "values" not in definition:
            raise InputError(
                scope.lists[name].place, f"the list {name} needs 'values', 'range' or 'wildcard'"
            )
        items = self._syntax.lists.setdefault(key, [])
        for item in _items(definition, "values"):
            entry = {"in": item}
            if isinstance(item.value, dict):
                entry = item.mapping("a list's value", ("in", "out", "context", "metadata"))
            if "in" not in entry:
                raise InputError(item.place, "a list's value needs 'in'")
            text = entry["in"].text("a list's value")
            if "{" in text:
                raise InputError(entry["in"].place, "a list's value cannot hold another list")
            spoken = self._parse(entry["in"], scope) if _SYNTAX.search(text) else text
            context = {key: value.data() for key, value in _entries(entry, "context").items()}
            items.append(
                ListItem(spoken, item.place, entry["out"].data() if "out" in entry else None, context or None)
            )
        return Class("list", key)


def _entries(parent: dict[str, Item], key: str) -> dict[str, Item]:
    return parent[key].mapping(repr(key)) if key in parent else {}


def _items(parent: dict[str, Item], key: str) -> list[Item]:
    return parent[key].items(repr(key)) if key in parent else []


def _merged(earlier: Item, later: Item) -> Item:
    """Two files' values of one list add up, as in hassil. Otherwise the later definition wins."""
    first, second = earlier.mapping("a list"), later.mapping("a list")
    if "values" in first and "values" in second:
        second["values"].value = _items(first, "values") + _items(second, "values")
    return later


def _range(item: Item) -> Range:
    given: dict[str, Any] = {"step": 1, "multiplier": 1, "fractions": None, "digits": True, "words": True}
    given |= {key: value.data() for key, value in item.mapping("a range", _RANGE_KEYS).items()}
    for key in ("from", "to", "step", "multiplier"):
        if type(given.get(key)) not in (int, float) or abs(given[key]) >= 10**MAX_DIGITS:
            raise InputError(item.place, f"the range needs a number as {key!r}")
    if given["fractions"] not in (None, "halves", "tenths"):
        raise InputError(item.place, "'fractions' must be halves or tenths")
    parts = {None: 1, "halves": 2, "tenths": 10}[given["fractions"]]
    forms = bool(given["digits"]), bool(given["words"])
    return checked(
        Range(given["from"], given["to"], given["step"], parts, given["multiplier"], *forms), item.place
    )
