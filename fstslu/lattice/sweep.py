"""Shortest distances over arc arrays. The function runs as it is, or compiled for large graphs."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

# Below this many arcs, interpreting costs less than loading Numba would.
_COMPILED_FROM = 200


def _relax(
    origins: np.ndarray, ends: np.ndarray, costs: np.ndarray, distances: np.ndarray, summed: bool
) -> None:
    for arc in range(len(costs)):
        through = distances[origins[arc]] + costs[arc]
        known = distances[ends[arc]]
        low, high = (through, known) if through < known else (known, through)
        distances[ends[arc]] = low - math.log1p(math.exp(low - high)) if summed and high < math.inf else low


@cache
def _compiled_relax() -> Callable[..., None]:
    from fstslu.jit import kernel

    return kernel(_relax)


def sweep(
    origins: np.ndarray, ends: np.ndarray, costs: np.ndarray, initial: np.ndarray, summed: bool
) -> np.ndarray:
    """Each state's distance, in the log semiring if `summed` and else in the tropical one.

    Every arc must come after all the arcs that end at its origin.
    """
    if len(costs) < _COMPILED_FROM:
        distances = initial.tolist()
        _relax(origins.tolist(), ends.tolist(), costs.tolist(), distances, summed)
        return np.array(distances)
    distances = initial.copy()
    _compiled_relax()(origins.copy(), ends.copy(), costs.copy(), distances, summed)
    return distances
