"""What the beam search leaves out: its probability, and a few strings that stand in for it.

The forward algorithm runs over `lattice ∘ confusions ∘ language model`. Paths that spell the beginning of a
listed string merge by their words, and all others by their state in the language model.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.asr.confusions import MOST_SAID
from fstslu.asr.search import (
    CONFUSION,
    CORRECTIONS,
    LANGUAGE,
    RECOGNISER,
    RULE,
    SAID,
    TARGET,
    TERMS,
    WORDS,
    Steps,
    plus,
    write_words,
)
from fstslu.features.vocabulary import BOUNDARY
from fstslu.lm.word_lm import Language, advance, start_state

# A lattice state has as many tokens for listed prefixes, and for other paths, as make about so many edges.
_EDGES, _FEWEST_PREFIXES, _FEWEST_OTHERS = 60_000, 32, 3
# A token: its node in the prefix tree or -1, its language model state, and the last edge into it.
_NODE, _STATE, _LAST = range(3)
# An edge: its tokens, its step, and the edge before it into the same token.
_FROM, _TO, _STEP, _EARLIER = range(4)
_WORD, _CHILD, _SIBLING = range(3)
_DRAWS_A_STRING, _BUCKETS = 20, 1 << 11
_USED = 1e6
_MULTIPLIER = 6364136223846793005


class Sums(NamedTuple):
    """The costs of each listed string and then of all others, and of the paths that end in each state."""

    strings: np.ndarray
    finals: np.ndarray
    trellis: Any

    @property
    def total(self) -> float:
        """The cost of all paths."""
        return -np.logaddexp.reduce(-self.strings)


class _Trellis(NamedTuple):
    """A token costs what all paths up to it do, and an edge has its share of that.

    Unlisted strings end in the token `last`. No path has more than `depth` steps.
    """

    tokens: np.ndarray
    costs: np.ndarray
    edges: np.ndarray
    shares: np.ndarray
    rows: np.ndarray
    last: int
    depth: int


@subroutine
def _child(tree: np.ndarray, node: int, word: int) -> int:
    child = tree[node, _CHILD] if node >= 0 else -1
    while child >= 0 and tree[child, _WORD] != word:
        child = tree[child, _SIBLING]
    return child


@subroutine
def _grow(tree: np.ndarray, words: np.ndarray, ends: np.ndarray, leaves: np.ndarray) -> None:
    """The prefix tree of the strings, each with `BOUNDARY` after it."""
    count, tree[0, _CHILD] = 1, -1
    for number in range(len(ends)):
        node = wide(0)
        for at in range(ends[number - 1] if number else 0, ends[number] + 1):
            word = words[at, 1] if at < ends[number] else BOUNDARY
            child = _child(tree, node, word)
            if child < 0:
                tree[count, _WORD], tree[count, _CHILD], tree[count, _SIBLING] = word, -1, tree[node, _CHILD]
                child = tree[node, _CHILD] = count
                count += 1
            node = child
        leaves[number] = node


@subroutine
def _token(
    trellis: _Trellis, first: int, sizes: np.ndarray, room: int, node: int, state: int, cost: float
) -> int:
    """The token that takes a path, among the `room` from `first`. `sizes` counts those of each kind."""
    tokens, costs, is_other = trellis.tokens, trellis.costs, wide(node < 0)
    lightest = first
    for token in range(first, first + sizes[is_other]):
        if tokens[token, _NODE] == node and tokens[token, _STATE] == state:
            return token
        lightest = token if costs[token] > costs[lightest] else lightest
    if sizes[is_other] < room:
        token = first + sizes[is_other]
        tokens[token, _NODE], tokens[token, _STATE], tokens[token, _LAST] = node, state, -1
        costs[token] = math.inf
        sizes[is_other] += 1
        return token
    # No probability is dropped: the lighter of the two goes on with the other's history.
    if cost < costs[lightest]:
        tokens[lightest, _STATE] = state
    return lightest


@subroutine
def _sum_edges(trellis: _Trellis, token: int) -> None:
    """Until now the token had the cost of its best edge, and each edge its cost in place of its share."""
    edge, total = trellis.tokens[token, _LAST], 0.0
    while edge >= 0:
        trellis.shares[edge] = math.exp(trellis.costs[token] - trellis.shares[edge])
        total, edge = total + trellis.shares[edge], wide(trellis.edges[edge, _EARLIER])
    edge = trellis.tokens[token, _LAST]
    trellis.costs[token] -= math.log(total) if token else 0.0
    while edge >= 0:
        trellis.shares[edge] /= total
        edge = wide(trellis.edges[edge, _EARLIER])


@kernel
def forward(
    model: Any, scales: np.ndarray, given: Any, words: np.ndarray, ends: np.ndarray, most_others: int
) -> tuple[np.ndarray, np.ndarray, Any]:
    """The `Sums` of a lattice. `words` and `ends` list strings; the rest is as in `best_strings`.

    The sums are exact where at most `most_others` language model states reach each lattice state.
    """
    language, rule_costs, steps = Language(*model[0]), model[1], Steps(*given)
    tree, leaves = np.empty((len(words) + len(ends) + 1, 3), np.int64), np.empty(len(ends), np.int64)
    _grow(tree, words, ends, leaves)
    end, room = len(steps.firsts) - 1, _EDGES // (len(steps.costs) + 1)
    prefixes = min(max(room, _FEWEST_PREFIXES), len(tree) + 1)
    others = min(max(room, _FEWEST_OTHERS), most_others)
    width, count = prefixes + others, 0
    tokens, costs = np.empty(((end + 1) * width, 3), np.int64), np.empty((end + 1) * width)
    edges, shares = np.empty((len(steps.costs) * width, 4), np.int32), np.empty(len(steps.costs) * width)
    depths = np.zeros(end + 1, np.int64)
    for source in range(end):
        for step in range(steps.firsts[source], steps.firsts[source + 1]):
            depths[steps.rows[step, TARGET]] = max(depths[steps.rows[step, TARGET]], depths[source] + 1)
    trellis = _Trellis(tokens, costs, edges, shares, steps.rows, end * width + prefixes, depths[end])
    sizes, finals = np.zeros((end + 1, 2), np.int64), np.full(end, math.inf)
    tokens[0, _NODE], tokens[0, _STATE], tokens[0, _LAST] = 0, start_state(language), -1
    own, costs[0], sizes[0, 0] = np.empty(width, np.int64), 0.0, 1
    for source in range(end + 1):
        size = sizes[source, 0] + sizes[source, 1]
        for number in range(size):
            own[number] = (
                source * width + number + (prefixes - sizes[source, 0]) * (number >= sizes[source, 0])
            )
            _sum_edges(trellis, own[number])
        for step in range(steps.firsts[source], steps.firsts[min(source + 1, end)]):
            target, rule = steps.rows[step, TARGET], steps.rows[step, RULE]
            step_cost = scales[RECOGNISER] * steps.costs[step]
            if rule >= 0:
                step_cost += scales[CONFUSION] * rule_costs[rule] + scales[CORRECTIONS]
            for token in own[:size]:
                node, state = wide(tokens[token, _NODE]), wide(tokens[token, _STATE])
                cost = costs[token] + step_cost
                for place in range(SAID, SAID + MOST_SAID):
                    word = steps.rows[step, place]
                    if word >= 0:
                        state, word_cost = advance(language, state, word)
                        node = _child(tree, node, word)
                        cost += scales[LANGUAGE] * word_cost + scales[WORDS]
                if target == end:
                    state, finals[source] = 0, plus(finals[source], cost)
                is_other = node < 0 or sizes[target, 0] == prefixes
                first, room = target * width + prefixes * is_other, others if is_other else prefixes
                into = _token(trellis, first, sizes[target], room, -1 if is_other else node, state, cost)
                edges[count, _FROM], edges[count, _TO], edges[count, _STEP] = token, into, step
                edges[count, _EARLIER], tokens[into, _LAST] = tokens[into, _LAST], count
                shares[count], costs[into] = cost, min(costs[into], cost)
                count += 1
    strings = np.full(len(ends) + 1, math.inf)
    strings[-1] = costs[trellis.last] if sizes[end, 1] else math.inf
    for token in range(end * width, end * width + sizes[end, 0]):
        for number in range(len(ends)):
            if leaves[number] == tokens[token, _NODE]:
                strings[number] = costs[token]
    return strings, finals, (tokens, costs, edges[:count], shares, steps.rows, trellis.last, trellis.depth)


@subroutine
def _draw(trellis: _Trellis, seed: int, steps: np.ndarray) -> tuple[int, int]:
    """Write a random unlisted path's steps, last first. Returns their number and the next seed."""
    token, count = trellis.last, wide(0)
    while token:
        seed = seed * _MULTIPLIER + 1442695040888963407
        chance, edge = (seed >> 33 & 0x3FFFFFFF) / 0x40000000, trellis.tokens[token, _LAST]
        while trellis.edges[edge, _EARLIER] >= 0:
            chance -= trellis.shares[edge]
            if chance < 0:
                break
            edge = wide(trellis.edges[edge, _EARLIER])
        token, steps[count] = wide(trellis.edges[edge, _FROM]), trellis.edges[edge, _STEP]
        count += 1
    return count, seed


@subroutine
def _bucket(key: int) -> int:
    return key * _MULTIPLIER >> 40 & _BUCKETS - 1


@subroutine
def _weight(place: int) -> float:
    """Bigrams, in the odd places, weigh less, since their means come from the draws alone."""
    return 0.5 if place & 1 else 1.0


@subroutine
def _expect_words(trellis: _Trellis, posteriors: np.ndarray, means: np.ndarray) -> None:
    """The backward pass, which adds each word's expected count in the unlisted strings to its bucket."""
    posteriors[trellis.last] = 1.0
    for edge in range(len(trellis.edges) - 1, -1, -1):
        posterior = posteriors[trellis.edges[edge, _TO]] * trellis.shares[edge]
        posteriors[trellis.edges[edge, _FROM]] += posterior
        for word in trellis.rows[trellis.edges[edge, _STEP], SAID:]:
            if word >= 0:
                means[_bucket(word)] += posterior


@subroutine
def _write_ngrams(words: np.ndarray, ngrams: np.ndarray, count: int) -> int:
    """Write the buckets of a string's unigrams and bigrams from `count`, and return where they end."""
    before = wide(BOUNDARY)
    for at in range(len(words) + 1):
        word = words[at, 1] if at < len(words) else BOUNDARY
        ngrams[count], ngrams[count + 1] = _bucket(word), _BUCKETS + _bucket(before * 1_000_003 + word)
        count, before = count + 2, word
    return count


@subroutine
def _write_path(trellis: _Trellis, steps: np.ndarray, words: np.ndarray) -> tuple[int, int]:
    """Write the words of drawn steps at the end of `words`. Returns where they start, and the corrections."""
    start, corrections = len(words), 0
    for step in steps:
        start = write_words(trellis.rows[step], words, start)
        corrections += trellis.rows[step, RULE] >= 0
    return start, corrections


@kernel
def stand_ins(given: Any, count: int, first: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`count` unlisted strings, whose mean counts of words and bigrams are near those of them all.

    Paths are drawn backwards through the trellis, the same ones each time. Herding then picks among them,
    after the words `first`, if any. Of the terms that `best_strings` gives, only corrections are set.
    """
    trellis, draws = _Trellis(*given), _DRAWS_A_STRING * count
    steps, said = np.empty(trellis.depth, np.int64), np.empty((MOST_SAID * trellis.depth, 2), np.int64)
    ngrams = np.empty((draws + 1) * 2 * (len(said) + 1), np.uint16)
    seeds, starts = np.ones(draws + 1, np.int64), np.zeros(draws + 2, np.int64)
    for draw in range(draws):
        length, seeds[draw + 1] = _draw(trellis, seeds[draw], steps)
        start = _write_path(trellis, steps[:length], said)[0]
        starts[draw + 1] = _write_ngrams(said[start:], ngrams, starts[draw])
    starts[-1] = _write_ngrams(first, ngrams, starts[draws])
    means, picked = np.zeros(2 * _BUCKETS), np.zeros(2 * _BUCKETS)
    _expect_words(trellis, np.zeros(len(trellis.costs)), means)
    for at in range(1, starts[draws], 2):
        means[ngrams[at]] += 1 / draws
    # A draw is picked for how much its n-grams are due, less how often they were picked.
    gains, dues, hashes = np.zeros(draws), np.zeros(draws), np.zeros(draws, np.int64)
    for draw in range(draws):
        for at in range(starts[draw], starts[draw + 1]):
            gains[draw] += _weight(at) * means[ngrams[at]]
            hashes[draw] = (hashes[draw] + wide(ngrams[at])) * _MULTIPLIER
            # Up to half a pick is taken off, which rounds a frequent n-gram's count to the nearest.
            dues[draw] -= _weight(at) * min(means[ngrams[at]], 0.5)
    words, ends = np.empty((count * len(said), 2), np.int64), np.empty(count, np.int64)
    terms, best, end = np.zeros((count, TERMS + 1)), draws, 0
    for number in range(count):
        for at in range(starts[best], starts[best + 1] if number or len(first) else 0):
            picked[ngrams[at]] += _weight(at)
        most = -math.inf
        for draw in range(draws):
            lack = dues[draw] + gains[draw] * (number + 1 + (len(first) > 0))
            for ngram in ngrams[starts[draw] : starts[draw + 1]]:
                lack -= picked[ngram]
            if lack > most + 1e-6:
                most, best = lack, draw
        start, corrections = _write_path(trellis, steps[: _draw(trellis, seeds[best], steps)[0]], said)
        for at in range(start, len(said)):
            words[end, 0], words[end, 1] = said[at, 0], said[at, 1]
            end += 1
        ends[number], terms[number, CORRECTIONS] = end, corrections
        # A pick uses up draws of its string, so that only a frequent one is picked again.
        copies = 0
        for draw in range(draws):
            if hashes[draw] == hashes[best] and dues[draw] > -_USED / 2 and copies < _DRAWS_A_STRING * 5 // 4:
                dues[draw], copies = dues[draw] - _USED, copies + 1
    return words[:end], ends, terms
