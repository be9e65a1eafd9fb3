"""JSGF, with fstslu's extensions: values in tags, lists, ranges, wildcards, any-order groups and examples."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fstslu._io.files import read_lines, read_text
from fstslu.errors import InputError, suggestion
from fstslu.grammar.notations.expressions import Token, parse_expression, read_range
from fstslu.grammar.syntax import (
    ANY_WORD,
    DIGITS,
    EMPTY,
    VOID,
    Choice,
    Class,
    Example,
    ListItem,
    Node,
    Reference,
    Repeat,
    Rule,
    Syntax,
    Tag,
    Template,
    Text,
    optional,
)

SUFFIXES = (".gram", ".jsgf", ".jsg")
_LEXEME = re.compile(
    r"""\s+ | //[^\n]* | (?P<doc>/\*\*(?!/).*?\*/) | /\*.*?\*/
    | /(?P<weight>[^/*\n;]*)/ | <(?P<name>[^<>\s]+)> | \{(?P<tag>(?:\\.|[^\\{}]|\{[^{}\n]*\})*+)\}
    | "(?P<quoted>(?:\\.|[^\\"\n])*+)" | (?P<mark>&&|[;=|*+()\[\]])
    | (?P<word>(?:(?!&&|//|/\*)[^\s;=|*+<>()\[\]{}"])++) | (?P<stray>/\*.*|.)""",
    re.VERBOSE | re.DOTALL,
)
_HEADER = re.compile(
    r"\s*#JSGF\s+[^\s;]+(?:\s+(?P<encoding>[^\s;]+))?(?:\s+(?P<locale>[^\s;]+))?\s*;", re.IGNORECASE
)
_EXAMPLE = re.compile(r"@(example|reject)[ \t]+(.*?)[ \t]*(?:\*/|$)", re.MULTILINE)
_ESCAPE = re.compile(r"\\(.)")
_SPECIAL: dict[str, Node] = {"NULL": EMPTY, "VOID": VOID, "ANY": ANY_WORD, "DIGITS": DIGITS}


class _Lexeme(NamedTuple):
    kind: str
    text: str
    place: str


class _Definition(NamedTuple):
    keyword: str
    name: _Lexeme
    body: list[_Lexeme]


@dataclass
class _File:
    path: Path
    name: str
    definitions: dict[str, _Definition] = field(default_factory=dict)
    imports: list[_Lexeme] = field(default_factory=list)
    skips: list[list[_Lexeme]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    locale: str | None = None

    def node(self, name: str, place: str) -> Node:
        is_list = self.definitions[name].keyword == "list"
        return Class("list", name) if is_list else Reference(f"{self.path}#{name}", place)


class JsgfReader:
    """Reads files and what they import into a `Syntax`. `provided` has the names that need no import."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._files: dict[Path, _File] = {}
        self._waiting: list[_File] = []
        self._given: list[_File] = []

    def add(self, path: Path) -> None:
        """Take a file whose public rules are intents."""
        file = self._open(path)
        self._given += [file] * (file not in self._given)
        self._syntax.language = self._syntax.language or file.locale

    def library(self, path: Path) -> dict[str, Node]:
        """Take a file whose public rules are only there to be used, and give them by name."""
        file = self._open(path)
        return {name: file.node(name, "") for name, it in file.definitions.items() if it.keyword == "public"}

    def finish(self, provided: Mapping[str, Node]) -> None:
        """Resolve every name."""
        while self._waiting:
            self._link(self._waiting.pop(0), provided)

    def _open(self, path: Path) -> _File:
        if path.resolve() not in self._files:
            file = _File(path, path.stem)
            text = _decode(path)
            header = _HEADER.match(text)
            file.locale = header and header["locale"]
            for statement in _statements(_lexemes(text, header.end() if header else 0, str(path))):
                with self._syntax.noting_problems():
                    _declare(file, statement)
            self._files[path.resolve()] = file
            self._waiting.append(file)
        return self._files[path.resolve()]

    def _link(self, file: _File, provided: Mapping[str, Node]) -> None:
        syntax, imported = self._syntax, self._imported(file)
        is_given = file in self._given

        def resolve(name: str, place: str) -> Node:
            grammar, _, simple = name.rpartition(".")
            if simple in file.definitions and grammar in ("", file.name, file.name.rpartition(".")[2]):
                return file.node(simple, place)
            if len(owners := imported.get(name, [])) > 1:
                raise InputError(
                    place, f"<{name}> is in both {owners[0].name} and {owners[1].name}; say which"
                )
            if owners:
                return owners[0].node(simple, place)
            if name in _SPECIAL or name in provided:
                return _SPECIAL.get(name) or provided[name]
            if grammar:
                return self._exporter(file, _Lexeme("name", name, place)).node(simple, place)
            hint = suggestion(name, [*_SPECIAL, *provided, *imported, *file.definitions], "<{}>")
            raise InputError(place, f"<{name}> is not defined{hint}")

        def parse(body: list[_Lexeme], place: str) -> Node:
            # Names come last: after a missing `;`, the next rule's would be reported as undefined.
            tokens = [Token("atom", it.place, VOID) if it.kind == "name" else _token(it) for it in body]
            for at, (kind, text, where) in enumerate(body):
                if kind == "name":
                    with syntax.noting_problems():
                        tokens[at] = Token("atom", where, resolve(text, where))
            return parse_expression(tokens, place, may_be_empty=False)

        for name, (keyword, (_, _, place), body) in file.definitions.items():
            with syntax.noting_problems():
                if keyword == "list":
                    items = syntax.lists.setdefault(name, [])
                    if [lexeme.kind for lexeme in body] == ["quoted"]:
                        items += read_list_file(file.path.parent / body[0].text, body[0].place)
                    elif body:
                        items += [ListItem(*option) for option in _options(parse(body, place), place)]
                    continue
                rule = Rule(f"<{name}>", parse(body, place), place, keyword == "public" or not is_given)
                syntax.rules[f"{file.path}#{name}"] = rule
                if keyword == "public" and is_given:
                    syntax.templates += [
                        Template.plain(name, *option) for option in _options(rule.body, place)
                    ]
        for body in file.skips:
            with syntax.noting_problems():
                syntax.skipped.append(ListItem(parse(body[1:], body[0].place), body[0].place))
        syntax.examples += file.examples * is_given

    def _imported(self, file: _File) -> dict[str, list[_File]]:
        """For each name that the file's imports bring, simple or qualified, the files that define it."""
        owners: dict[str, list[_File]] = {}
        for wanted in file.imports:
            with self._syntax.noting_problems():
                exporter, (grammar, _, rule) = self._exporter(file, wanted), wanted.text.rpartition(".")
                for name, definition in exporter.definitions.items():
                    if definition.keyword and rule in ("*", name):
                        for form in (name, f"{grammar.rpartition('.')[2]}.{name}"):
                            if exporter not in owners.setdefault(form, []):
                                owners[form].append(exporter)
        return owners

    def _exporter(self, file: _File, wanted: _Lexeme) -> _File:
        """The file that a name such as `com.acme.polite.start` is in."""
        grammar, _, rule = wanted.text.rpartition(".")
        if not re.fullmatch(r"[\w$-]{1,99}(\.[\w$-]{1,99}){0,20}", grammar):
            raise InputError(
                wanted.place, f"<{wanted.text}> must be a grammar's name, a dot, and a rule or *"
            )
        exporter = next((given for given in self._given if given.name == grammar), None)
        folder = file.path.parent
        root = folder.joinpath(*[".."] * file.name.count("."))
        stems = [folder / grammar, *(base / grammar.replace(".", "/") for base in (folder, root))]
        stems.append(folder / grammar.rpartition(".")[2])
        paths = [Path(f"{stem}{suffix}") for stem in stems for suffix in SUFFIXES]
        if exporter is None:
            if (path := next((path for path in paths if path.is_file()), None)) is None:
                hint = suggestion(
                    grammar, [near.stem for near in folder.iterdir() if near.suffix in SUFFIXES]
                )
                raise InputError(wanted.place, f"cannot import <{wanted.text}>: there is no {paths[0]}{hint}")
            exporter = self._open(path)
        public = [name for name, definition in exporter.definitions.items() if definition.keyword]
        if rule not in ("*", *public):
            hint = suggestion(rule, public, "<{}>")
            raise InputError(wanted.place, f"{exporter.path} has no public rule <{rule}>{hint}")
        return exporter


def _decode(path: Path) -> str:
    """A JSGF file may name its encoding in its header. Editors save UTF-8 whatever that says."""
    try:
        return read_text(path)
    except InputError as error:
        try:
            data = path.read_bytes()
            return data.decode(_HEADER.match(data[:200].decode("latin-1"))["encoding"])  # type: ignore[index]
        except (OSError, TypeError, LookupError, ValueError):
            raise error from None


def _lexemes(text: str, start: int, name: str) -> Iterator[_Lexeme]:
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def place(offset: int) -> str:
        line = bisect_right(line_starts, offset)
        return f"{name}:{line}:{offset - line_starts[line - 1] + 1}"

    for found in _LEXEME.finditer(text, start):
        if found.lastgroup == "doc":
            for example in _EXAMPLE.finditer(text, *found.span()):
                yield _Lexeme(f"@{example[1]}", example[2], place(example.start()))
        elif kind := found.lastgroup:
            yield _Lexeme(found[kind] if kind == "mark" else kind, found[kind], place(found.start()))


def _statements(lexemes: Iterator[_Lexeme]) -> Iterator[list[_Lexeme]]:
    statement: list[_Lexeme] = []
    for lexeme in lexemes:
        statement.append(lexeme)
        if lexeme.kind == ";":
            yield statement
            statement = []
    if statement:
        yield statement


def _declare(file: _File, statement: list[_Lexeme]) -> None:
    """Enter one statement, with the examples in the comments before it or inside it."""
    examples = [lexeme for lexeme in statement if lexeme.kind.startswith("@")]
    file.examples += [Example(text, None, place) for kind, text, place in examples if kind == "@reject"]
    lexemes = [lexeme for lexeme in statement if not lexeme.kind.startswith("@")]
    if len(lexemes) < 2 and all(lexeme.kind == ";" for lexeme in lexemes):
        return
    keyword = lexemes[0].text if lexemes[0].kind == "word" else ""
    rest = lexemes[bool(keyword) : len(lexemes) - (lexemes[-1].kind == ";")]
    kinds = [lexeme.kind for lexeme in rest]
    if keyword == "grammar" and kinds == ["word"]:
        file.name = rest[0].text
    elif keyword == "import" and kinds == ["name"]:
        file.imports.append(rest[0])
    elif keyword == "skip":
        file.skips.append([lexemes[0], *rest])
    elif (keyword in ("", "public", "list") and kinds[:2] == ["name", "="]) or (keyword, kinds) == (
        "list",
        ["name"],
    ):
        name = rest[0]
        if name.text in file.definitions:
            raise InputError(
                name.place, f"<{name.text}> is already defined at {file.definitions[name.text].name.place}"
            )
        file.definitions[name.text] = _Definition(keyword, name, rest[2:])
        # JSGF's own examples may hold rule names, and those are for people alone.
        sentences = [
            it for it in examples if it.kind == "@example" and "<" not in it.text and keyword == "public"
        ]
        file.examples += [Example(text, name.text, place) for _, text, place in sentences]
    else:
        known = ("grammar", "import", "public", "list", "skip", "#JSGF")
        hint = "" if keyword in known else suggestion(keyword, known)
        raise InputError(lexemes[0].place, f"expected a statement such as `<name> = words;`{hint}")
    if lexemes[-1].kind != ";":
        raise InputError(lexemes[-1].place, "expected ; after this")


def _options(body: Node, place: str) -> list[tuple[Node, str]]:
    """The alternatives of a rule, each with its own line. Weighted ones stay together."""
    if isinstance(body, Choice) and body.places and not body.weights:
        return list(zip(body.items, body.places, strict=True))
    return [(body, place)]


def _token(lexeme: _Lexeme) -> Token:
    kind, text, place = lexeme
    if kind == "word":
        return Token("atom", place, read_range(text, place) or Text(f" {text} "))
    if kind == "quoted":
        return Token("atom", place, Text(" " + _ESCAPE.sub(r"\1", text) + " "))
    if kind == "tag":
        return Token("suffix", place, _tagger(_ESCAPE.sub(r"\1", text)))
    if kind in ("+", "*"):
        return Token("suffix", place, Repeat if kind == "+" else lambda node: optional(Repeat(node)))
    if kind == "weight":
        if not re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[fF]?\s*", text) or math.isinf(
            weight := float(text.strip().rstrip("fF"))
        ):
            raise InputError(place, f"/{text}/ is not a weight; a weight is a number, 0 or more")
        return Token("weight", place, weight)
    if kind == "=":
        raise InputError(place, "unexpected =; is the ; missing after the rule before?")
    if kind == "stray":
        opened = text[:2] if text.startswith("/*") else text
        raise InputError(
            place, f"this {opened} is never closed" if text[0] in '/<{"' else f"this {text} closes nothing"
        )
    return Token("&" if kind == "&&" else kind, place)


def _tagger(content: str) -> partial[Tag]:
    """`{name}`, `{name=value}` or `{=value}`. A value that is not JSON is a string."""
    name, equals, written = content.strip().removesuffix(";").partition("=")
    if not equals:
        return partial(Tag, name=name.strip())
    try:
        value = json.dumps(json.loads(written), allow_nan=False)
    except (ValueError, RecursionError):
        value = json.dumps(written.strip())
    return partial(Tag, name=name.strip(), value=value)


def read_list_file(path: Path, named_at: str) -> list[ListItem]:
    """Blank lines and those that start with `#` are no entries. A tab may stand for the arrow."""
    if "\0" in str(path) or len(str(path)) > 1000 or not path.is_file():
        raise InputError(named_at, f"there is no list file {path}")
    items = []
    for place, line in read_lines(path):
        spoken, value, *_ = *re.split(r"\t\s*->|->|\t", line.strip(), maxsplit=1), ""
        if spoken and not spoken.startswith("#"):
            items.append(ListItem(spoken.strip(), place, _typed(value.strip()) if value.strip() else None))
    return items


def _typed(written: str) -> str | float:
    """A number only where it is written as JSON would write it, so that `007` and `1.10` stay as they are."""
    try:
        number = json.loads(written) if written[-1].isdigit() else written
    except (ValueError, RecursionError):
        return written
    return number if str(number) == written else written
