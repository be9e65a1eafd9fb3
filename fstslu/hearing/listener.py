"""From a recogniser's lattice to the strings that were likeliest said, given the domain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from fstslu.features.vocabulary import FIRST_WORD, Vocabulary
from fstslu.hearing.confusions import Confusions
from fstslu.hearing.judge import Expected, Judge, expected_ngrams
from fstslu.hearing.language import Language
from fstslu.hearing.respelling import written_out
from fstslu.hearing.search import CORRECTIONS, TERMS, best_strings
from fstslu.lattice import Word, WordLattice
from fstslu.storage import State, array
from fstslu.systems.ngram import Ngrams

SCALES = np.array([0.6, 0.25, -0.6, 0.5, 0.0])
"""The default scale of each term of `search`."""
WIDTH = 12
_BEAM, _MOST_STRINGS = 4.5, 6
_SEARCHED_ARCS = 5_000
_HEARD_SCALES = np.array([0.5, 0.0, 0.0, 0.0, 0.0])
_NO_CONFUSIONS = Confusions.learn((), 0)


class Strings(NamedTuple):
    """What `best_strings` gives."""

    words: np.ndarray
    ends: np.ndarray
    terms: np.ndarray

    @property
    def rows(self) -> list[list[list[int]]]:
        """Each string's words, as a label and an id."""
        words, ends = self.words.tolist(), self.ends.tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True)
class Listener:
    """Every trained model has a language model. The rest is learned from any recogniser output."""

    vocabulary: Vocabulary
    ngrams: Ngrams
    confusions: Confusions = _NO_CONFUSIONS
    scales: np.ndarray = field(default_factory=SCALES.copy)
    judge: Judge | None = None
    misheard: Sequence[str] = ()
    """Words that the recogniser often writes and the vocabulary lacks. Their ids follow the vocabulary's."""

    @cached_property
    def words(self) -> list[str]:
        """The words that have an id, from `FIRST_WORD`."""
        return [*self.vocabulary.words, *self.misheard]

    @property
    def word_count(self) -> int:
        """One more than the highest of those ids."""
        return self.vocabulary.word_count + len(self.misheard)

    @cached_property
    def _language(self) -> tuple[object, ...]:
        return tuple(Language.of(self.ngrams, self.vocabulary.word_count))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    def ids(self, words: WordLattice) -> np.ndarray:
        """Each label's word. One without an id gets a number from `word_count` up."""
        (distinct, numbers), known = words.vocabulary, self._ids.get
        return np.array([0, *map(known, distinct, count(self.word_count))]).take(numbers)

    def listen(self, words: WordLattice) -> tuple[WordLattice, Expected | None]:
        """The lattice of the likeliest strings, and what the judge needs, if there is one."""
        said, own = self.search(words)
        if not len(said.words):
            return words, None
        return self.lattice(words, said), own and Expected(*expected_ngrams(*own, self.word_count))

    def search(self, words: WordLattice, width: int = WIDTH) -> tuple[Strings, Strings | None]:
        """The likeliest strings, and, if there is a judge, those that the recogniser itself prefers."""
        graph = words.graph
        if len(graph.costs) > _SEARCHED_ARCS:
            graph = graph.pruned(np.inf, _SEARCHED_ARCS)
        lattice = graph.links, graph.costs, graph.finals, self.ids(words), width
        said = Strings(*best_strings((self._language, tuple(self.confusions)), self.scales, *lattice))
        if not self.judge:
            return said, None
        return said, Strings(*best_strings((self._language, tuple(_NO_CONFUSIONS)), _HEARD_SCALES, *lattice))

    def lattice(self, words: WordLattice, strings: Strings, is_pruned: bool = True) -> WordLattice:
        """The strings side by side. Once pruned, their probabilities no longer sum to 1."""
        paths, terms = list[tuple[list[Word], float]](), strings.terms.tolist()
        least = terms[0][TERMS]
        total = math.log(sum([math.exp(least - own[TERMS]) for own in terms])) - least
        for rows, own in zip(strings.rows, terms, strict=True):
            if is_pruned and (own[TERMS] > least + _BEAM or len(paths) == _MOST_STRINGS):
                break
            path = (
                self._corrected(words, rows) if own[CORRECTIONS] else [words.words[it - 1] for it, _ in rows]
            )
            paths.append((path, own[TERMS] + total))
        return WordLattice.from_strings(paths, words.id)

    def _corrected(self, words: WordLattice, rows: list[list[int]]) -> list[Word]:
        return written_out(words, [label or self.words[number - FIRST_WORD] for label, number in rows])

    def state(self) -> State:
        """What a model file holds."""
        return {
            "ngrams": self.ngrams.state(),
            "confusions": self.confusions.state(),
            "scales": self.scales.tolist(),
            "misheard": list(self.misheard),
            "judge": self.judge and self.judge.state(),
        }

    @classmethod
    def from_state(cls, state: State, vocabulary: Vocabulary, group_count: int) -> "Listener":
        """The listener that gave `state`."""
        size, scales = vocabulary.word_count, np.array(state["scales"], float)
        array(scales.astype(np.float32), np.float32, (TERMS,))
        ngrams, judge = Ngrams.from_state(state["ngrams"], size + 1), state["judge"]
        Language.of(ngrams, size)
        misheard = [str(word) for word in state["misheard"]]
        confusions = Confusions.from_state(state["confusions"], size + len(misheard))
        return cls(
            vocabulary, ngrams, confusions, scales, judge and Judge.from_state(judge, group_count), misheard
        )
