"""The syntax tree that every notation is read into."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from fstslu.errors import FstsluError, InputError


@dataclass(frozen=True, slots=True)
class Text:
    """Literal characters. Neighbours with no space between them run together, as in `light[s]`."""

    text: str


@dataclass(frozen=True, slots=True)
class Series:
    """Each item in turn."""

    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """One of the items. `weights` and `places` are empty, or have an entry for each."""

    items: tuple["Node", ...]
    weights: tuple[float, ...] = ()
    places: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class AnyOrder:
    """Every item once, in any order."""

    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """The item once or more."""

    item: "Node"


@dataclass(frozen=True, slots=True)
class Tag:
    """The concept `name`, or with no name only an output that stands for the item's words.

    `value` is JSON. Without one, the value is the item's words, each output in place of its own.
    """

    item: "Node"
    name: str
    value: str | None = None
    converters: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reference:
    """A rule, by its key in `Syntax.rules`."""

    name: str
    place: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Class:
    """Words that are recognised outside the transducer: a `list`, a built-in `value`, or an `fst`."""

    kind: str
    name: str

    @property
    def symbol(self) -> str:
        """The class's label, which is no word."""
        return f"${self.kind}:{self.name}"


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high` in steps, and after each the fractions that cut 1 into `parts`."""

    low: float
    high: float
    step: float = 1
    parts: int = 1
    multiplier: float = 1
    digits: bool = True
    words: bool = True

    @cached_property
    def symbol(self) -> str:
        """The range's label, which is no word."""
        extras = (
            f",{self.step}" * (self.step != 1),
            f"/{self.parts}" * (self.parts != 1),
            f"*{self.multiplier}" * (self.multiplier != 1),
            ":words" * (not self.digits),
            ":digits" * (not self.words),
        )
        return f"$range:{self.low}..{self.high}{''.join(extras)}"

    def value_of(self, number: float, in_digits: bool) -> float | None:
        """The number with the multiplier applied, or None if it is not in the range."""
        base = number // 1 if self.parts > 1 else number
        if not self.low <= base <= self.high or not (self.digits if in_digits else self.words):
            return None
        # The remainder of two ints is exact, however long they are.
        for count in ((base - self.low) % self.step / self.step, (number - base) * self.parts):
            if abs(count - round(count)) > 1e-6:
                return None
        return number if self.multiplier == 1 else tidy_number(round(number * self.multiplier, 9))


Node = Text | Series | Choice | AnyOrder | Repeat | Tag | Reference | Class | Range

MAX_DIGITS = 30
"""Of a number in the input, and so of a range's bounds."""
EMPTY, VOID, SPACE = Series(()), Choice(()), Text(" ")
ANY_WORD, DIGITS = Class("any", "word"), Class("any", "digits")
"""A wildcard, which takes one word or more; and one token of digits, whose value is a string."""
NUMBER = Class("value", "number")


def tidy_number(number: float) -> float:
    """A whole number as an `int`."""
    return int(number) if number == int(number) else number


def optional(node: Node) -> Node:
    """The node or nothing."""
    return Choice((node, EMPTY))


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside one."""
    if isinstance(node, Series | Choice | AnyOrder):
        return node.items
    return (node.item,) if isinstance(node, Repeat | Tag) else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all inside it, without following references."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(children(node))


class Rule(NamedTuple):
    """A named part. `name` is what its author called it. An `optional` one need not be used."""

    name: str
    body: Node
    place: str
    optional: bool = False


class Template(NamedTuple):
    """One way to say an intent. `slots` are concepts that it gives without words.

    `requires` and `excludes` map keys of the context to a value or a list of them. A required
    value of None is any value. `copies` maps keys of the context to the concepts that they fill.
    """

    intent: str
    body: Node
    place: str
    slots: dict[str, Any]
    requires: dict[str, Any]
    excludes: dict[str, Any]
    copies: dict[str, str]

    @classmethod
    def plain(cls, intent: str, body: Node, place: str) -> "Template":
        """A template with no fixed concepts, which holds in any context."""
        return cls(intent, body, place, {}, {}, {}, {})


class ListItem(NamedTuple):
    """An entry as it is written: plain text or a pattern. Without a `value`, its words are its value."""

    spoken: str | Node
    place: str
    value: Any = None
    context: dict[str, Any] | None = None


class Example(NamedTuple):
    """A sentence with `[words](concept)` or `[words](concept=value)` marks. W No intent: no match."""

    marked: str
    intent: str | None
    place: str


class GrammarError(FstsluError):
    """Everything that is wrong with a grammar. The message gives the first of the `problems`."""

    def __init__(self, problems: list[InputError]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        more = len(self.problems) - 1
        return f"{self.problems[0]}" + f" (and {more} more, which `fstslu grammar check` lists)" * bool(more)


@dataclass
class Syntax:
    """All that a set of grammar files says. A list without items is supplied at run time."""

    language: str | None = None
    rules: dict[str, Rule] = field(default_factory=dict)
    templates: list[Template] = field(default_factory=list)
    lists: dict[str, list[ListItem]] = field(default_factory=dict)
    skipped: list[ListItem] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Note an error and carry on after the block, so that one run reports them all."""
        try:
            yield
        except InputError as error:
            self.problems.append(error)

    def raise_problems(self) -> None:
        """Raise what has been noted, if anything."""
        if self.problems:
            raise GrammarError(list({str(problem): problem for problem in self.problems}.values()))
