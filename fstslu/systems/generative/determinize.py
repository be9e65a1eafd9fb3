"""From the composed transducer to the arcs of a concept lattice: one path a reading, costing its posterior.

Back-off, guesses and the choice of phrases give one reading many paths. A pruned subset construction merges
them by their best. Subsets with the same best state count as one, which keeps the result no larger than the
composition, and the best path exact.
"""

import math
from typing import Any

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL
from fstslu.features.templates import ALONE, FIRST, LAST
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET
from fstslu.systems.generative.alphabet import PARTS
from fstslu.systems.generative.input_fst import ARC_CELLS, CHANCE, REACHED, SAID, SIZES_CELLS, STATE_CELLS

_SUBSET = 4
# The cells of an arc in OpenFst's file, and the columns of the table of states.
_STEP, _TOKEN, _COST, _TO = range(ARC_CELLS)
_FIRST_ARC, _END, _BACKOFF, _NODE = range(4)


@kernel
def _survey(cells: np.ndarray, steps: np.ndarray) -> Any:
    """The table of states, their order along the input, and the cost of each one's best way to the end."""
    count, costs = cells[4], cells.view(np.float32)
    states, rest = np.zeros((count, 4), np.int32), np.full(count, math.inf)
    firsts = np.zeros(len(steps) + 2, np.int32)
    at = SIZES_CELLS
    # Composition numbers the states as it finds them, so a state's node is known before it is read.
    for state in range(count):
        rest[state] = costs[at]
        first = at + STATE_CELLS
        at = first + ARC_CELLS * cells[at + 1]
        states[state, _FIRST_ARC], states[state, _END] = first, at
        firsts[states[state, _NODE] + 1] += 1
        for arc in range(first, at, ARC_CELLS):
            if cells[arc]:
                states[cells[arc + _TO], _NODE] = int(steps[cells[arc], REACHED])
            else:
                states[state, _BACKOFF], states[cells[arc + _TO], _NODE] = arc, states[state, _NODE]
    for node in range(1, len(firsts)):
        firsts[node] += firsts[node - 1]
    order = np.empty(count, np.int32)
    for state in range(count):
        order[firsts[states[state, _NODE]]] = state
        firsts[states[state, _NODE]] += 1
    for node in range(len(firsts) - 1, -1, -1):
        here = order[firsts[node - 1] if node else 0 : firsts[node]]
        for state in here:
            for arc in range(states[state, _FIRST_ARC], states[state, _END], ARC_CELLS):
                if cells[arc]:
                    rest[state] = min(rest[state], costs[arc + _COST] + rest[cells[arc + _TO]])
        for state in here:
            arc, paid = states[state, _BACKOFF], 0.0
            while arc:
                paid += costs[arc + _COST]
                rest[state] = min(rest[state], paid + rest[cells[arc + _TO]])
                arc = states[cells[arc + _TO], _BACKOFF]
    return states, order, rest


@subroutine
def _gather(fst: Any, members: np.ndarray, handicaps: np.ndarray, room: float, found: Any) -> int:
    """List a subset's arcs, and how much more than the best of its step each one costs, up to `room`."""
    (cells, costs, states, rest), (arcs, excess, least) = fst, found
    count = kept = 0
    for member in range(_SUBSET):
        state = members[member]
        paid = handicaps[member] - rest[state]
        while paid < math.inf:
            for arc in range(states[state, _FIRST_ARC], states[state, _END], ARC_CELLS):
                if cells[arc] and rest[cells[arc + _TO]] < math.inf:
                    arcs[count], excess[count] = arc, paid + costs[arc + _COST] + rest[cells[arc + _TO]]
                    least[cells[arc]] = math.inf
                    count += 1
            arc = states[state, _BACKOFF]
            paid, state = paid + costs[arc + _COST] if arc else math.inf, cells[arc + _TO]
    for at in range(count):
        least[cells[arcs[at]]] = min(least[cells[arcs[at]]], excess[at])
    for at in range(count):
        arcs[kept], excess[kept] = arcs[at], excess[at] - least[cells[arcs[at]]]
        kept += excess[kept] <= room
    # By step, and then cheapest first.
    for at in range(1, kept):
        arc, cost, to = arcs[at], excess[at], at
        while to and (cells[arcs[to - 1]], excess[to - 1]) > (cells[arc], cost):
            arcs[to], excess[to] = arcs[to - 1], excess[to - 1]
            to -= 1
        arcs[to], excess[to] = arc, cost
    return kept


@subroutine
def _enlist(members: np.ndarray, handicaps: np.ndarray, state: int, handicap: float) -> None:
    for member in range(_SUBSET):
        if handicaps[member] == math.inf:
            members[member], handicaps[member] = state, handicap
        if members[member] == state:
            return


@kernel
def _determinise(cells: np.ndarray, steps: np.ndarray, tags: np.ndarray, beam: float) -> Any:
    """Rows of source, target, step and tag, with their costs. A step of 0 closes a concept."""
    states, order, rest = _survey(cells, steps)
    fst, size = (cells, cells.view(np.float32), states, rest), _SUBSET * len(cells) // ARC_CELLS
    arcs, excess = np.empty(size, np.int32), np.empty(size)
    found = arcs, excess, np.empty(len(steps))
    members, handicaps = np.zeros((len(rest), _SUBSET), np.int32), np.full((len(rest), _SUBSET), math.inf)
    # For each subset: the excess of the best way to it, and its two states, before and after closing.
    spent, numbers = np.full(len(rest), math.inf), np.zeros(2 * len(rest), np.int32)
    links, costs, count, made = np.empty((256, 4), np.int32), np.empty(256), 0, 0
    spent[0] = handicaps[0, 0] = 0.0
    for state in order:
        if spent[state] == math.inf:
            continue
        listed = _gather(fst, members[state], handicaps[state], max(beam - spent[state], 0.0), found)
        while count + listed >= len(costs):
            links, costs = np.concatenate((links, links)), np.concatenate((costs, costs))
        if numbers[2 * state]:
            links[count], costs[count], numbers[2 * state] = (made, 2 * state + 1, 0, 0), 0.0, made
            count, made = count + 1, made + 1
        numbers[2 * state + 1] = made
        for at in range(listed):
            if arcs[at] == 0:
                continue
            step, tag, to = cells[arcs[at]], tags[cells[arcs[at] + _TOKEN]], cells[arcs[at] + _TO]
            is_best_way = spent[state] + excess[at] < spent[to]
            if is_best_way:
                spent[to] = spent[state] + excess[at]
                for member in range(_SUBSET):
                    handicaps[to, member] = math.inf
            for other in range(at, listed):
                arc = arcs[other]
                if arc and cells[arc] == step and tags[cells[arc + _TOKEN]] == tag:
                    arcs[other] = 0
                    if is_best_way:
                        _enlist(members[to], handicaps[to], cells[arc + _TO], excess[other] - excess[at])
            closes = tag > 0 and ((tag - 1) % PARTS == ALONE or (tag - 1) % PARTS == LAST)
            numbers[2 * to] |= closes
            links[count], costs[count] = (
                (made, 2 * to + 1 - closes, np.int64(step), np.int64(tag)),
                excess[at],
            )
            count += 1
        made += 1
    for arc in range(count):
        links[arc, TARGET] = numbers[links[arc, TARGET]]
    return links[:count], costs[:count], made


@subroutine
def _normalise(arcs: np.ndarray, costs: np.ndarray, steps: np.ndarray, onward: np.ndarray) -> None:
    """Give each step its own probability, and share that among its tags by the mass of their paths.

    So the transducers choose the tags, but do not overrule the recogniser or the intent classifier.
    """
    end = len(costs)
    while end:
        source, first, chances, mass = arcs[end - 1, SOURCE], end, 0.0, -math.inf
        while first and arcs[first - 1, SOURCE] == source:
            last, step, total = first, arcs[first - 1, INPUT], -math.inf
            while first and arcs[first - 1, SOURCE] == source and arcs[first - 1, INPUT] == step:
                first -= 1
                costs[first] -= onward[arcs[first, TARGET]]
                total = np.logaddexp(total, -costs[first])
            chance = steps[step, CHANCE] if step else 1.0
            for arc in range(first, last):
                costs[arc] += total - math.log(chance)
            chances, mass = chances + chance, np.logaddexp(mass, total + math.log(chance))
        # The intents that were left out are lost mass.
        shift = math.log(chances) if source else 0.0
        for arc in range(first, end):
            costs[arc] = max(costs[arc] + shift, 0.0)
        onward[source], end = mass - shift, first


@kernel
def merge(
    data: bytes, steps: np.ndarray, tags: np.ndarray, intent_labels: np.ndarray, beam: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """A `Graph`'s arrays and their probability, from an untrimmed composition's file, from its sizes on."""
    cells = np.frombuffer(data, np.int32)
    if cells[4] == 0:
        return np.empty((0, 4), np.int32), np.empty(0), np.full(1, math.inf), 0.0
    arcs, costs, states = _determinise(cells, steps, tags, beam)
    finals, mass = np.zeros(states), 0.0
    _normalise(arcs, costs, steps, finals)
    for state in range(states):
        finals[state] = math.inf if state < states - 1 else 0.0
    for arc in range(len(costs)):
        step, tag = arcs[arc, INPUT], arcs[arc, OUTPUT]
        said, opens = int(steps[step, SAID]), tag > 0 and (tag - 1) % PARTS <= FIRST
        if arcs[arc, SOURCE] == 0:
            arcs[arc, INPUT], arcs[arc, OUTPUT] = 0, intent_labels[said]
            mass += math.exp(-costs[arc])
        else:
            mark = FIRST_OPEN_LABEL + (tag - 1) // PARTS if opens else 0
            arcs[arc, INPUT], arcs[arc, OUTPUT] = said, mark if step else CLOSE_LABEL
    return arcs, costs, finals, mass
