"""Random sentences from a syntax tree, as plain text."""

import math
import re
from collections.abc import Callable
from random import Random

from fstslu.grammar.syntax import (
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
    children,
)

# Past any of these, a sentence takes the shortest way to its end.
_MAX_RECURSION, _MAX_OPEN_RULES, _MAX_STEPS = 4, 60, 2_000
_MAX_REPEATS = 4
_SPACED_NUMBER_MARK = re.compile(r"(?<=\d) ([.,:/-]) (?=\d)")


class Generator:
    """Follows the weights, and avoids dead ends: `<VOID>`, endless recursion and FST classes."""

    def __init__(self, syntax: Syntax, random: Random, fill: Callable[[Class | Range], str]) -> None:
        """`fill` gives the words of a class or a range."""
        self._rules, self._random, self._fill = syntax.rules, random, fill
        self._heights = dict.fromkeys(syntax.rules, math.inf)
        self._options: dict[int, tuple[list[Node], list[float], Node]] = {}
        self._steps = 0
        has_changed = True
        while has_changed:
            has_changed = False
            for name, rule in syntax.rules.items():
                if (height := self._height(rule.body)) < self._heights[name]:
                    self._heights[name], has_changed = height, True

    def can_say(self, node: Node) -> bool:
        """Whether the node has any sentence."""
        return self._height(node) < math.inf

    def say(self, node: Node) -> str:
        """One sentence of a node that `can_say` accepts."""
        self._steps = 0
        return _SPACED_NUMBER_MARK.sub(r"\1", " ".join(self._say(node, (), hurry=False).split()))

    def _height(self, node: Node) -> float:
        """The fewest rules that must be open at once to finish the node."""
        if isinstance(node, Reference):
            return self._heights[node.name] + 1
        if isinstance(node, Choice):
            return min((self._height(item) for item, _ in _weighted(node)), default=math.inf)
        if isinstance(node, Class) and node.kind == "fst":
            return math.inf
        return max(map(self._height, children(node)), default=0)

    def _say(self, node: Node, inside: tuple[str, ...], hurry: bool) -> str:
        if isinstance(node, Text):
            return node.text
        self._steps += 1
        hurry = hurry or self._steps > _MAX_STEPS
        if isinstance(node, Series):
            return "".join([self._say(item, inside, hurry) for item in node.items])
        if isinstance(node, Choice):
            return self._say(self._choose(node, hurry), inside, hurry)
        if isinstance(node, Reference):
            hurry = hurry or inside.count(node.name) >= _MAX_RECURSION or len(inside) >= _MAX_OPEN_RULES
            return self._say(self._rules[node.name].body, (*inside, node.name), hurry)
        # The rest end the word before them, as they do in the compiler.
        if isinstance(node, AnyOrder):
            items = self._random.sample(node.items, len(node.items))
        elif isinstance(node, Repeat | Tag):
            items = [node.item]
            while isinstance(node, Repeat) and not hurry and len(items) < _MAX_REPEATS and self._toss():
                items.append(node.item)
        else:
            return f" {self._fill(node)} "
        return f" {' '.join([self._say(item, inside, hurry) for item in items])} "

    def _toss(self) -> bool:
        return self._random.random() < 0.5

    def _choose(self, node: Choice, hurry: bool) -> Node:
        if id(node) not in self._options:
            items, weights = zip(*(it for it in _weighted(node) if self.can_say(it[0])), strict=True)
            heaviest = max(weights)
            shares = [weight / heaviest for weight in weights]
            self._options[id(node)] = list(items), shares, min(items, key=self._height)
        options, shares, shortest = self._options[id(node)]
        return shortest if hurry else self._random.choices(options, shares)[0]


def _weighted(node: Choice) -> list[tuple[Node, float]]:
    weights = node.weights or (1.0,) * len(node.items)
    return [(item, weight) for item, weight in zip(node.items, weights, strict=True) if weight]
