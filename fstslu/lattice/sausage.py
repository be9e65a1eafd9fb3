"""Confusion networks: all paths aligned with the best one, as in Xu et al.'s minimum Bayes risk decoding."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice.graph import SOURCE, TARGET, Graph
from fstslu.lattice.links import Links

_ROOM = 3
"""How many symbols that the best path lacks fit between two of its own."""
_NEGLIGIBLE = 1e-7
_MAX_CELLS = 20_000_000
# A symbol takes an empty position rather than be left out, and an earlier one rather than a later.
_LEFT_OUT = 1.0001


class Position(NamedTuple):
    """Rival symbols and their posteriors, likeliest first. `arc` is the best path's here, if it has one."""

    choices: dict[int, float]
    arc: int | None


def sausage(graph: Graph, symbols: np.ndarray) -> list[Position]:
    """The positions of a graph whose arcs have these `symbols`. Symbol 0 is nothing."""
    best = next(graph.paths(), (0.0, []))[1]
    arcs: list[int | None]
    if _is_sausage(graph):
        arcs, masses = list(best), [defaultdict[int, float](float) for _ in best]
        shares = graph.posteriors().tolist()
        for at, symbol, share in zip(graph.arcs[:, SOURCE].tolist(), symbols.tolist(), shares, strict=True):
            masses[at][symbol] += share
    else:
        gap = [None] * _ROOM
        arcs = [*gap, *(it for arc in best if symbols[arc] for it in (arc, *gap))]
        masses = _aligned(graph, symbols, np.array([0 if arc is None else symbols[arc] for arc in arcs]))
    positions = []
    for arc, mass in zip(arcs, masses, strict=True):
        mass[0] = 1.0 - sum(share for symbol, share in mass.items() if symbol)
        ranked = sorted(mass.items(), key=lambda choice: -choice[1])
        choices = {symbol: min(share, 1.0) for symbol, share in ranked if share > _NEGLIGIBLE}
        if any(choices):
            positions.append(Position(choices, arc if arc is not None and symbols[arc] else None))
    return positions


def best_words(arcs: Links) -> list[tuple[str, tuple[float, float] | None, float]]:
    """Each word of the best path, with its times and its posterior in the sausage."""
    shares = {arc: choices for choices, arc in sausage(arcs.graph, arcs.labels)}
    labelled = ((arc, int(arcs.labels[arc])) for arc in arcs.best_path())
    return [(arcs.words[it], arcs.time_of(arc), shares.get(arc, {}).get(it, 0.0)) for arc, it in labelled]


def _is_sausage(graph: Graph) -> bool:
    steps = graph.arcs[:, TARGET] - graph.arcs[:, SOURCE]
    return bool((steps == 1).all() and np.isinf(graph.finals[:-1]).all())


def _aligned(graph: Graph, symbols: np.ndarray, pivot: np.ndarray) -> list[defaultdict[int, float]]:
    """For each position of `pivot`, the posterior of each symbol that is aligned with it."""
    forward, posteriors = graph.forward(semiring="log"), graph.posteriors()
    kept = np.flatnonzero(posteriors > _NEGLIGIBLE**2)
    if max(len(kept), len(forward)) * len(pivot) > _MAX_CELLS:
        raise FstsluError("the lattice is too large to make a sausage of; prune it first")
    sources, targets = graph.arcs[kept, SOURCE], graph.arcs[kept, TARGET]
    # Each arc's share of the paths that reach its target.
    shares = np.exp(forward[targets] - forward[sources] - graph.costs[kept])
    arcs = list(zip(sources.tolist(), targets.tolist(), symbols[kept].tolist(), shares.tolist(), strict=True))
    skipped = np.append(0, pivot.astype(bool).cumsum())
    places = np.arange(len(skipped))
    lateness = 1e-7 * places[1:]

    # distances[s, q] is the expected edit distance between a path to state s and the first q positions.
    distances = np.zeros((len(forward), len(skipped)))
    distances[0] = skipped
    decisions = []
    for source, target, symbol, share in arcs:
        row = distances[source]
        if symbol:
            matched = np.append(math.inf, row[:-1] + (pivot != symbol) + lateness)
            is_placed = matched < row + _LEFT_OUT
            net = np.where(is_placed, matched, row + _LEFT_OUT) - skipped
            least = np.minimum.accumulate(net)
            origins = np.maximum.accumulate(np.where(net == least, places, 0)).astype(np.int32)
            decisions.append((origins, is_placed))
            row = least + skipped
        distances[target] += share * row

    masses = [defaultdict[int, float](float) for _ in pivot]
    flow = np.zeros_like(distances)
    endings = forward + graph.finals
    flow[:, -1] = np.exp(-endings - np.logaddexp.reduce(-endings))
    for source, target, symbol, share in reversed(arcs):
        passing = share * flow[target]
        if symbol:
            origins, is_placed = decisions.pop()
            passing = np.bincount(origins, passing, len(places))
            placed = passing * is_placed
            for place in np.flatnonzero(placed).tolist():
                masses[place - 1][symbol] += float(placed[place])
            passing -= placed
            passing[:-1] += placed[1:]
        flow[source] += passing
    return masses
