"""Rewriting forms inside a word, such as `light[s]`, as choices of whole words."""

import re
from typing import NamedTuple

from fstslu.errors import InputError
from fstslu.grammar.analysis import Cycle
from fstslu.grammar.syntax import Choice, Node, Reference, Series, Syntax, Text

_MAX_FORMS = 20_000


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
