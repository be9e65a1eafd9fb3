"""From a syntax tree to a static transducer.

The tree is written in characters, and the transducer reads words. So the compiler carries a frontier:
for each unfinished word, such as `light` before `[s]`, the state in which it began.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from fstslu.errors import InputError
from fstslu.grammar.analysis import Cycle
from fstslu.grammar.syntax import (
    ANY_WORD,
    AnyOrder,
    Choice,
    Node,
    Range,
    Reference,
    Repeat,
    Series,
    Syntax,
    Tag,
    Template,
    Text,
    walk,
)
from fstslu.grammar.transducer import CLOSE, END, OPEN, WILDCARD, Output, Transducer
from fstslu.lattice import openfst
from fstslu.text import words_of

if TYPE_CHECKING:
    import pynini

Frontier = dict[str, int]
_MAX_FORMS = 20_000
_MAX_ARCS = 5_000_000
_MAX_STEPS = 30_000_000
# Tokens only between digits, so a template cannot know whether the input will have them.
_NUMBER_MARKS = frozenset(".,:/-")


def compile_templates(syntax: Syntax, cycles: dict[str, Cycle], templates: Sequence[Template]) -> Transducer:
    """One transducer for the templates. A path ends with its template's number, so that starts are shared."""
    builder = _Builder(syntax, cycles)
    for number, template in enumerate(templates):
        builder.add(template, number)
    return Transducer(builder.finish(), list(builder.symbols)[1:], list(builder.outputs)[1:], builder.ranges)


@lru_cache(maxsize=1 << 14)
def _words(text: str) -> list[str]:
    return words_of(text)


class _Builder:
    """State 0 starts and state 1 is final."""

    def __init__(self, syntax: Syntax, cycles: dict[str, Cycle]) -> None:
        self._rules, self._cycles = syntax.rules, cycles
        self.symbols: dict[str, int] = {"": 0}
        self.outputs: dict[Output | None, int] = {None: 0}
        self.ranges: list[Range] = []
        self._arcs: list[tuple[int, int, int, int, float]] = []
        self._states = 2
        self._entered: dict[str, tuple[int, int]] = {}
        self._steps = 0

    def add(self, template: Template, number: int) -> None:
        self._template, first = template, len(self._arcs)
        self._arc(self._settle(self._node(template.body, {"": 0})), 1, output=(END, number))
        # Removing epsilons joins each optional part to all that may come next.
        self._steps += _longest_epsilon_path(self._arcs[first:]) * (len(self._arcs) - first)
        if len(self._arcs) > _MAX_ARCS or self._steps > _MAX_STEPS:
            self._explode("has too many forms or too many optional parts in a row")

    def finish(self) -> "pynini.Fst":
        table = np.array(self._arcs, float).reshape(-1, 5)
        table = table[table[:, 0].argsort(kind="stable")]
        finals = np.full(self._states, math.inf)
        finals[1] = 0.0
        return optimised(openfst.to_fst(table[:, :4].astype(np.int32), table[:, 4], finals))

    def _explode(self, cause: str) -> None:
        raise InputError(self._template.place, f"{self._template.intent} {cause}")

    def _new_state(self) -> int:
        self._states += 1
        return self._states - 1

    def _arc(
        self,
        source: int,
        target: int | None = None,
        symbol: str = "",
        output: Output | None = None,
        cost: float = 0.0,
    ) -> int:
        target = self._new_state() if target is None else target
        labels = (
            self.symbols.setdefault(symbol, len(self.symbols)),
            self.outputs.setdefault(output, len(self.outputs)),
        )
        self._arcs.append((source, target, *labels, cost))
        return target

    def _settle(self, frontier: Frontier, ending: str = "") -> int:
        """Finish every unfinished word with `ending`, and give the one state that follows."""
        if not ending and len(frontier) == 1 and "" in frontier:
            return frontier[""]
        if len(self._arcs) > _MAX_ARCS:
            self._explode("has too many forms")
        target = self._new_state()
        for begun, state in frontier.items():
            *words, last = _words(begun + ending) or [""]
            for word in words:
                state = self._arc(state, symbol=word)
            self._arc(state, target, last)
            if begun + ending in _NUMBER_MARKS:
                self._arc(state, target, begun + ending)
        return target

    def _merge(self, frontiers: list[Frontier]) -> Frontier:
        states: dict[str, dict[int, None]] = {}
        for frontier in frontiers:
            for begun, state in frontier.items():
                states.setdefault(begun, {})[state] = None
        if len(states) > _MAX_FORMS:
            self._explode(f"has a word with more than {_MAX_FORMS:,} forms; move long choices into a list")
        merged = {}
        for begun, sources in states.items():
            merged[begun] = next(iter(sources)) if len(sources) == 1 else self._new_state()
            for source in sources if len(sources) > 1 else ():
                self._arc(source, merged[begun])
        return merged

    def _node(self, node: Node, frontier: Frontier) -> Frontier:
        """Add the node after the frontier, and give the next one. No arc enters a state that it was given."""
        if isinstance(node, Text):
            return self._text(node.text, frontier)
        if isinstance(node, Series):
            for item in node.items:
                frontier = self._node(item, frontier)
            return frontier
        if isinstance(node, Choice):
            return self._choice(node, frontier)
        if isinstance(node, Reference):
            if node.name in self._cycles:
                return self._recursive(node, self._settle(frontier))
            return self._node(self._rules[node.name].body, frontier)
        state = self._settle(frontier)
        if isinstance(node, Tag):
            inside = self._settle(self._node(node.item, {"": self._arc(state, output=(OPEN,))}))
            return {"": self._arc(inside, output=(CLOSE, node.name, node.value, node.converters))}
        if isinstance(node, Repeat):
            entry = self._arc(state)
            last = self._settle(self._node(node.item, {"": entry}))
            self._arc(last, entry)
            return {"": self._arc(last)}
        if isinstance(node, AnyOrder):
            return {"": self._any_order(node.items, state)}
        if node == ANY_WORD:
            inside = self._arc(state, symbol=node.symbol, output=(WILDCARD,))
            return {"": self._arc(self._arc(inside, inside, node.symbol))}
        if isinstance(node, Range) and node.symbol not in self.symbols:
            self.ranges.append(node)
        return {"": self._arc(state, symbol=node.symbol)}

    def _text(self, text: str, frontier: Frontier) -> Frontier:
        first, *rest = f"<{text}>".split()
        if not rest:
            return {begun + text: state for begun, state in frontier.items()}
        state = self._settle(frontier, first[1:])
        for piece in rest[:-1]:
            state = self._settle({piece: state})
        return {rest[-1][:-1]: state}

    def _choice(self, node: Choice, frontier: Frontier) -> Frontier:
        ends = []
        if not node.weights:
            for item in node.items:
                ends.append(self._node(item, frontier))
            return self._merge(ends)
        state, heaviest = self._settle(frontier), max(node.weights)
        for item, weight in zip(node.items, node.weights, strict=True):
            if weight:
                cost = math.log(heaviest) - math.log(weight)
                # After the item, so that left recursion pays it too; before it, if nothing follows.
                if any(isinstance(it, Reference) and id(it) in self._heads(it) for it in walk(item)):
                    ends.append({"": self._arc(self._settle(self._node(item, {"": state})), cost=cost)})
                else:
                    ends.append(self._node(item, {"": self._arc(state, cost=cost)}))
        return self._merge(ends)

    def _heads(self, node: Reference) -> frozenset[int]:
        return self._cycles[node.name].heads if node.name in self._cycles else frozenset()

    def _any_order(self, items: tuple[Node, ...], state: int) -> int:
        """One state for each set of items that have been said."""
        states = [state, *(self._new_state() for _ in range(2 ** len(items) - 1))]
        for said, source in enumerate(states):
            for at, item in enumerate(items):
                if not said >> at & 1:
                    self._arc(self._settle(self._node(item, {"": source})), states[said | 1 << at])
        return states[-1]

    def _recursive(self, node: Reference, state: int) -> Frontier:
        """Right recursion goes back to the rule's entry, and left recursion goes on from its exit."""
        cycle = self._cycles[node.name]
        if node.name in self._entered:
            entry, way_out = self._entered[node.name]
            if id(node) in cycle.heads:
                return {"": way_out}
            self._arc(state, entry)
            return {}
        is_outermost = cycle.members.isdisjoint(self._entered)
        entry, way_out = self._entered[node.name] = self._arc(state), self._new_state()
        self._arc(self._settle(self._node(self._rules[node.name].body, {"": entry})), way_out)
        for name in cycle.members if is_outermost else ():
            self._entered.pop(name, None)
        return {"": self._arc(way_out)}


def _longest_epsilon_path(arcs: list[tuple[int, int, int, int, float]]) -> int:
    """Loops aside, the most arcs in a row that have no label."""
    lengths: dict[int, int] = {}
    for source, target, symbol, output, _ in arcs:
        if not symbol and not output:
            lengths[target] = max(lengths.get(target, 0), lengths.get(source, 0) + 1)
    return max(lengths.values(), default=0)


def optimised(fst: "pynini.Fst") -> "pynini.Fst":
    """Free of epsilons, sorted by input, and deterministic and minimal unless that would blow it up."""
    import pynini

    fst.rmepsilon()
    # As an unweighted acceptor of (input, output, weight), determinisation always ends. `nstate` bounds it.
    encoder = pynini.EncodeMapper("standard", encode_labels=True, encode_weights=True)
    fst.encode(encoder)
    bound = 2 * fst.num_states() + 20_000
    deterministic = pynini.determinize(fst, nstate=bound)
    if deterministic.num_states() < bound - 1:
        fst = deterministic.minimize()
    return fst.decode(encoder).arcsort("ilabel")
