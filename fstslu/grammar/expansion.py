"""Writing out every form of a pattern, for list entries and skip words."""

import math
from itertools import permutations
from typing import Any

from fstslu.errors import InputError
from fstslu.grammar.analysis import MAX_DEPTH
from fstslu.grammar.converters import tag_value
from fstslu.grammar.syntax import (
    SPACE,
    AnyOrder,
    Choice,
    ListItem,
    Node,
    Reference,
    Series,
    Syntax,
    Tag,
    Text,
)

MAX_FORMS = 100_000
# What is said, and what is written: literal text, and outputs each in a tuple of one.
_Form = tuple[str, tuple[Any, ...]]


def forms_of(item: ListItem, syntax: Syntax) -> list[tuple[str, Any]]:
    """Each way to say an entry, with its value."""
    if isinstance(item.spoken, str):
        return [(item.spoken, item.spoken if item.value is None else item.value)]

    def expand(node: Node, depth: int) -> list[_Form]:
        if depth > MAX_DEPTH:
            raise InputError(
                item.place, f"a list's entry cannot be recursive, or nest more than {MAX_DEPTH} deep"
            )
        forms: list[_Form] = []
        if isinstance(node, Text):
            return [(node.text, (node.text,))]
        if isinstance(node, Reference):
            return expand(syntax.rules[node.name].body, depth + 1)
        if isinstance(node, Tag) and not node.name:
            inner = expand(node.item, depth + 1)
            return [
                (said, ((tag_value(_parts(written), node.value, node.converters),),))
                for said, written in inner
            ]
        if isinstance(node, Series):
            forms = [("", ())]
            for child in node.items:
                ends = expand(child, depth + 1)
                check_count(len(forms) * len(ends))
                forms = [(said + more, written + rest) for said, written in forms for more, rest in ends]
        elif isinstance(node, Choice):
            for child in node.items:
                forms += expand(child, depth + 1)
                check_count(len(forms))
        elif isinstance(node, AnyOrder):
            check_count(math.factorial(len(node.items)))
            for order in permutations(node.items):
                forms += expand(
                    Series(tuple(part for child in order for part in (SPACE, child, SPACE))), depth + 1
                )
                check_count(len(forms))
        else:
            raise InputError(item.place, "a list's entry may hold only words, choices and outputs")
        return forms

    def check_count(count: int) -> None:
        if count > MAX_FORMS:
            raise InputError(item.place, f"this entry has more than {MAX_FORMS:,} forms")

    return [
        (" ".join(said.split()), tag_value(_parts(written), None, ()) if item.value is None else item.value)
        for said, written in expand(item.spoken, 0)
        if said.strip()
    ]


def _parts(written: tuple[Any, ...]) -> list[Any]:
    """The runs of literal text and the outputs, in order."""
    parts: list[Any] = []
    text = ""
    for piece in written:
        if isinstance(piece, str):
            text += piece
        else:
            parts += " ".join(text.split()), piece[0]
            text = ""
    return [*parts, " ".join(text.split())]
