"""Rhasspy's `sentences.ini`, with the slot files in the `slots` folder beside it or above it."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fstslu._io.files import read_lines
from fstslu.errors import InputError, suggestion
from fstslu.grammar.converters import CONVERTERS
from fstslu.grammar.notations.expressions import Token, parse_expression, read_range
from fstslu.grammar.syntax import (
    EMPTY,
    VOID,
    Class,
    ListItem,
    Node,
    Reference,
    Rule,
    Syntax,
    Tag,
    Template,
    Text,
)

_HEADER = re.compile(r"\[\s*([^\[\]|()]+?)\s*\]")
_RULE = re.compile(r"([\w.-]+)\s*=")
_COMMENT = re.compile(r"\s[#;]\s")
_WORD = r"[^\s()\[\]{}<>|:!]"
_LEXEME = re.compile(
    rf"""\s+ | (?P<mark>[()\[\]|]) | <(?P<rule>[^<>]*)> | \{{(?P<tag>[^{{}}]*)\}} | \$(?P<slot>{_WORD}+)
    | (?P<output>(?::(?:\([^()]*\)|[^\s()\[\]{{}}<>|!]*))(?:!\w+)* | (?:!\w+)+)
    | (?P<word>{_WORD}+|!) | (?P<stray>.)""",
    re.VERBOSE,
)
_BUILT_IN = {"rhasspy/days": "weekday", "rhasspy/months": "month"}


class _Line(NamedTuple):
    """An expression, and the place of the column before it."""

    text: str
    place: str
    indent: int
    intent: str
    folder: Path

    def place_of(self, offset: int) -> str:
        return f"{self.place}:{self.indent + offset + 1}"


class RhasspyReader:
    """Reads files into a `Syntax`."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._sentences: list[_Line] = []
        self._rules: dict[str, _Line] = {}
        self._slots: dict[str, Node] = {}
        self._slot_rules: list[tuple[str, list[_Line]]] = []
        self._provided: Mapping[str, Node] = {}

    def add(self, path: Path) -> None:
        """Take a file."""
        intent = ""
        for place, line in _logical_lines(path, inline_comments=True):
            text, indent = line.strip(), len(line) - len(line.lstrip())
            if header := _HEADER.fullmatch(text):
                intent = header[1]
            elif not intent:
                raise InputError(f"{place}:1", "expected an [Intent] line before this")
            elif rule := _RULE.match(text):
                body = _Line(text[rule.end() :], place, indent + rule.end(), intent, path.parent)
                if self._rules.setdefault(f"{intent}.{rule[1]}", body) is not body:
                    self._syntax.problems.append(InputError(f"{place}:1", f"<{rule[1]}> is already defined"))
            else:
                self._sentences.append(_Line(text.replace("\\[", " ["), place, indent, intent, path.parent))

    def finish(self, provided: Mapping[str, Node]) -> None:
        """Resolve every name."""
        self._provided = provided
        for name, line in self._rules.items():
            with self._syntax.noting_problems():
                self._syntax.rules[f"rhasspy#{name}"] = Rule(
                    f"<{name}>", self._parse(line), f"{line.place}:1"
                )
        for line in self._sentences:
            with self._syntax.noting_problems():
                self._syntax.templates.append(
                    Template.plain(line.intent, self._parse(line), line.place_of(0))
                )
        while self._slot_rules:
            name, lines = self._slot_rules.pop()
            with self._syntax.noting_problems():
                options = [
                    token
                    for line in lines
                    for token in (Token("|", ""), Token("atom", "", self._parse(line)))
                ]
                body = parse_expression(options[1:], lines[0].place, may_be_empty=True)
                self._syntax.rules[f"rhasspy#${name}"] = Rule(f"${name}", body, lines[0].place_of(0))

    def _parse(self, line: _Line) -> Node:
        return parse_expression(self._tokens(line), line.place_of(0), may_be_empty=True)

    def _tokens(self, line: _Line) -> Iterator[Token]:
        for found in _LEXEME.finditer(line.text):
            if (kind := found.lastgroup) is None:
                continue
            text, place = found[kind], line.place_of(found.start())
            if kind == "mark":
                yield Token(text, place)
            elif kind == "word":
                yield Token("atom", place, read_range(text, place) or Text(f" {text} "))
            elif kind in ("tag", "output"):
                # `:word` on its own is an output that nobody says.
                if kind == "output" and line.text[found.start() - 1 : found.start()] in " \t([|":
                    yield Token("atom", place, EMPTY)
                yield Token("suffix", place, _tagger(text, place))
            elif kind == "stray":
                raise InputError(place, f"this {text} has no partner")
            else:
                node: Node = VOID
                with self._syntax.noting_problems():
                    node = (self._rule if kind == "rule" else self._slot)(text.strip(), line, place)
                yield Token("atom", place, node)

    def _rule(self, name: str, line: _Line, place: str) -> Node:
        for key in (f"{line.intent}.{name}", name):
            if key in self._rules:
                return Reference(f"rhasspy#{key}", place)
        visible = [key.removeprefix(f"{line.intent}.") for key in self._rules]
        raise InputError(place, f"<{name}> is not defined{suggestion(name, visible, '<{}>')}")

    def _slot(self, name: str, line: _Line, place: str) -> Node:
        if name in self._slots:
            return self._slots[name]
        folders = [folder / "slots" for folder in (line.folder, line.folder / "..")]
        files = {
            str(path.relative_to(folder)): path for folder in folders[::-1] for path in folder.rglob("*")
        }
        if name in files:
            self._slots[name] = self._read_slot(name, files[name], line)
        elif name.startswith("rhasspy/number,") and (
            numbers := read_range(name[15:].replace(",", "..", 1), place)
        ):
            self._slots[name] = numbers
        elif _BUILT_IN.get(name, name) in self._provided:
            self._slots[name] = self._provided[_BUILT_IN.get(name, name)]
        else:
            hint = (
                suggestion(name, files, "${}")
                or "; slot programs are not run, and an empty file suits with_lists"
            )
            raise InputError(place, f"there is no slot file {folders[0] / name}{hint}")
        return self._slots[name]

    def _read_slot(self, name: str, path: Path, user: _Line) -> Node:
        lines = [user._replace(text=text, place=place, indent=0) for place, text in _logical_lines(path)]
        if any(re.search(r"[<{$]|\d\.\.\d", line.text) for line in lines):
            self._slot_rules.append((name, lines))
            return Reference(f"rhasspy#${name}", user.place)
        items = self._syntax.lists.setdefault(name, [])
        for line in lines:
            with self._syntax.noting_problems():
                is_pattern = re.search(r"[()\[\]|:!]", line.text)
                items.append(ListItem(self._parse(line) if is_pattern else line.text.strip(), line.place))
        return Class("list", name)


def _logical_lines(path: Path, inline_comments: bool = False) -> Iterator[tuple[str, str]]:
    """The lines that are not blank or comments. An indented line goes on with one that is unfinished."""
    held: tuple[str, str] | None = None
    for place, line in read_lines(path):
        if not line.strip() or line.lstrip()[0] in "#;":
            continue
        if inline_comments:
            line = _COMMENT.split(line)[0]
        if held and line[0].isspace():
            before = held[1].rstrip()
            if before[-1] in "|=" or line.lstrip()[0] == "|" or before.count("(") > before.count(")"):
                held = (held[0], f"{before} {line.strip()}")
                continue
        if held:
            yield held
        held = (place, line)
    if held:
        yield held


def _tagger(written: str, place: str) -> partial[Tag]:
    """`name`, `name:value` or `:value`, each perhaps followed by converters such as `!int`."""
    head, *converters = (part.strip() for part in written.split("!"))
    for converter in converters:
        if converter not in CONVERTERS:
            cause = f"there is no converter !{converter}, and a grammar's own programs are never run"
            raise InputError(place, cause + suggestion(converter, CONVERTERS, "!{}"))
    name, colon, value = head.partition(":")
    output = json.dumps(value.removeprefix("(").removesuffix(")").strip()) if colon else None
    return partial(Tag, name=name.strip(), value=output, converters=tuple(converters))
