"""The input side of the composition: a copy of the word arcs for each likely intent, as an OpenFst file.

An input label names a *step*: the choice of an intent, or one word arc under one intent. A step offers the
lexicon its word, if the intent has seen it, and the tags that the guesser finds plausible.
"""

import math
from typing import Any

import numpy as np

from fstslu.features.templates import Index
from fstslu.features.vocabulary import BOUNDARY, START, WORD
from fstslu.jit import kernel, subroutine
from fstslu.lattice.graph import INPUT, SOURCE, TARGET
from fstslu.systems.maxent import MaxEnt, intent_posteriors
from fstslu.systems.static.alphabet import PARTS
from fstslu.systems.static.guesser import MAX_FEATURES, Guesser, guess, word_features

NOVELTY = 1.0
"""A word seen `n` times takes its tag from the guesser with probability `NOVELTY / (n + NOVELTY)`."""
_HINTED_NOVELTY = 10.0
_LEAST_GUESS = 0.003
# The columns of a step: the state that it reaches, its word's label or its group, and its probability.
REACHED, SAID, CHANCE = range(3)
# In 32-bit cells: OpenFst's properties, start, states and arcs; a state; an arc.
SIZES_CELLS, STATE_CELLS, ARC_CELLS = 8, 3, 4


@kernel
def _intents(model: Any, tokens: np.ndarray, starts: np.ndarray, shares: np.ndarray) -> Any:
    """By word label, the intents' posteriors over the strings that have it, and its row in the best one.

    Label 0, and a label that is in no string with a share, get the posteriors over all the strings.
    """
    posteriors = intent_posteriors(MaxEnt(*model[1]), Index(*model[0]), tokens, starts[: len(shares) + 1])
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
            for group in range(intents.shape[1]):
                intents[tokens[row, START], group] += shares[string] * posteriors[string, group]
    for label in range(labels):
        for group in range(intents.shape[1]):
            intents[label, group] = intents[label, group] / mass[label] if mass[label] else intents[0, group]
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
def offer(
    model: Any,
    tokens: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    links: np.ndarray,
    chances: np.ndarray,
    beam: float,
    weight: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The file's cells from its sizes on, and the steps. The guesses' costs are multiplied by `weight`.

    `tokens` hold the word strings that have `shares`, and then any other words. `links` are word arcs by
    source, with their `chances` there; those with label 0 end the sentence, at the last state. The intents
    kept are those within `beam` of the likeliest.
    """
    guesser, allowed, bases = Guesser(*model[2]), model[3], model[4]
    first_guess, tag_count = guesser.counts.shape[1], allowed.shape[1]
    intents, rows = _intents(model, tokens, starts, shares)
    groups = np.flatnonzero(intents[0] >= intents[0].max() * math.exp(-beam))
    nodes = links[-1, SOURCE] + 1
    last = 1 + len(groups) * nodes
    size = SIZES_CELLS + STATE_CELLS * (last + 1) + ARC_CELLS * len(groups)
    for group in groups:
        guesses = min(int(np.count_nonzero(allowed[group])), int(1 / _LEAST_GUESS))
        size += ARC_CELLS * len(links) * (2 + guesses)
    cells, steps = np.empty(size, np.int32), np.zeros((1 + len(groups) * (1 + len(links)), 3))
    costs = cells.view(np.float32)
    features, guessed = np.empty(MAX_FEATURES, np.int32), np.empty((2, tag_count + PARTS))
    for at in range(SIZES_CELLS):
        cells[at] = 0
    cells[0], cells[4] = 3, last + 1
    at, step = SIZES_CELLS + STATE_CELLS, 0
    for group in groups:
        to = 1 + step * nodes
        step += 1
        steps[step, REACHED], steps[step, SAID], steps[step, CHANCE] = to, group, intents[0, group]
        at = _add_arc(cells, costs, at, step, first_guess + tag_count + group, to, 0.0)
    at = _end_state(cells, costs, SIZES_CELLS, at, math.inf)
    for branch, group in enumerate(groups):
        head = at - STATE_CELLS
        for arc in range(len(links)):
            label = links[arc, INPUT]
            to = 1 + branch * nodes + links[arc, TARGET] if label else last
            step += 1
            steps[step, REACHED], steps[step, SAID] = to, label
            steps[step, CHANCE] = max(chances[arc] * intents[label, group] / intents[0, group], 1e-30)
            cost = -math.log(steps[step, CHANCE])
            if label == 0:
                at = _add_arc(cells, costs, at, step, BOUNDARY, to, cost)
            else:
                row = tokens[rows[label]]
                seen = guesser.counts[group, row[WORD]]
                if seen:
                    at = _add_arc(cells, costs, at, step, row[WORD], to, cost)
                count, is_hinted = word_features(row, bases, features)
                novelty = _HINTED_NOVELTY if is_hinted else NOVELTY
                novelty /= abs(seen) + novelty
                if novelty >= _LEAST_GUESS or seen <= 0:
                    guess(guesser.weights, guesser.bias[group], allowed[group], features[:count], guessed)
                    # Every word can be outside the concepts, so that every input has a path.
                    for tag in range(tag_count):
                        chance = novelty * guessed[0, tag]
                        if chance >= _LEAST_GUESS if tag else seen <= 0:
                            price = cost - weight * math.log(chance)
                            at = _add_arc(cells, costs, at, step, first_guess + tag, to, price)
            if arc + 1 == len(links) or links[arc + 1, SOURCE] != links[arc, SOURCE]:
                at = _end_state(cells, costs, head, at, math.inf)
                head = at - STATE_CELLS
    _end_state(cells, costs, at - STATE_CELLS, at, 0.0)
    return cells[:at], steps
