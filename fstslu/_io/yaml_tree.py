"""YAML and JSON documents as trees that remember where each value stands. No tag is ever obeyed."""

import json
import math
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import yaml

from fstslu._io.files import FilePath, name_of, read_text
from fstslu.errors import FstsluWarning, InputError, suggestion

MAX_DEPTH = 50
MAX_VALUES = 5_000_000
_QUOTES = ("'", '"')
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_ESCAPE = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)
_EXPONENT = re.compile(r"-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+")
_RESOLVER, _CONSTRUCTOR = yaml.resolver.Resolver(), yaml.constructor.SafeConstructor()


@dataclass(slots=True)
class Item:
    """A string, a list of items or a mapping to items. `size` counts its values with aliases written out."""

    value: Any
    file: str
    line: int
    column: int
    style: str = ""
    size: int = 1
    key: "Item | None" = None

    @property
    def place(self) -> str:
        """File, line and column."""
        return self.place_of(0)

    @property
    def line_place(self) -> str:
        """File and line."""
        return f"{self.file}:{self.line}"

    def place_of(self, offset: int) -> str:
        """The place of a character of a string, exact unless the string is folded or has escapes."""
        return f"{self.file}:{self.line}:{self.column + offset + (self.style in _QUOTES)}"

    @property
    def is_null(self) -> bool:
        """Whether the value was left out."""
        return not self.style and self.value in ("", "~", "null")

    def text(self, what: str) -> str:
        """A scalar as it was written, so that `on` and `007` stay words."""
        if not isinstance(self.value, str):
            hint = "; quote it if it starts with [ or {, or holds a colon"
            raise InputError(self.place, f"{what} must be a string{hint}")
        return self.value

    def name(self, what: str) -> str:
        """A scalar that is not blank, without the spaces at its ends."""
        if not (name := self.text(what).strip()):
            raise InputError(self.place, f"{what} is blank")
        return name

    def items(self, what: str) -> list["Item"]:
        """The items of a list."""
        if not isinstance(self.value, list) and not self.is_null:
            raise InputError(self.place, f"{what} must be a list")
        return [] if self.is_null else self.value

    def mapping(self, what: str, known: Collection[str] | None = None) -> dict[str, "Item"]:
        """The entries of a mapping. An unknown key is an error if near a `known` one, or else a warning."""
        if self.is_null:
            return {}
        if not isinstance(self.value, dict):
            raise InputError(self.place, f"{what} must be a mapping of keys to values")
        for name, item in self.value.items():
            if known is not None and name not in known:
                if hint := suggestion(name, known, cutoff=0.7):
                    raise InputError(item.key.place, f"unknown key {name!r} in {what}{hint}")
                warnings.warn(f"{item.key.place}: the key {name!r} is not used", FstsluWarning, stacklevel=2)
        return self.value

    def data(self) -> Any:
        """The item as JSON data, typed as YAML types it. A date stays a string."""
        if isinstance(self.value, list):
            return [item.data() for item in self.value]
        if isinstance(self.value, dict):
            return {name: item.data() for name, item in self.value.items()}
        tag = _RESOLVER.resolve(yaml.ScalarNode, self.value, (not self.style, False))
        if not self.style and _is_json(self.file) and _EXPONENT.fullmatch(self.value):
            tag = "tag:yaml.org,2002:float"
        # YAML 1.1 would read the time 7:30 as the number 450.
        if tag not in _TYPED or ":" in self.value:
            return self.value
        try:
            typed = _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, self.value))
        except ValueError:
            return self.value
        return self.value if isinstance(typed, float) and not math.isfinite(typed) else typed


def read_documents(path: FilePath) -> list[Item]:
    """Every document of a YAML or JSON file."""
    return parse_documents(read_text(path), name_of(path))


def parse_documents(text: str, name: str, is_json: bool = False) -> list[Item]:
    """`read_documents` for a file that is already read."""
    if is_json or _is_json(name):
        # JSON escapes an emoji as two surrogates, which YAML refuses.
        text = _ESCAPE.sub(lambda found: json.loads(f'"{found[0].lower()}"') if found[1] else found[0], text)
    try:
        return _build(yaml.parse(text, _LOADER), name)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{name}:{mark.line + 1}:{mark.column + 1}" if mark else name
        raise InputError(place, f"not valid YAML or JSON: {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(name, f"not valid YAML or JSON: {str(error).splitlines()[0]}") from None


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def _build(events: Any, name: str) -> list[Item]:
    """PyYAML's own composer recurses without a limit, and lets aliases multiply without one."""
    open_items: list[tuple[Item, Any]] = [(Item([], name, 1, 1), None)]
    anchors: dict[str, Item] = {}
    for event in events:
        where = (name, event.start_mark.line + 1, event.start_mark.column + 1)
        if isinstance(event, yaml.ScalarEvent):
            item = Item(event.value, *where, event.style or "")
        elif isinstance(event, yaml.CollectionStartEvent):
            open_items.append((Item([], *where), event))
            if len(open_items) - 1 > MAX_DEPTH:  # The first holds the documents.
                raise InputError(open_items[-1][0].place, f"nested more than {MAX_DEPTH} deep")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            item, event = open_items.pop()
            if isinstance(event, yaml.MappingStartEvent):
                item.value = _pair_up(item.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(Item("", *where).place, f"the alias *{event.anchor} has no anchor before it")
            item = anchors[event.anchor]
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = item
        parent = open_items[-1][0]
        parent.value.append(item)
        parent.size += item.size
        if parent.size > MAX_VALUES:
            raise InputError(parent.place, f"more than {MAX_VALUES:,} values")
    return open_items[0][0].value


def _pair_up(items: list[Item]) -> dict[str, Item]:
    entries: dict[str, Item] = {}
    inherited: dict[str, Item] = {}
    for key, item in zip(items[::2], items[1::2], strict=True):
        name, item.key = key.text("a key"), key
        if name == "<<":
            for parent in item.value if isinstance(item.value, list) else [item]:
                inherited = parent.mapping("what << merges") | inherited
        elif entries.setdefault(name, item) is not item:
            first = next(it for it in items[::2] if it.value == name)
            raise InputError(key.place, f"the key {name!r} is already on line {first.line}")
    return inherited | entries
