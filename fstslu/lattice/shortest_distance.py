"""Shortest distances over arc arrays. The function runs as it is, or compiled where that pays."""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

# Below this many arcs, interpreting costs less than loading Numba would.
_COMPILED_FROM = 2_000


def _relax(
    arcs: np.ndarray,
    costs: np.ndarray,
    distances: np.ndarray,
    best: np.ndarray,
    is_log: bool,
    backward: bool,
) -> None:
    for step in range(len(costs)):
        arc = len(costs) - 1 - step if backward else step
        origin, end = (arcs[arc][1], arcs[arc][0]) if backward else (arcs[arc][0], arcs[arc][1])
        through, known = distances[origin] + costs[arc], distances[end]
        if through < known or (through == known and backward and best[end] >= 0):
            best[end] = arc
        low, high = (through, known) if through < known else (known, through)
        distances[end] = low - math.log1p(math.exp(low - high)) if is_log and high < math.inf else low


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    from fstslu._jit import kernel

    return kernel(function)


def fastest(function: Callable[..., Any], arcs: int) -> Callable[..., Any]:
    """A function over so many arcs: compiled, unless that would cost more than it saves."""
    return function if arcs < _COMPILED_FROM and "fstslu._jit" not in sys.modules else _compiled(function)


def shortest_distance(
    arcs: np.ndarray, costs: np.ndarray, initial: np.ndarray, is_log: bool, backward: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each state's distance, in the log semiring if `is_log` and else in the tropical one, and its best arc.

    Arcs lead to higher states, in the order of their sources. The best arc is -1 where none beats `initial`.
    """
    best = np.empty(len(initial), np.int32)
    best.fill(-1)
    if (relax := fastest(_relax, len(costs))) is _relax:
        distances = initial.tolist()
        _relax(arcs.tolist(), costs.tolist(), distances, best, is_log, backward)
        return np.array(distances), best
    distances = initial.copy()
    relax(np.ascontiguousarray(arcs), np.ascontiguousarray(costs), distances, best, is_log, backward)
    return distances, best
