"""Lexicons: transducers that write one target token for each input symbol, under the sentence's intent."""

import math
from typing import TYPE_CHECKING

import numpy as np

from fstslu.features.vocabulary import BOUNDARY
from fstslu.lattice import Graph
from fstslu.systems.generative.tag_lm import TagLm
from fstslu.systems.generative.tagged import split_keys

if TYPE_CHECKING:
    import pynini

AT_HOME = -1
_START, _END, _FIRST_HOME = range(3)


def lexicon_links(tag_lm: TagLm, keys: np.ndarray, sources: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An arc for each pair. Its states are `AT_HOME`, between a group's phrases, or number a state in one."""
    alphabet = tag_lm.alphabet
    intent_ids, symbols, _ = split_keys(alphabet, keys)
    inner = _FIRST_HOME + alphabet.group_count
    before = np.where(symbols >= alphabet.first_group, _START, _FIRST_HOME + intent_ids)
    after = np.where(symbols == BOUNDARY, _END, _FIRST_HOME + intent_ids)
    states = [np.where(it == AT_HOME, home, inner + it) for it, home in ((sources, before), (ends, after))]
    return np.column_stack([*states, symbols, tag_lm.labels_of(keys)])


def lexicon_fst(arcs: np.ndarray, costs: np.ndarray) -> "pynini.Fst":
    """The transducer of those arcs, sorted by input."""
    finals = np.full(arcs[:, :2].max() + 1, math.inf)
    finals[_END] = 0.0
    return Graph.from_unsorted(arcs, costs, finals).to_fst().arcsort("ilabel")
