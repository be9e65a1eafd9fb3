"""From a recogniser's lattice to the strings that were likeliest said, given the domain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu.asr.confusions import MOST_HEARD, Confusions
from fstslu.asr.recalibration import ExpectedNgrams, Part, Recalibrator, expected_ngrams
from fstslu.asr.remainder import Sums, forward, stand_ins
from fstslu.asr.search import CORRECTIONS, RECOGNISER, TERMS, Steps, best_strings, composed
from fstslu.features.vocabulary import FIRST_WORD, Vocabulary
from fstslu.lattice import Graph, Word, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.words import WordString
from fstslu.lm.ngram import Ngrams
from fstslu.lm.word_lm import Language
from fstslu.negation.classes import Negations, Shares, class_finals, final_state, negations_in
from fstslu.text import separator

SCALES = np.array([0.6, 0.25, -0.6, 0.5, 0.0])
"""The default scale of each term of `search`."""
# A string is dropped if it is this unlikely against the best. A recalibrator may raise rarer ones.
_LEAST_RATIO, _LEAST_JUDGED_RATIO = 0.04, 0.005
# The share of the posterior that may go without a string, and the most that one stand-in takes.
_LEFT_OUT, _STAND_IN_SHARE = 0.15, 0.05
_STAND_IN_WORDS = 1_000
# Up to this share, the search's estimate of what it dropped will do.
_ESTIMATED = 0.03
# The language model states that the forward algorithm tells apart at a lattice state.
_HISTORIES = 24
_SHARPNESS = 2.0
_SEARCHED_ARCS = 5_000
_HEARD_SCALES = np.array([0.5, 0.0, 0.0, 0.0, 0.0])
_NO_CONFUSIONS = Confusions.learn((), 0)
_LEAST_MASS = 1e-300


class _String(NamedTuple):
    """`mass` counts the strings that it stands in for, and `own_mass` does not."""

    mass: float
    own_mass: float
    rows: list[list[int]]
    corrections: float


class Strings(NamedTuple):
    """What `best_strings` gives."""

    words: np.ndarray
    ends: np.ndarray
    terms: np.ndarray
    total: float

    @property
    def rows(self) -> list[list[list[int]]]:
        """Each string's words, as a label and an id."""
        words, ends = self.words.tolist(), self.ends.tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @property
    def shares(self) -> list[float]:
        """Each string's posterior."""
        return [math.exp(self.total - cost) for cost in self.terms[:, TERMS].tolist()]

    def first(self, count: int) -> "Strings":
        """The best few."""
        ends = self.ends[:count]
        return Strings(self.words[: ends[-1]], ends, self.terms[:count], self.total)

    def then(self, words: np.ndarray, ends: np.ndarray, terms: np.ndarray) -> "Strings":
        """These and some others."""
        pairs = (self.words, words), (self.ends, ends + len(self.words)), (self.terms, terms)
        words, ends, terms = map(np.concatenate, pairs)
        return Strings(words, ends, terms, self.total)

    def weighted(self, masses: list[float], own_masses: list[float]) -> list[_String]:
        """The strings with these masses."""
        return list(map(_String, masses, own_masses, self.rows, self.terms[:, CORRECTIONS].tolist()))


_NO_STRINGS = Strings(np.empty((0, 2), np.int64), np.empty(0, np.int64), np.empty((0, TERMS + 1)), math.inf)


@dataclass(frozen=True)
class Rescorer:
    """Every trained model has a language model. The rest is learned from any recogniser output."""

    vocabulary: Vocabulary
    ngrams: Ngrams
    confusions: Confusions = _NO_CONFUSIONS
    scales: np.ndarray = field(default_factory=SCALES.copy)
    recalibrator: Recalibrator | None = None
    misheard: Sequence[str] = ()
    """Words that the recogniser often writes and the vocabulary lacks. Their ids follow the vocabulary's."""
    language: str = "en"

    @cached_property
    def words(self) -> list[str]:
        """The words that have an id, from `FIRST_WORD`."""
        return [*self.vocabulary.words, *self.misheard]

    @property
    def word_count(self) -> int:
        """One more than the highest of those ids."""
        return self.vocabulary.word_count + len(self.misheard)

    @cached_property
    def corrections(self) -> Confusions:
        """The confusions that neither add nor remove a negation."""

        def negated(ids: list[int]) -> int:
            return self._negations.class_of([self.words[it - FIRST_WORD] for it in ids if it >= FIRST_WORD])

        rules, costs = self.confusions
        keep = np.array([negated(it[:MOST_HEARD]) == negated(it[MOST_HEARD:]) for it in rules.tolist()], bool)
        return Confusions(rules[keep], costs[keep])

    @cached_property
    def _negations(self) -> Negations:
        return negations_in(self.language)

    @cached_property
    def _model(self) -> tuple[object, ...]:
        return tuple(Language.of(self.ngrams, self.vocabulary.word_count)), self.corrections.costs

    @cached_property
    def _sharpened(self) -> np.ndarray:
        """Scales are fitted to a few strings. Over all of them, low ones give too much to corrections.

        They are raised until the recogniser's is 1 at most, and the recalibrator then calibrates the result.
        """
        if not self.recalibrator:
            return self.scales
        return self.scales * _SHARPNESS / max(_SHARPNESS * self.scales[RECOGNISER], 1.0)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    def ids(self, words: WordLattice) -> np.ndarray:
        """Each label's word. One without an id gets a number from `word_count` up."""
        (distinct, numbers), known = words.vocabulary, self._ids.get
        return np.array([0, *map(known, distinct, count(self.word_count))]).take(numbers)

    def rescore(self, words: WordLattice) -> tuple[WordLattice, list[Part]]:
        """A few strings with the whole lattice's posteriors, and what a recalibrator needs."""
        graph, ids, held = words.graph.at_most(BEAMS.rescored_arcs), self.ids(words), 1.0
        if graph is not words.graph:
            held = math.exp(words.graph.backward(semiring="log")[0] - graph.backward(semiring="log")[0])
        negations = self._negations.within(words)
        graph, shares = negations.split(words, graph) if negations else (graph, {0: 1.0})
        steps = _steps(self.corrections, graph, ids)
        if len(shares) > 1:
            self._pin(steps, shares)
        said = self._said(steps, self._sharpened, BEAMS.rescoring_width)
        if not len(said.words):
            return words, []
        lattice = self._side_by_side(words, self._representative(steps, said), held * sum(shares.values()))
        if not self.recalibrator:
            return lattice, []
        if not negations or len(shares) == 1:
            return lattice, [Part(1.0, lattice, self._expected(graph, ids))]
        return lattice, list(self._parts(lattice, negations, graph, ids, shares))

    def search(
        self, words: WordLattice, width: int = BEAMS.rescoring_width
    ) -> tuple[Strings, Strings | None]:
        """The likeliest strings, and for a recalibrator those that the recogniser itself prefers."""
        graph, ids = words.graph.at_most(_SEARCHED_ARCS), self.ids(words)
        said = self._said(_steps(self.corrections, graph, ids), self.scales, width)
        return said, self._heard(graph, ids, width) if self.recalibrator else None

    def lattice(self, words: WordLattice, strings: Strings) -> WordLattice:
        """The strings side by side."""
        return self._side_by_side(words, strings.weighted(strings.shares, strings.shares), 1.0)

    def _said(self, steps: Steps, scales: np.ndarray, width: int) -> Strings:
        return Strings(*best_strings(self._model, scales, steps[:], width))

    def _heard(self, graph: Graph, ids: np.ndarray, width: int) -> Strings:
        return self._said(_steps(_NO_CONFUSIONS, graph, ids), _HEARD_SCALES, width)

    def _expected(self, graph: Graph, ids: np.ndarray) -> ExpectedNgrams:
        return ExpectedNgrams(
            *expected_ngrams(*self._heard(graph, ids, BEAMS.rescoring_width)[:3], self.word_count)
        )

    def _parts(
        self, lattice: WordLattice, negations: Negations, graph: Graph, ids: np.ndarray, shares: Shares
    ) -> Iterator[Part]:
        """The strings of `lattice` by their class of negations. `graph` is the recogniser's, split."""
        classes: dict[int, list[WordString]] = {}
        for string in lattice.strings():
            number = negations.class_of(lattice.words[it - 1].word for it in string.labels)
            classes.setdefault(number, []).append(string)
        total = sum(math.exp(-it.cost) for it in lattice.strings())
        for number, strings in classes.items():
            finals = class_finals(len(graph.finals), [number] if number in shares else shares)
            expected = self._expected(Graph(graph.arcs, graph.costs, finals), ids)
            yield Part(sum(math.exp(-it.cost) for it in strings) / total, lattice.only(strings), expected)

    def _summed(self, steps: Steps, listed: Strings, histories: int) -> Sums:
        return Sums(*forward(self._model, self._sharpened, steps[:], listed.words, listed.ends, histories))

    def _pin(self, steps: Steps, shares: Shares) -> None:
        """Set a split graph's final costs, so that each class of negations has the recogniser's share."""
        totals, scale = self._summed(steps, _NO_STRINGS, _HISTORIES).finals, self._sharpened[RECOGNISER]
        for number, share in shares.items():
            state = final_state(number)
            steps.costs[steps.firsts[state - 1]] = -(math.log(share) + totals[state]) / max(scale, 1e-3)

    def _representative(self, steps: Steps, said: Strings) -> list[_String]:
        """The best strings, and stand-ins for the others if those hold much."""
        shares, left, count = said.shares, 1.0, 0
        least = shares[0] * (_LEAST_JUDGED_RATIO if self.recalibrator else _LEAST_RATIO)
        for share in shares:
            if left <= _LEFT_OUT and (count >= BEAMS.rescored_strings or share < least):
                break
            left, count = left - share, count + 1
        kept = said.first(count if left <= _LEFT_OUT else BEAMS.rescored_strings)
        if left <= _LEFT_OUT and sum(shares) > 1 - _ESTIMATED:
            return kept.weighted(shares, shares)
        return self._with_stand_ins(steps, kept)

    def _with_stand_ins(self, steps: Steps, kept: Strings) -> list[_String]:
        sums = self._summed(steps, kept, _HISTORIES)
        *shares, left = np.exp(sums.total - sums.strings).tolist()
        if left <= _LEFT_OUT:
            return sorted(kept.weighted(shares, shares), reverse=True)
        most = min(BEAMS.strings - len(shares), _STAND_IN_WORDS // (int(kept.ends[0]) + 1) + 2)
        count = min(math.ceil(left / _STAND_IN_SHARE), most)
        # The best string must stay the first, so where a stand-in would outweigh it, it is one too.
        is_light = shares[0] < left / count
        shares[0] += is_light * left / count
        both = kept.then(*stand_ins(sums.trellis, count - is_light, kept.words[: kept.ends[0] * is_light]))
        own_shares = np.exp(sums.total - self._summed(steps, both, 1).strings).tolist()
        distinct: dict[tuple[int, ...], _String] = {}
        for string in both.weighted(shares + [left / count] * count, own_shares):
            same = distinct.get(key := tuple([word for _, word in string.rows]))
            distinct[key] = same._replace(mass=same.mass + string.mass) if same else string
        return sorted(distinct.values(), reverse=True)

    def _side_by_side(self, words: WordLattice, strings: list[_String], held: float) -> WordLattice:
        """`held` is the share of `words` that the strings' masses divide."""
        heard, paths, own_costs = words.words, [], []
        for mass, own_mass, rows, corrections in strings:
            path = self._corrected(words, rows) if corrections else [heard[it - 1] for it, _ in rows]
            paths.append((path, -math.log(held * mass or _LEAST_MASS)))
            own_costs.append(-math.log(held * own_mass or _LEAST_MASS))
        return WordLattice.from_strings(paths, words.id, own_costs)

    def _corrected(self, words: WordLattice, rows: list[list[int]]) -> list[Word]:
        return written_out(words, [label or self.words[number - FIRST_WORD] for label, number in rows])

    def state(self) -> State:
        """What a model file holds."""
        return {
            "ngrams": self.ngrams.state(),
            "confusions": self.confusions.state(),
            "scales": self.scales.tolist(),
            "misheard": list(self.misheard),
            "judge": self.recalibrator and self.recalibrator.state(),
        }

    @classmethod
    def from_state(cls, state: State, vocabulary: Vocabulary, group_count: int, language: str) -> "Rescorer":
        """The rescorer that gave `state`."""
        size, scales = vocabulary.word_count, np.array(state["scales"], float)
        array(scales.astype(np.float32), np.float32, (TERMS,))
        ngrams, recalibrator = Ngrams.from_state(state["ngrams"], size + 1), state["judge"]
        Language.of(ngrams, size)
        misheard = [str(word) for word in state["misheard"]]
        confusions = Confusions.from_state(state["confusions"], size + len(misheard))
        recalibrator = recalibrator and Recalibrator.from_state(recalibrator, group_count)
        return cls(vocabulary, ngrams, confusions, scales, recalibrator, misheard, language)


def _steps(confusions: Confusions, graph: Graph, ids: np.ndarray) -> Steps:
    return Steps(*composed(confusions.rules, graph.arcs, graph.costs, graph.finals, ids))


def written_out(words: WordLattice, path: Sequence[int | str]) -> list[Word]:
    """The words of a path, as one new piece. A step is a label of `words`, or a word that was not heard.

    Values are read from the text, so what was written together, such as `$80.50`, must stay together.
    """
    text, placed, heard = "", list[tuple[Word, int]](), words.words
    for at, step in enumerate(path):
        word = (
            heard[step - 1]
            if isinstance(step, int)
            else Word(step, step, 0, len(step), True, *_gap(heard, path, at))
        )
        if at and isinstance(step, int) and not word.opens_piece and path[at - 1] == step - 1:
            text += word.piece[placed[-1][0].end : word.start]
        else:
            text += separator(placed[-1][0].word, word.word) if at else ""
            text += word.piece[: word.start] if word.opens_piece else ""
        placed.append((word, len(text)))
        text += word.surface
        if isinstance(step, int) and (step == len(heard) or heard[step].opens_piece):
            text += word.piece[word.end :]
    return [
        Word(it.word, text, start, start + it.end - it.start, not at, it.start_time, it.end_time)
        for at, (it, start) in enumerate(placed)
    ]


def _gap(heard: Sequence[Word], path: Sequence[int | str], at: int) -> list[float]:
    """The times between the heard words around a step, or from the lattice's edge. Empty if not known."""
    if not heard or heard[0].start_time is None:
        return []
    before = [heard[it - 1].end_time for it in path[:at] if isinstance(it, int)]
    after = [heard[it - 1].start_time for it in path[at:] if isinstance(it, int)]
    start = before[-1] if before else min(it.start_time or 0.0 for it in heard)
    end = after[0] if after else max(it.end_time or 0.0 for it in heard)
    # The words of one piece share its times, so those around a step inside it overlap.
    return [] if start is None or end is None else sorted([start, end])
