"""Minimum error rate training: a search along each weight in turn, on the lattices of held-out lines."""

import math

import numpy as np
import pynini

from fstslu._jit import kernel
from fstslu.features.templates import FIRST
from fstslu.features.vocabulary import START
from fstslu.lattice import Graph
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET
from fstslu.systems.generative import InputFstBuilder
from fstslu.systems.generative.alphabet import PARTS
from fstslu.systems.generative.encoded_lattice import EncodedLattice, chain
from fstslu.systems.generative.lexicon import lexicon_fst
from fstslu.systems.generative.tag_lm import TagLm
from fstslu.systems.generative.tagged import Tagged
from fstslu.systems.mt.phrases import TRANSLATION_SCORES, Phrases

_STRIDES = (0.3, 0.15, 0.07)
# A move must repair this many errors; fewer would be chance.
_LEAST_GAIN = 3


def guess_weight(weights: np.ndarray) -> float:
    """A guess stands in for the word in all four translation probabilities."""
    return float(weights[:TRANSLATION_SCORES].sum())


class Lattices:
    """The unweighted translations of some sentences, laid end to end as one graph."""

    def __init__(
        self, held_out: Tagged, input_builder: InputFstBuilder, phrases: Phrases, tag_lm: TagLm
    ) -> None:
        # This lexicon writes the number of each arc, through which the scores are found again.
        links = phrases.arcs.copy()
        links[:, OUTPUT] = np.arange(1, len(links) + 1)
        lexicon, language_model = lexicon_fst(links, np.zeros(len(links))), tag_lm.ngrams.fst()
        phrase_tokens, parts, states = np.append(0, phrases.arcs[:, OUTPUT]), [], 0
        for rows in np.split(held_out.rows, np.flatnonzero(held_out.places == 0))[1:]:
            tokens = held_out.tokens[rows[1:]]
            tokens[:, START] = np.roll(np.arange(len(tokens)), -1)
            heard = EncodedLattice(tokens, np.array([0, len(tokens)], np.int32), *chain(len(tokens) - 1))
            words = pynini.Fst.from_pywrapfst(input_builder(heard, intent_beam=0.0, weight=1.0)[0])
            chosen = Graph.from_fst(pynini.compose(words, lexicon))
            arcs = chosen.arcs[:, OUTPUT]
            numbered = chosen.relabelled(np.arange(1, len(arcs) + 1), phrase_tokens[arcs])
            graph = Graph(numbered.arcs, 0 * chosen.costs, chosen.finals).compose(language_model)
            origins = graph.arcs[:, INPUT]
            ends, guesses = graph.arcs[:, :2] + states, np.append(0.0, chosen.costs)[origins]
            parts.append((ends, np.append(0, arcs)[origins], guesses, graph.costs))
            states += len(graph.finals) - 1
        self._ends, self._arcs, self._guesses, self._language = map(np.concatenate, zip(*parts, strict=True))
        self._scores, self._tags = np.pad(phrases.scores, ((1, 0), (0, 0))), tag_lm.tags[phrase_tokens]
        self._right = _spans(held_out.tags)

    def errors(self, weights: np.ndarray) -> int:
        """The concepts that the best paths miss or invent. One that does both at a word counts once."""
        costs = guess_weight(weights) * self._guesses + weights[-1] * self._language
        path = _best_path(self._ends, costs + (self._scores @ weights[:-1])[self._arcs])
        arcs = self._arcs[path]
        return int((_spans(self._tags[arcs[arcs > 0]]) != self._right).sum())


def _spans(tags: np.ndarray) -> np.ndarray:
    """At each concept's first word, a number for its tag and its length. Elsewhere 0."""
    opens = (tags > 0) & ((tags - 1) % PARTS <= FIRST)
    numbers = opens.cumsum()
    return opens * (tags * len(tags) + np.bincount(numbers, tags > 0)[numbers])


@kernel
def _best_path(ends: np.ndarray, costs: np.ndarray) -> np.ndarray:
    state = ends[-1, TARGET]
    best, into = np.full(state + 1, math.inf), np.zeros(state + 1, np.int64)
    best[0] = 0.0
    for arc in range(len(costs)):
        cost = best[ends[arc, SOURCE]] + costs[arc]
        if cost < best[ends[arc, TARGET]]:
            best[ends[arc, TARGET]], into[ends[arc, TARGET]] = cost, arc
    path, count = np.empty(len(best), np.int64), 0
    while state:
        count += 1
        path[-count], state = into[state], ends[into[state], SOURCE]
    return path[len(path) - count :]


def minimise_errors(lattices: Lattices, weights: np.ndarray) -> np.ndarray:
    """Better weights. The last, the language model's, stays: it sets the scale of the posteriors."""
    fewest = lattices.errors(weights)
    for stride in _STRIDES:
        for direction in np.eye(len(weights))[:-1]:
            for move in (stride * direction, -stride * direction):
                while (errors := lattices.errors(weights + move)) <= fewest - _LEAST_GAIN:
                    weights, fewest = weights + move, errors
    return weights
