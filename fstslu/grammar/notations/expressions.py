"""From tokens to a syntax tree. The notations differ in their tokens, and share their brackets and bars."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fstslu.errors import InputError
from fstslu.grammar.syntax import MAX_DIGITS, AnyOrder, Choice, Node, Range, Series, optional, tidy_number

MAX_NESTING = 40
_NUMBER = rf"-?[0-9]{{1,{MAX_DIGITS}}}(?:\.[0-9]{{1,9}})?"
RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?:,({_NUMBER}))?")
_LIKE_A_RANGE = re.compile(r"[-+]?[0-9][0-9,_e]*+(?:\.[0-9]++)?\.\.[-+]?[0-9]\S*")
_CLOSERS = {"(": ")", "[": "]"}


class Token(NamedTuple):
    """A bracket, `|`, `&` (any order), an `atom` (a node), a `weight` or a `suffix` (it wraps a node)."""

    kind: str
    place: str
    value: Any = None


@dataclass
class _Group:
    """An open bracket: its finished options, and the any-order parts of the one being read."""

    opener: Token
    options: list[Node] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    parts: list[list[Node]] = field(default_factory=lambda: [[]])
    suffixes: int = 0

    def end_option(self, place: str, may_be_empty: bool) -> None:
        if not may_be_empty and not all(self.parts):
            raise InputError(place, "expected a word, a rule or a group here; for nothing, write <NULL>")
        parts = [part[0] if len(part) == 1 else Series(tuple(part)) for part in self.parts]
        self.options.append(parts[0] if len(parts) == 1 else AnyOrder(tuple(parts)))
        self.places += [place] * (len(self.options) - len(self.places))
        self.parts = [[]]

    def close(self, place: str, may_be_empty: bool) -> Node:
        self.end_option(place, may_be_empty)
        if self.weights and len(self.weights) != len(self.options):
            raise InputError(self.places[0], "give a weight to every alternative, or to none")
        if self.weights and not any(self.weights):
            raise InputError(self.places[0], "at least one alternative needs a weight above 0")
        choice = Choice(tuple(self.options), tuple(self.weights), tuple(self.places))
        node = self.options[0] if len(self.options) == 1 else choice
        return optional(node) if self.opener.kind == "[" else node


def parse_expression(tokens: Iterable[Token], place: str, may_be_empty: bool) -> Node:
    """The tree of a whole expression that starts at `place`. `|` binds loosest, then `&`."""
    groups = [_Group(Token("", place))]
    for token in tokens:
        group, place = groups[-1], token.place
        items = group.parts[-1]
        if token.kind in ("atom", "(", "[") and len(group.places) == len(group.options):
            group.places.append(place)
        if token.kind == "atom":
            items.append(token.value)
        elif token.kind == "suffix":
            if not items:
                raise InputError(place, "this must follow a word, a rule or a group")
            items[-1] = token.value(items[-1])
        elif token.kind == "weight":
            if items or len(group.weights) > len(group.options):
                raise InputError(place, "a weight must come first in its alternative")
            group.weights.append(token.value)
        elif token.kind == "|":
            group.end_option(place, may_be_empty)
        elif token.kind == "&":
            group.parts.append([])
        elif token.kind in _CLOSERS:
            groups.append(_Group(token))
        elif token.kind == _CLOSERS.get(group.opener.kind):
            groups[-2].parts[-1].append(groups.pop().close(place, may_be_empty))
        else:
            wanted = _CLOSERS.get(group.opener.kind)
            raise InputError(
                place,
                f"expected {wanted} before this {token.kind}"
                if wanted
                else f"this {token.kind} closes nothing",
            )
        group.suffixes = group.suffixes + 1 if token.kind == "suffix" else 0
        # The first group is the whole expression, which has no bracket.
        if len(groups) - 1 + group.suffixes > MAX_NESTING:
            raise InputError(place, f"nested more than {MAX_NESTING} deep")
    if len(groups) > 1:
        raise InputError(groups[-1].opener.place, f"this {groups[-1].opener.kind} is never closed")
    return groups[0].close(place, may_be_empty)


def read_range(written: str, place: str) -> Range | None:
    """The range that `1..100` or `0..100,5` stands for, or None for any other text."""
    if not (found := RANGE.fullmatch(written)):
        if _LIKE_A_RANGE.fullmatch(written):
            cause = f"a range is written as 1..100 or 0..100,5, with up to {MAX_DIGITS} digits and 9 decimals"
            raise InputError(place, cause)
        return None
    # A float would round a bound of 16 digits.
    low, high, step = (tidy_number(float(it)) if "." in it else int(it) for it in found.groups("1"))
    return checked(Range(low, high, step), place)


def checked(numbers: Range, place: str) -> Range:
    """Refuse a range that holds no number."""
    if numbers.low > numbers.high or numbers.step < 1e-9:
        raise InputError(place, "a range must go upwards, in steps above 0")
    return numbers
