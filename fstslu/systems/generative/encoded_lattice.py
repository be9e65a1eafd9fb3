"""A word lattice in the form that is offered to static transducers."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fstslu.features.templates import unpack
from fstslu.lattice import Graph, WordLattice
from fstslu.lattice.graph import INPUT, SOURCE, TARGET
from fstslu.systems.base import ParseContext
from fstslu.systems.frontend import Frontend

# The classifier and the class spans need whole sentences, so they read this many of the best.
_STRINGS = 16
_MAX_ARCS = 500


class EncodedLattice(NamedTuple):
    """The arguments of `input_fst` that describe the words."""

    tokens: np.ndarray
    starts: np.ndarray
    shares: np.ndarray
    links: np.ndarray
    chances: np.ndarray


@lru_cache(maxsize=64)
def chain(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shares, links and chances of a single string."""
    arcs = np.arange(length + 1, dtype=np.int32)[:, None] + np.array([0, 1, 1], np.int32)
    arcs[-1, INPUT] = 0
    return np.ones(1), arcs, np.ones(length + 1)


def encode_lattice(
    frontend: Frontend, words: WordLattice, setting: ParseContext, beam: float
) -> tuple[EncodedLattice | None, float, float]:
    """The pruned paths that have words, if any, their probability, and that of the path without words."""
    if not words.words:
        return None, 0.0, 1.0
    if words.text is not None:
        records = frontend.encode_strings(words, words.strings(1), setting)
        return EncodedLattice(*unpack(records), *chain(len(words.words))), 1.0, 0.0
    graph = _without_epsilons(words.graph.pruned(beam, _MAX_ARCS)).pruned(beam, _MAX_ARCS)
    rest, whole = graph.backward(semiring="log"), words.graph.backward(semiring="log")[0]
    silence = math.exp(whole - graph.finals[0])
    if not len(graph.costs):
        return None, 0.0, silence
    ends = np.flatnonzero(graph.finals[1:] < math.inf) + 1
    arcs = np.vstack([graph.arcs[:, :3], np.column_stack([ends, ends, 0 * ends])]).astype(np.int32)
    costs = np.append(graph.costs + rest[graph.arcs[:, TARGET]], graph.finals[ends]) - rest[arcs[:, SOURCE]]
    order, chances = arcs[:, SOURCE].argsort(kind="stable"), np.exp(-costs)
    strings = [string for string in words.strings(_STRINGS) if string.labels]
    others = frontend.vocabulary.encode_path(words.words, np.unique(graph.arcs[:, INPUT]).tolist(), ())
    tokens, starts = unpack(frontend.encode_strings(words, strings, setting) + others)
    shares = np.exp([strings[0].cost - string.cost for string in strings])
    spoken = math.exp(whole - rest[0]) * chances[arcs[:, SOURCE] == 0].sum()
    return EncodedLattice(tokens, starts, shares, arcs[order], chances[order]), spoken, silence


def _without_epsilons(graph: Graph) -> Graph:
    import pynini

    if graph.arcs[:, INPUT].all():
        return graph
    summed = pynini.arcmap(graph.to_fst(), map_type="to_log").rmepsilon()
    return Graph.from_fst(pynini.arcmap(summed, map_type="to_std"))
