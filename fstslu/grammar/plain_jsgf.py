"""A grammar as JSGF for a speech recogniser: spoken words alone, in one file with one public rule.

An expansion is a string. It is empty where nothing is said, and None where nothing can be.
"""

import re
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import permutations
from typing import NamedTuple

import regex

from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.grammar.analysis import Cycle, analyse, references
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.builtin.value_sampling import kind_syntax
from fstslu.grammar.expansion import forms_of
from fstslu.grammar.syntax import (
    ANY_WORD,
    EMPTY,
    SPACE,
    VOID,
    AnyOrder,
    Choice,
    Class,
    Node,
    Range,
    Reference,
    Repeat,
    Series,
    Syntax,
    Tag,
    Text,
    optional,
    tidy_number,
)
from fstslu.text import words_of

_MAX_SPELLED = 2_000
_MAX_ANY_ORDER = 3
# PocketSphinx copies a rule at each use, and a date has many uses for a number.
_SMALL_COUNTS, _KINDS_WITH_SMALL_COUNTS = Range(0, 100), ("date", "time", "duration")
# Pronouncing dictionaries keep apostrophes, where the tokeniser splits.
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*'?|\d+|[\p{S}%&@#]")
_MAX_FORMS = 20_000


def plain_jsgf(syntax: Syntax, dictionary: Collection[str] | None = None) -> str:
    """The text of the file. Warns of the branches that it leaves out, such as words not in the dictionary."""
    file = _File(syntax.language or "en", dictionary)
    writer = _Writer(syntax, file)
    intents = dict.fromkeys(template.intent for template in syntax.templates)
    body = _choice(writer.intent(intent) for intent in intents)
    lacking = "; ".join(filter(None, [", ".join(file.lacking), _unknown_words(list(file.unknown))]))
    if body is None:
        raise FstsluError(
            "plain JSGF can hold no sentence of the grammar" + f", for want of {lacking}" * bool(lacking)
        )
    if lacking:
        warnings.warn(f"the JSGF leaves out the branches that need {lacking}", FstsluWarning, stacklevel=2)
    # PocketSphinx listens for one public rule only.
    lines = ["#JSGF V1.0 UTF-8;", "grammar exported;", f"public <sentence> = {body};", *file.rules]
    return "\n".join(lines) + "\n"


class _File:
    """The rules written so far, and what had to be left out."""

    def __init__(self, language: str, dictionary: Collection[str] | None) -> None:
        self.language, self._dictionary = language, dictionary
        self.finder = value_finder(language)
        self.rules: list[str] = []
        self.lacking: dict[str, None] = {}
        self.unknown: dict[str, None] = {}
        self._references: dict[Hashable, str | None] = {}
        self._names = {"sentence", "NULL", "VOID"}

    def rule(self, key: Hashable, title: str, expand: Callable[[], str | None]) -> str | None:
        """A reference to the rule, which is written the first time."""
        if key not in self._references:
            name = re.sub(r"\W+", "_", title).strip("_") or "rule"
            name += f"_{len(self._names)}" * (name in self._names)
            self._names.add(name)
            self._references[key], written = f"<{name}>", len(self.rules)
            body = expand()
            if body is None:
                self._references[key] = None
            # A recursive rule may be referred to before it turns out to say nothing.
            if body is not None or any(f"<{name}>" in rule for rule in self.rules[written:]):
                self.rules.append(f"<{name}> = {'<VOID>' if body is None else body or '<NULL>'};")
        return self._references[key]

    def words(self, text: str) -> str | None:
        """The text as a recogniser writes it: in lower case, with numbers spelled out."""
        return _series([self._word(word) for word in _WORD.findall(text.lower().replace("’", "'"))])

    def _word(self, word: str) -> str | None:
        if word.isdecimal() and (spellings := self.finder.spelled.spellings(int(word[:18]))):
            return self.words(spellings[0]) if not any(map(str.isdecimal, spellings[0])) else None
        if not word[0].isalpha():
            return None  # Nobody says a sign such as %.
        if self._dictionary is None or word in self._dictionary:
            return word
        if word.endswith("'"):
            return self._word(word[:-1])
        head, apostrophe, rest = word.partition("'")
        if apostrophe and f"{head}'" in self._dictionary:
            return _series([f"{head}'", self._word(rest)])
        self.unknown[word] = None
        return None

    def value(self, kind: str) -> str | None:
        """A built-in value, by the rules that read it."""
        if not self.finder.has_grammars:
            return self.lack(f"<{kind}>")
        return self.rule(
            ("value", kind),
            kind,
            lambda: _Writer(kind_syntax(self.language, kind), self, kind).templates(kind),
        )

    def numbers(self, numbers: Range) -> str | None:
        """A range, spelled out. One that is too long for that takes any number."""
        count = int((numbers.high - numbers.low) / numbers.step + 1e-6) + 1
        if count * numbers.parts > _MAX_SPELLED:
            return self.value("number")
        each = (
            tidy_number(round(numbers.low + at * numbers.step + part / numbers.parts, 9))
            for at in range(count)
            for part in range(numbers.parts)
        )
        spellings = (spelling for number in each for spelling in self._spellings(number))
        return self.rule(numbers, numbers.symbol, lambda: _factored(map(self.words, spellings)))

    def _spellings(self, number: float) -> Iterable[str]:
        """Those that fstslu reads back, so that what the recogniser hears also parses."""
        for spelling in self.finder.spelled.spellings(number):
            words = words_of(spelling)
            if any(it[:4] == (0, len(words), "number", number) for it in self.finder.values(words, None)):
                yield spelling

    def lack(self, what: str) -> str | None:
        """Note something that plain JSGF cannot say."""
        self.lacking[what] = None
        return None


class _Writer:
    """Writes the rules of one syntax tree into the file."""

    def __init__(self, syntax: Syntax, file: _File, kind: str = "") -> None:
        """`kind` is the built-in value that the tree defines, if it does."""
        self._syntax, self._file, self._cycles, self._kind = syntax, file, analyse(syntax), kind
        self._whole_words = WholeWords(syntax, self._cycles)

    def intent(self, name: str) -> str | None:
        return self._file.rule(("intent", name), name, lambda: self.templates(name))

    def templates(self, intent: str) -> str | None:
        return _choice(self._node(it.body, it.place) for it in self._syntax.templates if it.intent == intent)

    def _node(self, node: Node, place: str) -> str | None:
        if isinstance(node, Text):
            return self._file.words(node.text)
        if isinstance(node, Series):
            return self._series(node, place)
        if isinstance(node, Choice):
            return _choice([self._node(item, place) for item in node.items], node.weights)
        if isinstance(node, Reference):
            return self._file.rule(
                node.name, self._syntax.rules[node.name].name, lambda: self._rule(node.name)
            )
        if isinstance(node, Tag):
            return self._node(node.item, place)
        if isinstance(node, Repeat):
            return (item := self._node(node.item, place)) and f"({item})+"
        if isinstance(node, AnyOrder):
            return _any_order([self._node(item, place) for item in node.items])
        return self._file.numbers(node) if isinstance(node, Range) else self._class(node)

    def _series(self, node: Series, place: str) -> str | None:
        return _series([self._node(item, place) for item in self._whole_words.items(node, place)])

    def _class(self, node: Class) -> str | None:
        if node == Class("value", "number") and self._kind in _KINDS_WITH_SMALL_COUNTS:
            return self._file.numbers(_SMALL_COUNTS)
        if node.kind == "value":
            return self._file.value(node.name)
        if node.kind == "list":
            if not (items := self._syntax.lists.get(node.name)):
                return self._file.lack(f"the run-time list {node.name!r}")
            forms = (text for item in items for text, _ in forms_of(item, self._syntax))
            return self._file.rule(node, node.name, lambda: _choice(map(self._file.words, forms)))
        if node.kind == "fst" and not self._kind:
            return self._file.lack(f"the class {node.name!r}")
        # What is left, `<DIGITS>` and the marks inside numbers, is written and never spoken.
        return self._file.lack("a wildcard") if node == ANY_WORD else None

    def _rule(self, key: str) -> str | None:
        """PocketSphinx has right recursion only, so `a = b | a c` becomes `a = b c*`."""
        name, body, place, _ = self._syntax.rules[key]
        if (cycle := self._cycles.get(key)) and cycle.heads:
            inner = [it for it in references(body) if it.name in cycle.members]
            if len(cycle.members) > 1 or any(id(it) not in cycle.heads for it in inner):
                raise InputError(place, f"plain JSGF cannot hold the left recursion of {name}; use + or *")
            start, sequel = _split_recursion(body, key)
            body = Series((start, SPACE, optional(Repeat(sequel))))
        return self._node(body, place)


def _split_recursion(node: Node, key: str) -> tuple[Node, Node]:
    """The node's ways that do not start with the rule, and what follows the rule in those that do."""
    if isinstance(node, Reference) and node.name == key:
        return VOID, EMPTY
    if isinstance(node, Choice) and node.items:
        starts, sequels = zip(*(_split_recursion(item, key) for item in node.items), strict=True)
        return Choice(starts, node.weights), Choice(sequels, node.weights)
    if isinstance(node, Series):
        for at, item in enumerate(node.items):
            if not (isinstance(item, Text) and item.text.isspace()):
                start, sequel = _split_recursion(item, key)
                return Series((start, *node.items[at + 1 :])), Series((sequel, *node.items[at + 1 :]))
    return node, VOID


def _series(parts: Iterable[str | None]) -> str | None:
    parts = list(parts)
    return None if None in parts else " ".join(filter(None, parts))


def _choice(options: Iterable[str | None], weights: tuple[float, ...] = ()) -> str | None:
    if weights:
        kept = [
            (it, weight) for it, weight in zip(options, weights, strict=True) if it is not None and weight
        ]
        total = sum(weight for _, weight in kept)
        # PocketSphinx reads no exponent, and takes a weight as a probability.
        weighted = [f"/{max(weight / total, 1e-6):.6f}/ {it or '<NULL>'}" for it, weight in kept]
        return f"({' | '.join(weighted)})" if kept else None
    distinct = dict.fromkeys(options)
    said = list(filter(None, distinct))
    if "" in distinct:
        return f"[{' | '.join(said)}]" if said else ""
    return f"({' | '.join(said)})" if len(said) > 1 else next(iter(said), None)


def _any_order(parts: list[str | None]) -> str | None:
    """Every order of a few parts. More would outgrow a recogniser, so they become a looser loop."""
    if len(parts) <= _MAX_ANY_ORDER or None in parts:
        return None if None in parts else _choice(map(_series, permutations(parts)))
    return (any_one := _choice(parts)) and f"({any_one})+"


def _factored(phrases: Iterable[str | None]) -> str | None:
    """A choice of plain phrases, with each shared first word and each shared ending written once."""
    endings: dict[str, list[str]] = {}
    for phrase in phrases:
        if phrase is not None:
            first, _, rest = phrase.partition(" ")
            endings.setdefault(first, []).append(rest)
    firsts: dict[str | None, list[str]] = {}
    for first, rests in endings.items():
        firsts.setdefault(_factored(rests) if first else "", []).append(first)
    return _choice(_series([_choice(words), ending]) for ending, words in firsts.items())


def _unknown_words(words: list[str]) -> str:
    more = f" and {len(words) - 10} more" * (len(words) > 10)
    return f"words that the dictionary lacks: {', '.join(words[:10])}{more}" * bool(words)


class _Edges(NamedTuple):
    """Whether a node may join the word before it, join the word after it, and be empty."""

    left: bool
    right: bool
    empty: bool


class WholeWords:
    """Only text, series, choices and plain rules can join a neighbour, as in the compiler."""

    def __init__(self, syntax: Syntax, cycles: dict[str, Cycle]) -> None:
        self._rules, self._cycles = syntax.rules, cycles
        self._rule_edges: dict[str, _Edges] = {}

    def items(self, series: Series, place: str) -> list[Node]:
        """Items that say the same as the series when there are spaces between them."""
        items: list[Node] = []
        # Where the word that may still be unfinished began.
        begun: int | None = None
        for item in _split(series):
            edges = self._edges(item)
            if begun is not None and edges.left:
                forms = self._forms(Series((*items[begun:], item)), place)
                items[begun:] = [Choice(tuple(Series(form) for form in dict.fromkeys(forms)))]
                edges = self._edges(items[-1])
                begun = None
            else:
                items.append(item)
            if begun is None or not edges.empty:
                begun = len(items) - 1 if edges.right else None
        return items

    def _edges(self, node: Node) -> _Edges:
        if isinstance(node, Text):
            return _Edges(bool(re.match(r"[\w']", node.text)), node.text[-1:].isalnum(), not node.text)
        if isinstance(node, Reference) and node.name not in self._cycles:
            if node.name not in self._rule_edges:
                self._rule_edges[node.name] = self._edges(self._rules[node.name].body)
            return self._rule_edges[node.name]
        if isinstance(node, Choice):
            inner = [self._edges(item) for item in node.items]
            return _Edges(*(any(edges[at] for edges in inner) for at in range(3)))
        left, right, empty = False, False, isinstance(node, Series)
        for edges in map(self._edges, node.items) if isinstance(node, Series) else ():
            left, right = left or (empty and edges.left), edges.right or (right and edges.empty)
            empty = empty and edges.empty
        return _Edges(left, right, empty)

    def _forms(self, node: Node, place: str) -> list[tuple[Node, ...]]:
        """Each way to say the node, with neighbouring texts joined."""
        if isinstance(node, Reference) and node.name not in self._cycles:
            return self._forms(self._rules[node.name].body, place)
        if isinstance(node, Choice):
            return [form for item in node.items for form in self._forms(item, place)]
        if not isinstance(node, Series):
            return [(node,)]
        forms: list[tuple[Node, ...]] = [()]
        for item in node.items:
            ends = self._forms(item, place)
            if len(forms) * len(ends) > _MAX_FORMS:
                raise InputError(place, f"parts that join inside a word have more than {_MAX_FORMS:,} forms")
            forms = [_joined(form, end) for form in forms for end in ends]
        return forms


def _split(series: Series) -> list[Node]:
    """The items, with inner series opened and each word of a text on its own."""
    items: list[Node] = []
    for item in series.items:
        if isinstance(item, Text):
            items += map(Text, re.findall(r"\s+|\S+", item.text))
        else:
            items += _split(item) if isinstance(item, Series) else [item]
    return items


def _joined(form: tuple[Node, ...], end: tuple[Node, ...]) -> tuple[Node, ...]:
    if form and end and isinstance(form[-1], Text) and isinstance(end[0], Text):
        return (*form[:-1], Text(form[-1].text + end[0].text), *end[1:])
    return form + end
