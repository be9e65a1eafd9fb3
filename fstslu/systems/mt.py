"""`mt`: phrase-based translation from words to tags, with minimum error rate training of its weights."""

import math
from typing import NamedTuple

import numpy as np
import pynini

from fstslu._jit import kernel
from fstslu.features.examples import Examples
from fstslu.features.templates import FIRST
from fstslu.features.vocabulary import START
from fstslu.lattice import Graph
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET
from fstslu.lm.ngram import number_ngrams, occurrences
from fstslu.systems.base import Progress
from fstslu.systems.frontend import Frontend
from fstslu.systems.generative import Generative, InputFstBuilder, Scales
from fstslu.systems.generative.alphabet import PARTS, Alphabet
from fstslu.systems.generative.input_fst import NOVELTY, EncodedLattice, chain
from fstslu.systems.generative.tag_lm import AT_HOME, TagLm, lexicon_fst, lexicon_links
from fstslu.systems.generative.tagged import Tagged, frequencies, split_keys, standing_keys
from fstslu.systems.generative.unknown_words import UnknownWordModel

SCORES = ("phrase", "inverse phrase", "lexical", "inverse lexical", "word penalty", "phrase penalty")
TRANSLATION_SCORES = SCORES.index("word penalty")
"""How many of the scores, from the first, are probabilities."""
_LONGEST = 3
# Of several words. A single word is always a phrase.
_LEAST_PHRASE_COUNT = 2
_STRIDES = (0.3, 0.15, 0.07)
# A move must repair this many errors; fewer would be chance.
_LEAST_GAIN = 3
_ORDER = 3
# Those of the phrase table's scores, and then the language model's.
_FIRST_WEIGHTS = (0.3, 0.5, 0.1, 0.3, 0.0, 0.0, 0.8)
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 30, 1_000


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


def guess_weight(weights: np.ndarray) -> float:
    """A guess stands in for the word in all four translation probabilities."""
    return float(weights[:TRANSLATION_SCORES].sum())


class Lattices:
    """The unweighted translations of some sentences, laid end to end as one graph."""

    def __init__(
        self, held_out: Tagged, input_builder: InputFstBuilder, phrases: Phrases, tag_lm: TagLm
    ) -> None:
        # This lexicon writes the number of each arc, through which the scores are found again.
        links = phrases.arcs.copy()
        links[:, OUTPUT] = np.arange(1, len(links) + 1)
        lexicon, language_model = lexicon_fst(links, np.zeros(len(links))), tag_lm.ngrams.fst()
        phrase_tokens, parts, states = np.append(0, phrases.arcs[:, OUTPUT]), [], 0
        for rows in np.split(held_out.rows, np.flatnonzero(held_out.places == 0))[1:]:
            tokens = held_out.tokens[rows[1:]]
            tokens[:, START] = np.roll(np.arange(len(tokens)), -1)
            heard = EncodedLattice(tokens, np.array([0, len(tokens)], np.int32), *chain(len(tokens) - 1))
            words = pynini.Fst.from_pywrapfst(input_builder(heard, intent_beam=0.0, weight=1.0)[0])
            chosen = Graph.from_fst(pynini.compose(words, lexicon))
            arcs = chosen.arcs[:, OUTPUT]
            numbered = chosen.relabelled(np.arange(1, len(arcs) + 1), phrase_tokens[arcs])
            graph = Graph(numbered.arcs, 0 * chosen.costs, chosen.finals).compose(language_model)
            origins = graph.arcs[:, INPUT]
            ends, guesses = graph.arcs[:, :2] + states, np.append(0.0, chosen.costs)[origins]
            parts.append((ends, np.append(0, arcs)[origins], guesses, graph.costs))
            states += len(graph.finals) - 1
        self._ends, self._arcs, self._guesses, self._language = map(np.concatenate, zip(*parts, strict=True))
        self._scores, self._tags = np.pad(phrases.scores, ((1, 0), (0, 0))), tag_lm.tags[phrase_tokens]
        self._right = _spans(held_out.tags)

    def errors(self, weights: np.ndarray) -> int:
        """The concepts that the best paths miss or invent. One that does both at a word counts once."""
        costs = guess_weight(weights) * self._guesses + weights[-1] * self._language
        path = _best_path(self._ends, costs + (self._scores @ weights[:-1])[self._arcs])
        arcs = self._arcs[path]
        return int((_spans(self._tags[arcs[arcs > 0]]) != self._right).sum())


def _spans(tags: np.ndarray) -> np.ndarray:
    """At each concept's first word, a number for its tag and its length. Elsewhere 0."""
    opens = (tags > 0) & ((tags - 1) % PARTS <= FIRST)
    numbers = opens.cumsum()
    return opens * (tags * len(tags) + np.bincount(numbers, tags > 0)[numbers])


@kernel
def _best_path(ends: np.ndarray, costs: np.ndarray) -> np.ndarray:
    state = ends[-1, TARGET]
    best, into = np.full(state + 1, math.inf), np.zeros(state + 1, np.int64)
    best[0] = 0.0
    for arc in range(len(costs)):
        cost = best[ends[arc, SOURCE]] + costs[arc]
        if cost < best[ends[arc, TARGET]]:
            best[ends[arc, TARGET]], into[ends[arc, TARGET]] = cost, arc
    path, count = np.empty(len(best), np.int64), 0
    while state:
        count += 1
        path[-count], state = into[state], ends[into[state], SOURCE]
    return path[len(path) - count :]


def minimise_errors(lattices: Lattices, weights: np.ndarray) -> np.ndarray:
    """Better weights. The last, the language model's, stays: it sets the scale of the posteriors."""
    fewest = lattices.errors(weights)
    for stride in _STRIDES:
        for direction in np.eye(len(weights))[:-1]:
            for move in (stride * direction, -stride * direction):
                while (errors := lattices.errors(weights + move)) <= fewest - _LEAST_GAIN:
                    weights, fewest = weights + move, errors
    return weights


class Mt(Generative):
    """A phrase transducer, composed with an n-gram model of the tags of each intent."""

    name = "mt"
    transducer_names = ("phrases", "target")

    @classmethod
    def train(cls, frontend: Frontend, examples: Examples, seed: int, progress: Progress) -> "Mt":
        """Set the weights on held-out lines, then count the tables again on all lines."""

        progress(cls.name, 0, 2)
        tagged, lines = Tagged.of(Alphabet(frontend), examples), len(examples.intent_ids)
        weights, count = np.array(_FIRST_WEIGHTS), min(int(_HELD_OUT_SHARE * lines), _MOST_HELD_OUT)
        if count >= _FEWEST_HELD_OUT:
            held_out = np.random.default_rng(seed).permutation(lines) < count
            unknown_words, phrases, tag_lm = _tables(tagged.part(~held_out), seed)
            lattices = Lattices(
                tagged.part(held_out), InputFstBuilder(tagged.alphabet, unknown_words), phrases, tag_lm
            )
            weights = minimise_errors(lattices, weights)
        progress(cls.name, 1, 2)
        unknown_words, phrases, tag_lm = _tables(tagged, seed)
        lexicon = lexicon_fst(phrases.arcs, phrases.scores @ weights[:-1])
        progress(cls.name, 2, 2)
        # Rounded as the file holds them, so that the saved model gives the same confidences.
        rounded = np.array([weights[-1], guess_weight(weights)], np.float32).tolist()
        return cls(unknown_words, lexicon, tag_lm, Scales(*rounded))


def _tables(tagged: Tagged, seed: int) -> tuple[UnknownWordModel, Phrases, TagLm]:
    tag_lm = TagLm.train(tagged, hidden=True, order=_ORDER)
    return UnknownWordModel.train(tagged, seed), count_phrases(tagged, tag_lm), tag_lm
