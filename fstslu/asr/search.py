"""The kernels that find the best distinct strings of `lattice ∘ confusions ∘ language model`.

It is a beam search in which paths that spell the same words merge, and their probabilities add up.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.asr.confusions import MOST_HEARD, MOST_SAID
from fstslu.features.vocabulary import BOUNDARY
from fstslu.lm.word_lm import Language, advance, start_state

RECOGNISER, LANGUAGE, WORDS, CONFUSION, CORRECTIONS = range(TERMS := 5)
"""What a string costs is the sum of these terms, each multiplied by its scale."""
TARGET, LABEL, RULE, SAID = range(4)
_BEAM = 12.0
# A token: its words' hash, its language model state, and its best path's previous token and step.
_HASH, _STATE, _PREVIOUS, _STEP = range(4)
# After its best path's terms, a token has that path's cost and the cost of all its paths.
_BEST, _SUMMED = TERMS, TERMS + 1


class Steps(NamedTuple):
    """The arcs of `lattice ∘ confusions`, with the recogniser's costs. State `s` has those from `firsts[s]`.

    A row has a target, a label or 0, a rule or -1, and the words said, padded with -1.
    A final cost is a step that says `BOUNDARY` and leads to one further state.
    """

    rows: np.ndarray
    costs: np.ndarray
    firsts: np.ndarray


class _Beams(NamedTuple):
    """Lattice state `s` has `sizes[s]` tokens from `s * width`. The last token is the one being made.

    `dropped[s]` is the cost of the paths to `s` that no token holds.
    """

    tokens: np.ndarray
    terms: np.ndarray
    sizes: np.ndarray
    dropped: np.ndarray
    width: int


@subroutine
def plus(one: float, other: float) -> float:
    """The sum of two costs in the log semiring."""
    low, high = min(one, other), max(one, other)
    return low - math.log1p(math.exp(low - high)) if high < low + 20 else low


@subroutine
def _begin(beams: _Beams, previous: int, step: int, cost: float) -> None:
    token, terms = beams.tokens[-1], beams.terms[-1]
    token[_HASH], token[_STATE] = beams.tokens[previous, _HASH], beams.tokens[previous, _STATE]
    token[_PREVIOUS], token[_STEP] = previous, step
    for term in range(TERMS):
        terms[term] = beams.terms[previous, term]
    terms[RECOGNISER] += cost


@subroutine
def _say(beams: _Beams, language: Language, word: int) -> None:
    token, terms = beams.tokens[-1], beams.terms[-1]
    token[_HASH] = (token[_HASH] + word + 1) * 6364136223846793005 ^ token[_HASH] >> 31
    token[_STATE], cost = advance(language, token[_STATE], word)
    terms[LANGUAGE] += cost
    terms[WORDS] += 1


@subroutine
def _arrive(beams: _Beams, state: int, scales: np.ndarray) -> float:
    """Offer the token being made to a state, and return the cost of its paths."""
    tokens, terms, first = beams.tokens, beams.terms, state * beams.width
    best, previous = 0.0, tokens[-1, _PREVIOUS]
    for term in range(TERMS):
        best += scales[term] * terms[-1, term]
    arriving = summed = best + terms[previous, _SUMMED] - terms[previous, _BEST]
    place, is_new = first, True
    for other in range(first, first + beams.sizes[state]):
        if tokens[other, _HASH] == tokens[-1, _HASH]:
            place, is_new = other, False
            break
        if terms[other, _SUMMED] > terms[place, _SUMMED]:
            place = other
    if not is_new:
        summed = plus(summed, terms[place, _SUMMED])
    elif beams.sizes[state] < beams.width:
        place = first + beams.sizes[state]
        beams.sizes[state] += 1
    else:
        beams.dropped[state] = plus(beams.dropped[state], max(summed, terms[place, _SUMMED]))
        if summed >= terms[place, _SUMMED]:
            return arriving
    if is_new or best < terms[place, _BEST]:
        for field in range(tokens.shape[1]):
            tokens[place, field] = tokens[-1, field]
        for term in range(TERMS):
            terms[place, term] = terms[-1, term]
        terms[place, _BEST] = best
    terms[place, _SUMMED] = summed
    return arriving


@kernel
def composed(
    rules: np.ndarray, arcs: np.ndarray, costs: np.ndarray, finals: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `Steps` of a lattice. `ids` gives each label's word."""
    end, count = len(finals), len(costs) + len(finals)
    first_arcs, firsts = np.zeros(end + 1, np.int64), np.zeros(end + 1, np.int64)
    for arc in range(len(costs)):
        first_arcs[arcs[arc, 0] + 1] += 1
    for state in range(end):
        first_arcs[state + 1] += first_arcs[state]
    while True:
        steps = Steps(np.empty((count, SAID + MOST_SAID), np.int64), np.empty(count), firsts)
        count = wide(0)
        for state in range(end):
            if finals[state] < math.inf:
                count = _step(steps, count, end, wide(0), wide(BOUNDARY), finals[state])
            for arc in range(first_arcs[state], first_arcs[state + 1]):
                label, target = wide(arcs[arc, 2]), wide(arcs[arc, 1])
                count = _step(steps, count, target, label, ids[label] if label else -1, costs[arc])
                rule = _first_rule(rules, ids[label]) if label else len(rules)
                while rule < len(rules) and rules[rule, 0] == ids[label]:
                    if rules[rule, 1] < 0:
                        count = _correction(steps, count, target, rules, rule, costs[arc])
                    for second in range(first_arcs[target], first_arcs[target + 1]):
                        if arcs[second, 2] and ids[arcs[second, 2]] == rules[rule, 1]:
                            cost = costs[arc] + costs[second]
                            count = _correction(steps, count, wide(arcs[second, 1]), rules, rule, cost)
                    rule += 1
            firsts[state + 1] = count
        if count <= len(steps.costs):
            return steps.rows[:count], steps.costs[:count], firsts


@subroutine
def _step(steps: Steps, count: int, target: int, label: int, word: int, cost: float) -> int:
    """Count a step, and write it if there is room."""
    if count < len(steps.costs):
        row, steps.costs[count] = steps.rows[count], cost
        row[TARGET], row[LABEL], row[RULE] = target, label, -1
        for place in range(MOST_SAID):
            row[SAID + place] = -1 if place else word
    return count + 1


@subroutine
def _correction(steps: Steps, count: int, target: int, rules: np.ndarray, rule: int, cost: float) -> int:
    if _step(steps, count, target, wide(0), wide(-1), cost) <= len(steps.costs):
        steps.rows[count, RULE] = rule
        for place in range(MOST_SAID):
            steps.rows[count, SAID + place] = rules[rule, MOST_HEARD + place]
    return count + 1


@subroutine
def write_words(row: np.ndarray, words: np.ndarray, end: int) -> int:
    """Write what a step says just before `end`, as labels and ids, and return where it starts."""
    for place in range(SAID + MOST_SAID - 1, SAID - 1, -1):
        if row[place] > BOUNDARY:
            end -= 1
            words[end, 0], words[end, 1] = row[LABEL], row[place]
    return end


@kernel
def best_strings(
    model: Any, scales: np.ndarray, given: Any, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Up to `width` strings, best first: their words end to end, where each ends, and its terms and cost.

    Last comes an estimate of all strings' cost, in which dropped paths go on as their state's tokens do.
    A row of words is a label and its word, or 0 and a word that a rule gave.
    `model` holds the `Language` and the rules' costs, and `given` the `Steps`.
    """
    language, rule_costs, steps = Language(*model[0]), model[1], Steps(*given)
    end = len(steps.firsts) - 1
    room = (end + 1) * width + 1
    tokens, terms = np.empty((room, 4), np.int64), np.empty((room, TERMS + 2))
    beams = _Beams(tokens, terms, np.zeros(end + 1, np.int64), np.full(end + 1, math.inf), width)
    beams.sizes[0], tokens[0, _HASH], tokens[0, _STATE] = 1, 0, start_state(language)
    for term in range(TERMS + 2):
        terms[0, term] = 0.0
    for state in range(end + 1):
        least = held = math.inf
        for token in range(state * width, state * width + beams.sizes[state]):
            least = min(least, terms[token, _SUMMED])
            if state == end or beams.dropped[state] < math.inf:
                held = plus(held, terms[token, _SUMMED])
        for token in range(state * width, state * width + beams.sizes[state]):
            if state == end or terms[token, _SUMMED] > least + _BEAM:
                continue
            for step in range(steps.firsts[state], steps.firsts[state + 1]):
                _begin(beams, token, step, steps.costs[step])
                if steps.rows[step, RULE] >= 0:
                    terms[-1, CONFUSION] += rule_costs[steps.rows[step, RULE]]
                    terms[-1, CORRECTIONS] += 1
                for place in range(SAID, SAID + MOST_SAID):
                    if steps.rows[step, place] >= 0:
                        _say(beams, language, steps.rows[step, place])
                target = steps.rows[step, TARGET]
                cost = _arrive(beams, target, scales)
                if held < math.inf:
                    beams.dropped[target] = plus(beams.dropped[target], cost + beams.dropped[state] - held)
    words, ends, found = _traced(beams, end, steps.rows)
    return words, ends, found, plus(held, beams.dropped[end])


@subroutine
def _first_rule(rules: np.ndarray, word: int) -> int:
    low, high = 0, len(rules)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rules[middle, 0] < word else (low, middle)
    return low


@kernel
def _traced(beams: _Beams, end: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, first, total = beams.sizes[end], end * beams.width, 0
    for token in range(first, first + count):
        total += int(beams.terms[token, WORDS]) - 1
    words, ends, terms = (
        np.empty((total, 2), np.int64),
        np.empty(count, np.int64),
        np.empty((count, TERMS + 1)),
    )
    for number in range(count):
        token = first
        for other in range(first, first + count):
            token = other if beams.terms[other, _SUMMED] < beams.terms[token, _SUMMED] else token
        for term in range(TERMS):
            terms[number, term] = beams.terms[token, term]
        terms[number, TERMS], beams.terms[token, _SUMMED] = beams.terms[token, _SUMMED], math.inf
        at = ends[number] = (ends[number - 1] if number else 0) + int(terms[number, WORDS]) - 1
        while token:
            at = write_words(rows[beams.tokens[token, _STEP]], words, at)
            token = beams.tokens[token, _PREVIOUS]
    return words, ends, terms
