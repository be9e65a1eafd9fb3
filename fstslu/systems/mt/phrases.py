"""The phrase table: runs of words with their tags, and their six scores."""

from typing import NamedTuple

import numpy as np

from fstslu.lm.ngram import number_ngrams, occurrences
from fstslu.systems.generative.input_fst import NOVELTY
from fstslu.systems.generative.lexicon import AT_HOME, lexicon_links
from fstslu.systems.generative.tag_lm import TagLm
from fstslu.systems.generative.tagged import Tagged, frequencies, split_keys, standing_keys

SCORES = ("phrase", "inverse phrase", "lexical", "inverse lexical", "word penalty", "phrase penalty")
TRANSLATION_SCORES = SCORES.index("word penalty")
"""How many of the scores, from the first, are probabilities."""
_LONGEST = 3
# Of several words. A single word is always a phrase.
_LEAST_PHRASE_COUNT = 2


class Phrases(NamedTuple):
    """The arcs of a prefix tree of phrases. The last arc of each has its `SCORES`, as costs."""

    arcs: np.ndarray
    scores: np.ndarray


def count_phrases(tagged: Tagged, tag_lm: TagLm) -> Phrases:
    """The alignment is one to one, so every run of words is a phrase.

    The corpus is read twice, the second time with guesses in place of the words of concepts and of rare
    words, so that `by <an artist>` is a phrase. The inverse scores are divided by the words' frequencies,
    which changes no ranking and lets a guess compete with a word.
    """
    alphabet, size = tagged.alphabet, len(tagged.tags)
    hidden = (tagged.tags > 0) | (tagged.word_counts == 1)
    keys = np.concatenate([tagged.keys(), tagged.keys(hidden), standing_keys(alphabet)])
    places = np.pad(np.tile(tagged.places, 2), (0, len(keys) - 2 * size))
    intent_ids, symbols, tags = split_keys(alphabet, keys)
    is_first, is_guess = np.arange(len(keys)) < size, keys != np.resize(keys[:size], len(keys))
    is_guess[2 * size :] = True
    # The ends of a sentence are no words, so they do not share the tag of none.
    is_end = np.pad(np.tile(~tagged.is_word, 2), (0, len(keys) - 2 * size))
    is_end[-2 * alphabet.group_count :] = True
    said = np.where(is_end, alphabet.tag_count + (symbols >= alphabet.first_group), tags)
    columns = keys, intent_ids * alphabet.size + symbols, intent_ids * (alphabet.tag_count + 2) + said
    pairs, sources, translations = (
        number_ngrams(np.unique(it, return_inverse=True)[1], places, _LONGEST) for it in columns
    )
    totals = frequencies(intent_ids, is_first) + 1
    has_guess = np.zeros(len(keys), bool)
    # Summed over a phrase's words: the two lexical scores, the word penalty, and the log frequency.
    word_scores = np.zeros((len(keys), 4))
    levels = []
    for length in range(_LONGEST):
        ends, _ = occurrences(pairs[length])
        has_guess = is_guess | np.roll(has_guess, 1)
        counts, source_counts, target_counts = (
            np.bincount(it[length] + 1, weights)[it[length][ends] + 1]
            for it, weights in (
                (pairs, is_first | has_guess),
                (sources, is_first | has_guess),
                (translations, is_first),
            )
        )
        certain = length == 0 and symbols[ends] >= alphabet.first_guess
        direct = np.log((source_counts + NOVELTY * ~np.array(certain)) / counts)
        inverse = np.log((target_counts + 1.0) / counts)
        if length == 0:
            frequency = np.log(source_counts / totals[ends])
            units = np.column_stack([direct, inverse + frequency, tags[ends] > 0, frequency])[pairs[0]]
        word_scores = units + np.roll(word_scores, 1, axis=0)
        *of_words, frequency = word_scores[ends].T
        scores = np.column_stack([direct, inverse + frequency, *of_words, np.ones(len(ends))])
        kept = counts >= (_LEAST_PHRASE_COUNT if length else 0)
        levels.append((ends[kept], scores[kept]))
    return _prefix_tree(tag_lm, keys, pairs, levels)


def _prefix_tree(
    tag_lm: TagLm, keys: np.ndarray, pairs: list[np.ndarray], levels: list[tuple[np.ndarray, np.ndarray]]
) -> Phrases:
    """`levels` has, for each length, where each phrase ends in `keys`, and its scores."""
    arcs, states = [], 0
    # Longest first: the prefixes that one length needs are made while the next is.
    needed, needed_states = np.zeros(0, int), np.zeros(0, int)
    for length in reversed(range(len(levels))):
        ends, scores = levels[length]
        ends, reached = np.append(ends, needed), np.append(np.full(len(ends), AT_HOME), needed_states)
        left = np.full(len(ends), AT_HOME)
        if length:
            _, firsts, left = np.unique(pairs[length - 1][ends - 1], return_index=True, return_inverse=True)
            needed, needed_states, left = ends[firsts] - 1, states + np.arange(len(firsts)), states + left
            states += len(firsts)
        padded = np.pad(scores, ((0, len(ends) - len(scores)), (0, 0)))
        arcs.append((lexicon_links(tag_lm, keys[ends], left, reached), padded))
    return Phrases(*map(np.concatenate, zip(*arcs, strict=True)))
