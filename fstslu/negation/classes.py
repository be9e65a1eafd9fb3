"""Only the recogniser decides whether something was negated.

A lattice's paths fall into classes by their negations. Each class keeps the share that the recogniser gives
it, so a language model, confusions and a grammar move probability only inside a class. A class that is far
less likely than the best is dropped.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from fstslu.grammar.builtin import function_words
from fstslu.lattice import Graph, WordLattice
from fstslu.lattice.graph import INPUT, fastest

Shares = dict[int, float]
"""By class, the greatest first. What they leave is the share of the classes that are dropped."""
_MUCH_LIKELIER = 7.0
# Kinds of word. One is `_AFFIRMED` where the first guess has it, but not just after a negation.
_PLAIN, _AFFIRMED, _NEGATION, _OPENING, _SUFFIX, _AMBIGUOUS = range(_KINDS := 6)
# `ne ... pas` is one negation, and so is `don't`. Without `ne`, `plus` may mean "more".
_SPECIAL = {"ne": _OPENING, "n": _OPENING, "t": _SUFFIX, "plus": _AMBIGUOUS}
_SCOPE = 2
# An automaton's state holds a count of negations, and three bits. The first says that one of them is
# ambiguous or stands before an affirmed word, the second that the last word was a negation, and the third
# that a `ne` is open. The count and the first bit are the class.
_COUNTS, _IS_ODD, _IS_AFTER, _IS_OPEN, _STATES = 8, 8, 16, 32, 64
_CLASSES = 16
# At a lattice state, the likeliest so many of the automaton's states go on.
_WIDTH = 6


def _next(state: int, kind: int) -> int:
    if kind in (_PLAIN, _AFFIRMED):
        is_moved = kind == _AFFIRMED and state & _IS_AFTER
        return state & ~_IS_AFTER | (_IS_ODD if is_moved else 0)
    if (kind == _SUFFIX and state & _IS_AFTER) or (kind != _OPENING and state & _IS_OPEN):
        return state & ~_IS_OPEN | _IS_AFTER
    bits = {_OPENING: _IS_OPEN, _AMBIGUOUS: _IS_ODD | _IS_AFTER}.get(kind, _IS_AFTER)
    return (state + 1) % _COUNTS | state & _IS_ODD | bits


_NEXT = [[_next(state, kind) for kind in range(_KINDS)] for state in range(_STATES)]
_TABLE = np.array(_NEXT)


class Negations(NamedTuple):
    """A language's negations, each with its kind."""

    kinds: dict[str, int]

    def class_of(self, words: Iterable[str]) -> int:
        """What two phrases with the same negations share, such as `do not` and `don't`."""
        state = 0
        for word in words:
            state = _NEXT[state][self.kinds.get(word, _PLAIN)]
        return state % _CLASSES

    def within(self, words: WordLattice) -> "Negations | None":
        """These and the words that a lattice's first guess affirms. None if the lattice has no negation."""
        if self.kinds.keys().isdisjoint(words.vocabulary[0]):
            return None
        arcs = next(words.graph.paths(), (0.0, []))[1]
        first = [words.words[it - 1].word for it in words.graph.arcs[:, INPUT].take(arcs).tolist() if it]
        kinds = dict.fromkeys(first, _AFFIRMED)
        for at, word in enumerate(first, 1):
            if word in self.kinds:
                kinds |= dict.fromkeys(first[at : at + _SCOPE], _PLAIN)
        return Negations(kinds | self.kinds)

    def split(self, words: WordLattice, graph: Graph) -> tuple[Graph, Shares]:
        """The paths of `graph`, in the classes that are kept. Class `n` ends in `final_state(n)`."""
        (distinct, numbers), kind_of = words.vocabulary, self.kinds.get
        kinds = np.array([_PLAIN, *[kind_of(word, _PLAIN) for word in distinct]]).take(numbers)
        compose = fastest(_compose, len(graph.costs))
        arcs, costs, totals, size = compose(graph.arcs, graph.costs, graph.finals, kinds, _TABLE)
        ranked = sorted([(cost, it) for it, cost in enumerate(totals.tolist()) if cost < math.inf])
        masses = {it: math.exp(ranked[0][0] - cost) for cost, it in ranked}
        total = sum(masses.values())
        shares = {it: mass / total for it, mass in masses.items() if mass * _MUCH_LIKELIER > 1}
        return Graph(arcs, costs, class_finals(size, shares)), shares


@cache
def negations_in(language: str) -> Negations:
    """Those of `function_words`."""
    return Negations({word: _SPECIAL.get(word, _NEGATION) for word in function_words(language).negations})


def final_state(number: int) -> int:
    """That of a class in a split graph, counted from the end."""
    return number - _CLASSES


def class_finals(size: int, classes: Iterable[int]) -> np.ndarray:
    """The final costs of a split graph of `size` states that accepts only these classes."""
    finals = np.full(size, math.inf)
    for number in classes:
        finals[final_state(number)] = 0.0
    return finals


def _compose(
    arcs: np.ndarray, costs: np.ndarray, finals: np.ndarray, kinds: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The lattice composed with the automaton: its links and costs, each class's cost, and how many states.

    An epsilon arc leads from each final state to its class's state. Those are the last.
    """
    end = len(finals)
    # For each lattice state, and one more for the classes: the automaton's states there, and their distances.
    held, sizes = np.empty((end + 1, _STATES), np.int8), np.zeros(end + 1, np.int64)
    distances, firsts = np.empty((end + 1, _STATES)), np.zeros(end + 1, np.int64)
    held[0, 0], distances[0, 0], sizes[0], sizes[end] = 0, 0.0, 1, _CLASSES
    for place in range(_CLASSES):
        held[end, place], distances[end, place] = place, math.inf
    room = len(costs) + end
    # Until all states are counted, a target is its lattice state and its place there.
    rows, weights = np.empty((room * _WIDTH, 4), np.int32), np.empty(room * _WIDTH)
    count = arcs_end = 0
    for state in range(end):
        firsts[state + 1], arcs_start = firsts[state] + sizes[state], arcs_end
        while arcs_end < len(costs) and arcs[arcs_end, 0] == state:
            arcs_end += 1
        for place in range(sizes[state]):
            distance, now, rank = distances[state, place], held[state, place], 0
            for other in range(sizes[state]):
                rank += (distances[state, other], other) < (distance, place)
            if rank >= _WIDTH:
                continue
            for arc in range(arcs_start, arcs_end + (finals[state] < math.inf)):
                target, label, cost, after = end, 0, finals[state], now % _CLASSES
                if arc < arcs_end:
                    target, label, cost = int(arcs[arc, 1]), int(arcs[arc, 2]), costs[arc]
                    after = table[now, kinds[label]] if label else now
                at = 0
                while at < sizes[target] and held[target, at] != after:
                    at += 1
                if at == sizes[target]:
                    held[target, at], distances[target, at], sizes[target] = after, math.inf, at + 1
                low, high = (
                    min(distances[target, at], distance + cost),
                    max(distances[target, at], distance + cost),
                )
                distances[target, at] = low - math.log1p(math.exp(low - high)) if high < math.inf else low
                rows[count, 0], rows[count, 1], rows[count, 2] = firsts[state] + place, target, label
                rows[count, 3], weights[count] = at, cost
                count += 1
    for arc in range(count):
        rows[arc, 1], rows[arc, 3] = firsts[rows[arc, 1]] + rows[arc, 3], rows[arc, 2]
    return rows[:count], weights[:count], distances[end, :_CLASSES], firsts[end] + _CLASSES
