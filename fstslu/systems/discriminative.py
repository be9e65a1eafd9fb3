"""The adapter that lets a system which must see whole sentences read a word lattice."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from fstslu._jit import called, kernel, subroutine, wide
from fstslu.features.sentences import feature_room
from fstslu.features.tagset import OUT_OF_SCOPE_LABEL
from fstslu.features.templates import Index, find_pairs, unpack
from fstslu.features.vocabulary import CONTENT, END, JOINER, KIND, NEGATION, NUMERAL, START
from fstslu.intent import Classifier, classify
from fstslu.intent.rejection import TERMS, Rejector, rejection_odds
from fstslu.lattice import ConceptLattice, Graph, WordLattice
from fstslu.lattice.words import WordString
from fstslu.systems.base import ParseContext
from fstslu.systems.frontend import Frontend

# The shortcut tags under all intents but the least likely, which together have at most this posterior.
_UNSWEPT = 0.025
_TERM_COUNT = len(TERMS)
_LONGEST_PHRASE = 1 << 24


class Discriminative(ABC):
    """A system with one normaliser for each word string. It gets the best distinct strings as a batch.

    It may offer `best_readings(texts, setting)`, the shortcut for texts: what the shortest path would say.
    Each text has a row (intent, concept count, flag), and then a row (concept, start, end) for each concept.
    The intent is -1 for a text without words. The flag says that a decision other than rejection
    may apply. A second array holds the rows' confidences, in 32 bits,
    since the last of 64 depend on the order in which a process has loaded its kernels.
    """

    frontend: Frontend

    def lattice(self, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """A path costs `-log P(words) - log P(intent, concepts | words)`."""
        strings = words.strings()
        records = self.frontend.encode_strings(words, strings, setting)
        costs, count, arcs = np.array([string.cost for string in strings]), 512, np.empty((0, 5))
        while count > len(arcs):
            arcs = np.empty((count, 5))
            count, end = self.write_arcs(records, costs, beam, arcs)
        phrases = _number_phrases(arcs[:count], strings, len(words.words))
        *parts, mass = finish(arcs[:count], end)
        return ConceptLattice(words, Graph(*parts), self.frontend.labels.marks, phrases, max(0.0, 1 - mass))

    @abstractmethod
    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        """Write the strings' readings with `add_arc`, labelled as `frontend.labels` says. `costs` rise.

        Returns the number of arcs, which may be more than there was room for, and the final state.
        """


def _number_phrases(arcs: np.ndarray, strings: list[WordString], word_count: int) -> list[tuple[int, ...]]:
    """Give the arcs that `phrase_label` marked their input labels, and return the phrases."""
    places = (arcs[:, 2] < 0).nonzero()[0]
    if not len(places):
        return []
    heard = [label for string in strings for label in string.labels]
    phrases: dict[tuple[int, ...], int] = {}
    for place, code in zip(places.tolist(), arcs[places, 2].tolist(), strict=True):
        first, length = divmod(int(-code), _LONGEST_PHRASE)
        arcs[place, 2] = phrases.setdefault(
            tuple(heard[first : first + length]), word_count + len(phrases) + 1
        )
    return list(phrases)


@subroutine
def phrase_label(first: int, length: int) -> int:
    """Stands for the input label of several words. `first` counts through all the strings."""
    return -(first * _LONGEST_PHRASE + length)


class Shared(NamedTuple):
    """`Frontend.arrays` inside a kernel, and work space for `in_scope_score`."""

    index: Index  # type: ignore[assignment]
    classifier: Classifier
    rejector: Rejector
    state_starts: np.ndarray
    state_tags: np.ndarray
    state_of: np.ndarray
    tagged: np.ndarray
    terms: np.ndarray


@kernel
def prepare(
    arrays: Any, records: bytes
) -> tuple[Shared, np.ndarray, np.ndarray, int, np.ndarray, np.ndarray]:
    """The frontend, the unpacked sentences, the most rows of one, and room for features and posteriors."""
    tokens, starts = unpack(records)
    longest = 0
    for number in range(len(starts) - 1):
        longest = max(longest, starts[number + 1] - starts[number])
    models = Index(*arrays[0]), Classifier(*arrays[1]), Rejector(*arrays[2])
    frontend = Shared(*models, arrays[3], arrays[4], arrays[5], np.empty((longest, 2)), np.empty(_TERM_COUNT))
    features = np.empty(feature_room(longest), np.int32)
    return frontend, tokens, starts, longest, features, np.empty(len(frontend.classifier.bias) + 1)


@subroutine
def classified(frontend: Shared, sentence: np.ndarray, features: np.ndarray, posteriors: np.ndarray) -> bool:
    """Find a sentence's pairs and its intents' posteriors, and say whether it has any word."""
    find_pairs(frontend.index, sentence)
    classify(frontend.classifier, frontend.index, sentence, features, posteriors)
    return len(sentence) > 1


@subroutine
def likeliest(posteriors: np.ndarray) -> int:
    """The first of the groups with the highest posterior."""
    best = 0
    for intent_id in range(len(posteriors)):
        if posteriors[intent_id] > posteriors[best]:
            best = intent_id
    return best


@subroutine
def swept_from(posteriors: np.ndarray) -> float:
    """The least posterior of an intent under which the shortcut tags."""
    least, left = 2 * _UNSWEPT, 1.0
    while left > _UNSWEPT:
        least, left = least / 2, 0.0
        for posterior in posteriors:
            left += posterior * (posterior < least)
    return least


@called
def finish_rows(
    rows: np.ndarray,
    confidences: np.ndarray,
    sentence: np.ndarray,
    posteriors: np.ndarray,
    frontend: Shared,
    features: np.ndarray,
) -> int:
    """Finish one text's rows, whose concepts hold an opening tag, two tokens, and the swept intents' mass.

    A concept's posterior sums over the intents that allow it. Each that was not swept is taken to tag as the
    swept ones do on average. Returns the number of rows left: one, if the text is rejected.
    """
    intent, tagged, least = rows[0, 0], frontend.tagged, swept_from(posteriors)
    for at in range(len(sentence)):
        tagged[at, 0] = tagged[at, 1] = 0.0
    for row in range(1, len(rows)):
        allowing = swept = 0.0
        for intent_id in range(len(posteriors)):
            if frontend.state_of[rows[row, 0], intent_id] >= 0:
                allowing += posteriors[intent_id]
                swept += posteriors[intent_id] * (posteriors[intent_id] >= least or intent_id == intent)
        confidences[row] = min(confidences[row] * allowing / swept, 1.0)
        first, last = rows[row, 1], rows[row, 2]
        for at in range(first, last + 1):
            tagged[at, 0] = tagged[first, 1] = min(confidences[row] / posteriors[intent], 1.0)
        rows[0, 2] |= _may_split_number(sentence, first, -1) or _may_split_number(sentence, last, 1)
        rows[row, 0] //= 2
        is_next = (
            row > 1 and rows[row - 1, 0] == rows[row, 0] and sentence[first - 1, END] == rows[row - 1, 2]
        )
        rows[0, 2] |= is_next
        rows[row, 1], rows[row, 2] = sentence[first, START], sentence[last, END]
    has_content = False
    for at in range(len(sentence)):
        # Inside a value, a negation counts only at the start of the sentence.
        rows[0, 2] |= sentence[at, KIND] == NEGATION and not (tagged[at, 0] > 0 and has_content)
        has_content |= sentence[at, KIND] == CONTENT
    model, null = (frontend.index, frontend.classifier, frontend.rejector), len(posteriors) - 2
    odds = rejection_odds(model, sentence, features, wide(intent), tagged, frontend.terms)
    gain, count = max(odds * posteriors[intent] - posteriors[null], 0.0), len(rows)
    if odds > 1:
        rows[0, 0], confidences[0], count = null, posteriors[null] + gain, 1
    for row in range(len(rows)):
        confidences[row] /= 1 + gain
        if row >= count:
            # The next text takes these rows, and expects them blank.
            rows[row, 0] = rows[row, 1] = rows[row, 2] = confidences[row] = 0
    rows[0, 1] = count - 1
    return count


@subroutine
def _may_split_number(sentence: np.ndarray, edge: int, step: int) -> bool:
    """Whether a concept's outermost word is a numeral, beside another or a word that joins them."""
    return sentence[edge, KIND] == NUMERAL and sentence[edge + step, KIND] >= JOINER


@subroutine
def add_empty(arcs: np.ndarray, count: int, intent_labels: np.ndarray, cost: float) -> int:
    """The one path of a sentence without words."""
    return add_arc(arcs, count, 0, -1, 0, OUT_OF_SCOPE_LABEL if len(intent_labels) > 1 else 0, cost)


@subroutine
def add_arc(arcs: np.ndarray, count: int, source: int, target: int, word: int, mark: int, cost: float) -> int:
    """Count an arc, and write it if there is room. It leads to a higher state, or to -1, the final one."""
    if count < len(arcs):
        arcs[count, 0], arcs[count, 1], arcs[count, 2], arcs[count, 3] = source, target, word, mark
        arcs[count, 4] = max(cost, 0.0)
    return count + 1


@kernel
def finish(arcs: np.ndarray, end: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The links, costs and final costs of written arcs, and the probability of all their paths."""
    places = np.zeros(end + 2, np.int32)
    for arc in range(len(arcs)):
        places[int(arcs[arc, 0]) + 1] += 1
    for state in range(end):
        places[state + 1] += places[state]
    links, costs = np.empty((len(arcs), 4), np.int32), np.empty(len(arcs))
    for arc in range(len(arcs)):
        at = places[int(arcs[arc, 0])]
        places[int(arcs[arc, 0])] += 1
        for column in range(4):
            links[at, column] = arcs[arc, column] if arcs[arc, column] >= 0 else end
        costs[at] = arcs[arc, 4]
    finals, masses = np.full(end + 1, math.inf), np.zeros(end + 1)
    finals[end], masses[0] = 0.0, 1.0
    for arc in range(len(arcs)):
        masses[links[arc, 1]] += masses[links[arc, 0]] * math.exp(-costs[arc])
    return links, costs, finals, masses[end]
