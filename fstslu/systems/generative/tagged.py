"""A corpus as one run of symbols and tags, from which the static transducers are counted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fstslu.features.examples import Examples
from fstslu.features.templates import ALONE, FIRST, LAST, MIDDLE
from fstslu.features.vocabulary import BOUNDARY, WORD
from fstslu.intent import intent_posteriors
from fstslu.systems.generative.alphabet import PARTS, Alphabet


@dataclass(frozen=True)
class Tagged:
    """A sentence is its group's symbol, its words and the boundary. `places` count from 0 in each.

    `rows` says where a word or a boundary is in `tokens`, the examples' rows.
    """

    alphabet: Alphabet
    tokens: np.ndarray
    rows: np.ndarray
    places: np.ndarray
    intent_ids: np.ndarray
    symbols: np.ndarray
    tags: np.ndarray

    @classmethod
    def of(cls, alphabet: Alphabet, examples: Examples) -> "Tagged":
        """All the examples."""
        lengths, firsts = np.diff(examples.starts) + 1, examples.starts[:-1]
        rows = np.insert(np.arange(len(examples.tags)), firsts, -1)
        places = np.arange(len(rows)) - (lengths.cumsum() - lengths).repeat(lengths)
        intent_ids = _groups(alphabet, examples).repeat(lengths)
        symbols = np.where(places, examples.tokens[rows, WORD], alphabet.first_group + intent_ids)
        tags = _placed(examples.tags)[rows]
        tags *= alphabet.allowed[intent_ids, tags]
        return cls(alphabet, examples.tokens, rows, places, intent_ids, symbols, tags)

    def part(self, chosen: np.ndarray) -> "Tagged":
        """The sentences for which `chosen` is true."""
        kept = chosen[(self.places == 0).cumsum() - 1]
        columns = self.rows, self.places, self.intent_ids, self.symbols, self.tags
        return Tagged(self.alphabet, self.tokens, *(column[kept] for column in columns))

    @cached_property
    def is_word(self) -> np.ndarray:
        """False at the two ends of each sentence."""
        return (self.places > 0) & (self.symbols != BOUNDARY)

    @cached_property
    def word_counts(self) -> np.ndarray:
        """How often each item's symbol occurs in its group."""
        return frequencies(self.intent_ids * self.alphabet.size + self.symbols)

    def keys(self, hidden: np.ndarray | bool = False) -> np.ndarray:
        """Each item's `pair_key`. The `hidden` words give way to the guess of their tag."""
        symbols = np.where(self.is_word & hidden, self.alphabet.first_guess + self.tags, self.symbols)
        return pair_key(self.alphabet, self.intent_ids, symbols, self.tags)


def pair_key(alphabet: Alphabet, intent_ids: np.ndarray, symbols: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """One number for a symbol with a tag in a group."""
    return (intent_ids.astype(np.int64) * alphabet.size + symbols) * alphabet.tag_count + tags


def split_keys(alphabet: Alphabet, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The groups, symbols and tags that gave the keys."""
    rest, tags = np.divmod(keys, alphabet.tag_count)
    return rest // alphabet.size, rest % alphabet.size, tags


def standing_keys(alphabet: Alphabet) -> np.ndarray:
    """The pairs that a transducer has even if no example does: each group's two ends, and its guesses."""
    intent_ids, tags = np.nonzero(alphabet.allowed)
    each = np.arange(alphabet.group_count)
    ends = [
        pair_key(alphabet, each, it, 0 * each) for it in (alphabet.first_group + each, 0 * each + BOUNDARY)
    ]
    return np.concatenate([pair_key(alphabet, intent_ids, alphabet.first_guess + tags, tags), *ends])


def frequencies(keys: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each key, how many are equal to it, or the sum of their weights."""
    numbers = np.unique(keys, return_inverse=True)[1]
    return np.bincount(numbers, weights)[numbers]


def _placed(tags: np.ndarray) -> np.ndarray:
    """From the tags that open and continue a concept to those that also say where it ends."""
    following = np.append(tags[1:], 0)
    goes_on = (following > 0) & (following % 2 == 0)
    places = np.where(tags % 2, np.where(goes_on, FIRST, ALONE), np.where(goes_on, MIDDLE, LAST))
    return np.where(tags, 1 + PARTS * ((tags - 1) // 2) + places, 0)


def _groups(alphabet: Alphabet, examples: Examples) -> np.ndarray:
    """Each sentence's group. One without an intent label takes the likeliest intent that is in scope."""
    frontend, intent_ids = alphabet.frontend, examples.intent_ids.astype(np.int64)
    unlabelled = intent_ids >= alphabet.group_count
    if unlabelled.any():
        in_scope = max(1, sum(intent is not None for intent in frontend.labels.intents))
        posteriors = intent_posteriors(frontend.classifier, frontend.index, examples.tokens, examples.starts)
        intent_ids[unlabelled] = posteriors[unlabelled, :in_scope].argmax(axis=1)
    return intent_ids
