"""The input side of the composition: a copy of the word arcs for each likely intent, as an OpenFst file.

An input label names a *step*: the choice of an intent, or one word arc under one intent. A step offers the
lexicon its word, if the intent has seen it, and the tags that the unknown-word model finds plausible.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.templates import Index, unpack
from fstslu.features.vocabulary import BOUNDARY, START, WORD
from fstslu.intent import Classifier, intent_posteriors
from fstslu.lattice import Graph, WordLattice
from fstslu.lattice.graph import INPUT, SOURCE, TARGET
from fstslu.systems.base import ParseContext
from fstslu.systems.frontend import Frontend
from fstslu.systems.generative.alphabet import PARTS
from fstslu.systems.generative.unknown_words import MAX_FEATURES, UnknownWordModel, guess, word_features

# The classifier and the class spans need whole sentences, so they read this many of the best.
_STRINGS = 16
_MAX_ARCS = 500
NOVELTY = 1.0
"""A word seen `n` times is tagged as an unknown one with probability `NOVELTY / (n + NOVELTY)`."""
_CLASS_NOVELTY = 10.0
_LEAST_GUESS = 0.003
# The columns of a step: the state that it reaches, its word's label or its group, and its probability.
REACHED, SAID, CHANCE = range(3)
# In 32-bit cells: OpenFst's properties, start, states and arcs; a state; an arc.
SIZES_CELLS, STATE_CELLS, ARC_CELLS = 8, 3, 4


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


@kernel
def _intents(model: Any, tokens: np.ndarray, starts: np.ndarray, shares: np.ndarray) -> Any:
    """By word label, the intents' posteriors over the strings that have it, and its row in the best one.

    Label 0, and a label that is in no string with a share, get the posteriors over all the strings.
    """
    posteriors = intent_posteriors(Classifier(*model[1]), Index(*model[0]), tokens, starts[: len(shares) + 1])
    labels = 1
    for row in range(len(tokens)):
        labels = max(labels, tokens[row, START] + 1)
    intents, mass = np.zeros((labels, len(model[3]))), np.zeros(labels)
    rows = np.zeros(labels, np.int32)
    for row in range(len(tokens) - 1, -1, -1):
        rows[tokens[row, START]] = row
    for string in range(len(shares)):
        for row in range(starts[string], starts[string + 1]):
            mass[tokens[row, START]] += shares[string]
            for intent_id in range(intents.shape[1]):
                intents[tokens[row, START], intent_id] += shares[string] * posteriors[string, intent_id]
    for label in range(labels):
        for intent_id in range(intents.shape[1]):
            intents[label, intent_id] = (
                intents[label, intent_id] / mass[label] if mass[label] else intents[0, intent_id]
            )
    return intents, rows


@subroutine
def _add_arc(
    cells: np.ndarray, costs: np.ndarray, at: int, step: int, symbol: int, to: int, cost: float
) -> int:
    cells[at], cells[at + 1], costs[at + 2], cells[at + 3] = step, symbol, cost, to
    return at + ARC_CELLS


@subroutine
def _end_state(cells: np.ndarray, costs: np.ndarray, head: int, at: int, final: float) -> int:
    """Fill in the state whose arcs lie before `at`. Returns where the next state's arcs start."""
    costs[head], cells[head + 1], cells[head + 2] = final, (at - head - STATE_CELLS) // ARC_CELLS, 0
    return at + STATE_CELLS


@kernel
def input_fst(
    model: Any,
    tokens: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    arcs: np.ndarray,
    chances: np.ndarray,
    beam: float,
    weight: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The file's cells from its sizes on, and the steps. The guesses' costs are multiplied by `weight`.

    `tokens` hold the word strings that have `shares`, and then any other words. `links` are word arcs by
    source, with their `chances` there; those with label 0 end the sentence, at the last state. The intents
    kept are those within `beam` of the likeliest.
    """
    unknown_words, allowed, bases = UnknownWordModel(*model[2]), model[3], model[4]
    first_guess, tag_count = unknown_words.counts.shape[1], allowed.shape[1]
    intents, rows = _intents(model, tokens, starts, shares)
    intent_ids = np.flatnonzero(intents[0] >= intents[0].max() * math.exp(-beam))
    nodes = arcs[-1, SOURCE] + 1
    last = 1 + len(intent_ids) * nodes
    size = SIZES_CELLS + STATE_CELLS * (last + 1) + ARC_CELLS * len(intent_ids)
    for intent_id in intent_ids:
        guesses = min(int(np.count_nonzero(allowed[intent_id])), int(1 / _LEAST_GUESS))
        size += ARC_CELLS * len(arcs) * (2 + guesses)
    cells, steps = np.empty(size, np.int32), np.zeros((1 + len(intent_ids) * (1 + len(arcs)), 3))
    costs = cells.view(np.float32)
    features, guessed = np.empty(MAX_FEATURES, np.int32), np.empty((2, tag_count + PARTS))
    for at in range(SIZES_CELLS):
        cells[at] = 0
    cells[0], cells[4] = 3, last + 1
    at, step = SIZES_CELLS + STATE_CELLS, 0
    for intent_id in intent_ids:
        to = 1 + step * nodes
        step += 1
        steps[step, REACHED], steps[step, SAID], steps[step, CHANCE] = to, intent_id, intents[0, intent_id]
        at = _add_arc(cells, costs, at, step, first_guess + tag_count + intent_id, to, 0.0)
    at = _end_state(cells, costs, SIZES_CELLS, at, math.inf)
    for branch, intent_id in enumerate(intent_ids):
        head = at - STATE_CELLS
        for arc in range(len(arcs)):
            label = arcs[arc, INPUT]
            to = 1 + branch * nodes + arcs[arc, TARGET] if label else last
            step += 1
            steps[step, REACHED], steps[step, SAID] = to, label
            steps[step, CHANCE] = max(chances[arc] * intents[label, intent_id] / intents[0, intent_id], 1e-30)
            cost = -math.log(steps[step, CHANCE])
            if label == 0:
                at = _add_arc(cells, costs, at, step, BOUNDARY, to, cost)
            else:
                row = tokens[rows[label]]
                seen = unknown_words.counts[intent_id, row[WORD]]
                if seen:
                    at = _add_arc(cells, costs, at, step, row[WORD], to, cost)
                count, has_class = word_features(row, bases, features)
                novelty = _CLASS_NOVELTY if has_class else NOVELTY
                novelty /= abs(seen) + novelty
                if novelty >= _LEAST_GUESS or seen <= 0:
                    guess(
                        unknown_words.weights,
                        unknown_words.bias[intent_id],
                        allowed[intent_id],
                        features[:count],
                        guessed,
                    )
                    # Every word can be outside the concepts, so that every input has a path.
                    for tag in range(tag_count):
                        chance = novelty * guessed[0, tag]
                        if chance >= _LEAST_GUESS if tag else seen <= 0:
                            price = cost - weight * math.log(chance)
                            at = _add_arc(cells, costs, at, step, first_guess + tag, to, price)
            if arc + 1 == len(arcs) or arcs[arc + 1, SOURCE] != arcs[arc, SOURCE]:
                at = _end_state(cells, costs, head, at, math.inf)
                head = at - STATE_CELLS
    _end_state(cells, costs, at - STATE_CELLS, at, 0.0)
    return cells[:at], steps
