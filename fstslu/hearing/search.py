"""The kernel that finds the best distinct strings of `lattice ∘ confusions ∘ language model`.

It is a beam search in which paths that spell the same words merge, and their probabilities add up.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstslu.features.vocabulary import BOUNDARY
from fstslu.hearing.confusions import MOST_HEARD, MOST_SAID
from fstslu.hearing.language import Language, advance, start_state
from fstslu.jit import kernel, subroutine, wide

RECOGNISER, LANGUAGE, WORDS, CONFUSION, CORRECTIONS = range(TERMS := 5)
"""What a string costs is the sum of these terms, each multiplied by its scale."""
_BEAM = 12.0
# A token: its words' hash, its language model state, and its best path's previous token, label and rule.
_HASH, _STATE, _PREVIOUS, _LABEL, _RULE = range(5)
# After its best path's terms, a token has that path's cost and the cost of all its paths.
_BEST, _SUMMED = TERMS, TERMS + 1


class _Beams(NamedTuple):
    """Lattice state `s` has `sizes[s]` tokens from `s * width`. The last token is the one being made."""

    tokens: np.ndarray
    terms: np.ndarray
    sizes: np.ndarray
    width: int


@subroutine
def _begin(beams: _Beams, previous: int, label: int, rule: int, cost: float) -> None:
    token, terms = beams.tokens[-1], beams.terms[-1]
    token[_HASH], token[_STATE] = beams.tokens[previous, _HASH], beams.tokens[previous, _STATE]
    token[_PREVIOUS], token[_LABEL], token[_RULE] = previous, label, rule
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
def _arrive(beams: _Beams, state: int, scales: np.ndarray) -> None:
    tokens, terms, first = beams.tokens, beams.terms, state * beams.width
    best, previous = 0.0, tokens[-1, _PREVIOUS]
    for term in range(TERMS):
        best += scales[term] * terms[-1, term]
    summed = best + terms[previous, _SUMMED] - terms[previous, _BEST]
    place, is_new = first, True
    for other in range(first, first + beams.sizes[state]):
        if tokens[other, _HASH] == tokens[-1, _HASH]:
            place, is_new = other, False
            break
        if terms[other, _SUMMED] > terms[place, _SUMMED]:
            place = other
    if not is_new:
        low, high = min(summed, terms[place, _SUMMED]), max(summed, terms[place, _SUMMED])
        summed = low - math.log1p(math.exp(low - high))
    elif beams.sizes[state] < beams.width:
        place = first + beams.sizes[state]
        beams.sizes[state] += 1
    elif summed >= terms[place, _SUMMED]:
        return
    if is_new or best < terms[place, _BEST]:
        for field in range(tokens.shape[1]):
            tokens[place, field] = tokens[-1, field]
        for term in range(TERMS):
            terms[place, term] = terms[-1, term]
        terms[place, _BEST] = best
    terms[place, _SUMMED] = summed


@subroutine
def _correct(beams: _Beams, language: Language, rules: np.ndarray, rule_costs: np.ndarray, rule: int) -> None:
    beams.terms[-1, CONFUSION] += rule_costs[rule]
    beams.terms[-1, CORRECTIONS] += 1
    for word in rules[rule, MOST_HEARD:]:
        if word >= 0:
            _say(beams, language, word)


@kernel
def best_strings(
    model: Any,
    scales: np.ndarray,
    links: np.ndarray,
    costs: np.ndarray,
    finals: np.ndarray,
    ids: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `width` strings, best first: their words end to end, where each ends, and its terms and cost.

    `ids` gives each label's word. A row of words is a label and its word, or 0 and a word that a rule gave.
    `model` holds the `Language` and the `Confusions`.
    """
    language, (rules, rule_costs), end = Language(*model[0]), model[1], len(finals)
    room = (end + 1) * width + 1
    beams = _Beams(
        np.empty((room, 5), np.int64), np.empty((room, TERMS + 2)), np.zeros(end + 1, np.int64), width
    )
    tokens, terms, first_arcs = beams.tokens, beams.terms, np.zeros(end + 1, np.int64)
    for arc in range(len(costs)):
        first_arcs[links[arc, 0] + 1] += 1
    for state in range(end):
        first_arcs[state + 1] += first_arcs[state]
    beams.sizes[0], tokens[0, _HASH], tokens[0, _STATE] = 1, 0, start_state(language)
    for term in range(TERMS + 2):
        terms[0, term] = 0.0
    for state in range(end):
        least = math.inf
        for token in range(state * width, state * width + beams.sizes[state]):
            least = min(least, terms[token, _SUMMED])
        for token in range(state * width, state * width + beams.sizes[state]):
            if terms[token, _SUMMED] > least + _BEAM:
                continue
            if finals[state] < math.inf:
                _begin(beams, token, 0, -1, finals[state])
                _say(beams, language, BOUNDARY)
                _arrive(beams, end, scales)
            for arc in range(first_arcs[state], first_arcs[state + 1]):
                label, target = wide(links[arc, 2]), wide(links[arc, 1])
                _begin(beams, token, label, -1, costs[arc])
                if label:
                    _say(beams, language, ids[label])
                _arrive(beams, target, scales)
                rule = _first_rule(rules, ids[label]) if label else len(rules)
                while rule < len(rules) and rules[rule, 0] == ids[label]:
                    if rules[rule, 1] < 0:
                        _begin(beams, token, 0, rule, costs[arc])
                        _correct(beams, language, rules, rule_costs, rule)
                        _arrive(beams, target, scales)
                    for second in range(first_arcs[target], first_arcs[target + 1]):
                        if links[second, 2] and ids[links[second, 2]] == rules[rule, 1]:
                            _begin(beams, token, 0, rule, costs[arc] + costs[second])
                            _correct(beams, language, rules, rule_costs, rule)
                            _arrive(beams, wide(links[second, 1]), scales)
                    rule += 1
    return _traced(beams, end, rules, ids)


@subroutine
def _first_rule(rules: np.ndarray, word: int) -> int:
    low, high = 0, len(rules)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rules[middle, 0] < word else (low, middle)
    return low


@kernel
def _traced(
    beams: _Beams, end: int, rules: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
            label, rule = beams.tokens[token, _LABEL], beams.tokens[token, _RULE]
            for place in range(MOST_SAID if rule >= 0 else int(label > 0)):
                word = rules[rule, -1 - place] if rule >= 0 else ids[label]
                if word >= 0:
                    at -= 1
                    words[at, 0], words[at, 1] = label, word
            token = beams.tokens[token, _PREVIOUS]
    return words, ends, terms
