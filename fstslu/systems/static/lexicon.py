"""Lexicons: transducers that write one target token for each input symbol, under the sentence's intent."""

import math
from typing import TYPE_CHECKING

import numpy as np

from fstslu.features.vocabulary import BOUNDARY
from fstslu.lattice import Graph
from fstslu.systems.static.tagged import split_keys
from fstslu.systems.static.targets import Targets

if TYPE_CHECKING:
    import pynini

AT_HOME = -1
_START, _END, _FIRST_HOME = range(3)


def lexicon_links(targets: Targets, keys: np.ndarray, sources: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An arc for each pair. Its states are `AT_HOME`, between a group's phrases, or number a state in one."""
    alphabet = targets.alphabet
    groups, symbols, _ = split_keys(alphabet, keys)
    inner = _FIRST_HOME + alphabet.group_count
    before = np.where(symbols >= alphabet.first_group, _START, _FIRST_HOME + groups)
    after = np.where(symbols == BOUNDARY, _END, _FIRST_HOME + groups)
    states = [np.where(it == AT_HOME, home, inner + it) for it, home in ((sources, before), (ends, after))]
    return np.column_stack([*states, symbols, targets.labels_of(keys)])


def lexicon_fst(links: np.ndarray, costs: np.ndarray) -> "pynini.Fst":
    """The transducer of those arcs, sorted by input."""
    finals = np.full(links[:, :2].max() + 1, math.inf)
    finals[_END] = 0.0
    return Graph.from_unsorted(links, costs, finals).to_fst().arcsort("ilabel")
