"""Back-off n-gram models with Kneser-Ney smoothing, as arrays, as an OpenFst acceptor and as ARPA text.

Not every token may follow every other. Each token is said in one *situation* and leads to another, and a
history backs off to the unigrams of its situation only. So one model holds a language for each intent, and
gives no probability to a concept that ends without having begun.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu.lattice import Graph

if TYPE_CHECKING:
    import pynini

BEFORE_SENTENCE, AFTER_SENTENCE = 0, 1
"""The situations in which every sentence starts and ends."""
_DISCOUNT = 0.85
_UNIGRAM_PRIOR = 0.5


def number_ngrams(tokens: np.ndarray, places: np.ndarray, order: int) -> list[np.ndarray]:
    """For each length from 1, the number of the n-gram that ends at each token, or -1 where none fits.

    `places` count each token's predecessors in its sentence. A unigram's number is its token.
    """
    levels, base = [tokens.astype(np.int64)], int(tokens.max(initial=0)) + 1
    for length in range(1, order):
        ends, numbers = np.flatnonzero(places >= length), np.full(len(tokens), -1)
        numbers[ends] = np.unique(levels[-1][ends - 1] * base + tokens[ends], return_inverse=True)[1]
        levels.append(numbers)
    return levels


def occurrences(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each n-gram of one length, a token at which it ends, and how often it occurs."""
    ends = np.flatnonzero(numbers >= 0)
    counts = np.bincount(numbers[ends])
    examples = np.zeros(len(counts), np.int64)
    examples[numbers[ends]] = ends
    return examples, counts


class Ngrams(NamedTuple):
    """Entry `n` is the history `histories[n]` and then `tokens[n]`. Without its first token it is `tails[n]`.

    The first entries are the situations, which have the token -1. Shorter n-grams come before longer ones.
    Costs are negative natural logarithms.
    """

    histories: np.ndarray
    tokens: np.ndarray
    tails: np.ndarray
    costs: np.ndarray
    backoffs: np.ndarray

    @classmethod
    def train(
        cls, text: np.ndarray, places: np.ndarray, said_in: np.ndarray, leads_to: np.ndarray, order: int
    ) -> "Ngrams":
        """Estimate from sentences laid end to end. `said_in` and `leads_to` give each token's situations."""
        lm_classes = int(max(said_in.max(), leads_to.max())) + 1
        nothing = np.zeros(lm_classes, np.int64)
        parts = [(nothing, nothing - 1, nothing), (said_in, np.arange(len(said_in)), leads_to)]
        seen, bounds = [nothing, np.bincount(text, minlength=len(said_in))], [lm_classes]
        levels = number_ngrams(text, places, order)
        for shorter, numbers in pairwise(levels):
            ends, found = occurrences(numbers)
            parts.append((bounds[-1] + shorter[ends - 1], text[ends], bounds[-1] + shorter[ends]))
            bounds.append(bounds[-1] + len(seen[-1]))
            seen.append(found)
        histories, tokens, tails = (np.concatenate(it).astype(np.int32) for it in zip(*parts, strict=True))
        size, longer = len(tokens), lm_classes + len(said_in)
        # An n-gram that others back off to counts the different tokens before it, not its occurrences.
        variety = np.bincount(tails[longer:], minlength=size)
        counts = np.where(variety > 0, variety, np.concatenate(seen)).astype(float)
        counts[lm_classes:longer] += _UNIGRAM_PRIOR
        totals = np.maximum(np.bincount(histories, counts, size), 1e-9)
        followers = np.bincount(histories[longer:], minlength=size)
        spared = np.where(followers > 0, _DISCOUNT * followers / totals, 1.0)
        counts[longer:] -= _DISCOUNT
        chances = counts / totals[histories]
        chances[:lm_classes] = 1.0
        for first, last in zip(bounds[1:], [*bounds[2:], size], strict=False):
            chances[first:last] += spared[histories[first:last]] * chances[tails[first:last]]
        return cls(histories, tokens, tails, *(-np.log(it).astype(np.float32) for it in (chances, spared)))

    def fst(self, weight: float = 1.0) -> "pynini.Fst":
        """The acceptor, sorted by input. Token `t` has the label `t + 1`, and epsilon arcs back off."""
        entries = np.flatnonzero(self.tokens >= 0)
        is_state = self.tokens < 0
        is_state[self.histories] = True
        states = is_state.cumsum() - 1
        # An n-gram that nothing continues leads on to its longest tail that something does.
        reached = np.where(is_state, np.arange(len(is_state)), self.tails)
        while not is_state[reached].all():
            reached = reached[reached]
        backing, labels = entries[is_state[entries]], self.tokens[entries] + 1
        arcs = np.vstack(
            [
                np.column_stack([states[backing], states[reached[self.tails[backing]]], *[0 * backing] * 2]),
                np.column_stack([states[self.histories[entries]], states[reached[entries]], labels, labels]),
            ]
        )
        finals = np.full(states[-1] + 1, math.inf)
        finals[AFTER_SENTENCE] = 0.0
        costs = weight * np.append(self.backoffs[backing], self.costs[entries])
        return Graph.from_unsorted(arcs, costs, finals).to_fst().arcsort("ilabel")

    def arpa(self, names: Sequence[str], wanted: np.ndarray) -> Iterator[str]:
        """The lines of an ARPA file of the `wanted` tokens, which no other token may come before."""
        spelt: dict[int, tuple[str, ...]] = {}
        sections: dict[int, list[str]] = {}
        for entry in np.flatnonzero((self.tokens >= 0) & wanted[self.tokens]).tolist():
            history = int(self.histories[entry])
            words = spelt[entry] = (*spelt.get(history, ()), names[self.tokens[entry]])
            chance = -99 if history == BEFORE_SENTENCE else -self.costs[entry] / math.log(10)
            backoff = f"\t{-self.backoffs[entry] / math.log(10):.6f}" if self.backoffs[entry] else ""
            sections.setdefault(len(words), []).append(f"{chance:.6f}\t{' '.join(words)}{backoff}")
        yield "\\data\\"
        yield from (f"ngram {length}={len(lines)}" for length, lines in sections.items())
        for length, lines in sections.items():
            yield from ("", f"\\{length}-grams:", *lines)
        yield from ("", "\\end\\")

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, token_count: int) -> "Ngrams":
        """The model that gave `state`."""
        tokens = array(state["tokens"], np.int32, (None,))
        size = len(array(tokens + 1, np.int32, (None,), below=token_count + 1))
        histories, tails = (array(state[it], np.int32, (size,), below=size) for it in ("histories", "tails"))
        entries = np.flatnonzero(tokens >= 0)
        if entries[0] <= AFTER_SENTENCE or (np.maximum(histories, tails)[entries] >= entries).any():
            raise ValueError("n-grams are out of order")
        costs, backoffs = (array(state[it], np.float32, (size,)) for it in ("costs", "backoffs"))
        return cls(histories, tokens, tails, costs, backoffs)
