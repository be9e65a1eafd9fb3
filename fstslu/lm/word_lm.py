"""The domain's language model: word trigrams of the training sentences, for kernels to read."""

from typing import NamedTuple

import numpy as np

from fstslu._jit import subroutine
from fstslu.features.vocabulary import BOUNDARY, UNKNOWN
from fstslu.lm.ngram import AFTER_SENTENCE, BEFORE_SENTENCE, Ngrams

_ORDER = 3
_WITHIN, _LM_CLASSES = 2, 3
# An unknown word is one of many, so it costs this much more than "some unknown word" does.
_SPELLING = 5.0


def train_language(words: np.ndarray, word_count: int) -> Ngrams:
    """From word ids, with `BOUNDARY` after each sentence. The token `word_count` starts a sentence."""
    # Every other word that occurs once stands for the words that have not occurred yet.
    lone = np.flatnonzero(np.bincount(words)[words] == 1)[::2]
    words = words.copy()
    words[lone[words[lone] != BOUNDARY]] = UNKNOWN
    text = np.insert(words, np.append(0, np.flatnonzero(words == BOUNDARY)[:-1] + 1), word_count)
    starts = np.flatnonzero(text == word_count)
    places = np.arange(len(text)) - starts.repeat(np.diff(starts, append=len(text)))
    said_in, leads_to = np.full((2, word_count + 1), _WITHIN)
    said_in[word_count], leads_to[BOUNDARY] = BEFORE_SENTENCE, AFTER_SENTENCE
    return Ngrams.train(text, places, said_in, leads_to, _ORDER)


class Language(NamedTuple):
    """A state is an entry of `Ngrams`. Those that continue it are from `firsts[state]` up to the next."""

    firsts: np.ndarray
    tokens: np.ndarray
    tails: np.ndarray
    costs: np.ndarray
    backoffs: np.ndarray
    word_count: int

    @classmethod
    def of(cls, ngrams: Ngrams, word_count: int) -> "Language":
        """The model that `train_language` gave."""
        longer = _LM_CLASSES + word_count + 1
        if len(ngrams.tokens) < longer or (np.diff(ngrams.histories[longer:]) < 0).any():
            raise ValueError("the language model does not fit the vocabulary")
        firsts = longer + ngrams.histories[longer:].searchsorted(np.arange(len(ngrams.tokens) + 1))
        return cls(
            firsts.astype(np.int32), ngrams.tokens, ngrams.tails, ngrams.costs, ngrams.backoffs, word_count
        )


@subroutine
def start_state(language: Language) -> int:
    """The state before a sentence's first word."""
    return _LM_CLASSES + language.word_count


@subroutine
def advance(language: Language, state: int, word: int) -> tuple[int, float]:
    """The state after a word, and the word's cost. An id past the vocabulary is an unknown word."""
    cost = 0.0
    if word >= language.word_count:
        word, cost = UNKNOWN, _SPELLING
    while state >= _LM_CLASSES:
        low, high = language.firsts[state], language.firsts[state + 1]
        while low < high:
            middle = (low + high) >> 1
            if language.tokens[middle] == word:
                return middle, cost + language.costs[middle]
            low, high = (middle + 1, high) if language.tokens[middle] < word else (low, middle)
        state, cost = language.tails[state], cost + language.backoffs[state]
    return _LM_CLASSES + word, cost + language.costs[_LM_CLASSES + word]
