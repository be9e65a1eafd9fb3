"""A word lattice as recognisers write it, with one whole word on each link: `didn't`, not `didn` and `t`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from fstslu.lattice import openfst
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET, Graph
from fstslu.lattice.words import Word, WordLattice, cached_words_in, chained, check_size

if TYPE_CHECKING:
    import pynini

NO_WORD = "<eps>"


@dataclass(frozen=True, eq=False)
class Links:
    """An acceptor whose label `n` names `words[n]`, where `words[0]` is empty.

    `times` has each arc's start and end in seconds, or NaN.
    """

    graph: Graph
    words: Sequence[str]
    times: np.ndarray

    @classmethod
    def of(cls, lattice: WordLattice) -> "Links":
        """The lattice with the tokens of each word joined again."""
        numbers, graph = {"": 0}, lattice.graph
        whole = [_whole_word(word.piece, word.start) for word in lattice.words]
        by_label = [0, *(-1 if word is None else numbers.setdefault(word, len(numbers)) for word in whole)]
        labels = np.array(by_label).take(graph.arcs[:, INPUT])
        times = np.array([(None, None), *((it.start_time, it.end_time) for it in lattice.words)], float)
        # A word's inner states have one way out, so each gives way to the state where the word ends.
        is_kept, states = np.ones(len(graph.finals), bool), np.arange(len(graph.finals))
        for source, target in graph.arcs[labels < 0, :INPUT][::-1].tolist():
            is_kept[source], states[source] = False, states[target]
        opening = labels >= 0
        arcs = graph.relabelled(labels, labels).arcs[opening]
        arcs[:, :INPUT] = (is_kept.cumsum() - 1)[states[arcs[:, :INPUT]]]
        joined = Graph(arcs, graph.costs[opening], graph.finals[is_kept])
        return cls(joined, list(numbers), times[graph.arcs[opening, INPUT]])

    @property
    def labels(self) -> np.ndarray:
        """Each arc's word, by its number."""
        return self.graph.arcs[:, INPUT]

    def tokenised(self, identifier: str | int | None = None) -> WordLattice:
        """The lattice that systems read. Each distinct word is tokenised once."""
        tokens = [cached_words_in(word) for word in self.words]
        counts = np.array([len(word) for word in tokens])
        lengths, arcs = counts.take(self.labels), self.graph.arcs
        check_size(int(lengths.sum()))
        graph = chained(arcs[:, SOURCE], arcs[:, TARGET], lengths, self.graph.costs, self.graph.finals)
        table = list(chain.from_iterable(tokens))
        firsts = (counts.cumsum() - counts).take(self.labels) - (lengths.cumsum() - lengths)
        rows = firsts.repeat(lengths) + np.arange(lengths.sum())
        lattice = WordLattice(graph, _Tokens(table, rows, self.times.repeat(lengths, 0)), id=identifier)
        # The table gives the vocabulary without a Word for each label.
        numbers: dict[str, int] = {}
        by_row = np.array([numbers.setdefault(token.word, len(numbers) + 1) for token in table], np.int32)
        vars(lattice)["vocabulary"] = list(numbers), np.insert(by_row.take(rows), 0, 0)
        return lattice

    def best_path(self) -> list[int]:
        """The arcs with words on the best path."""
        return [arc for arc in next(self.graph.paths(), (0.0, []))[1] if self.labels[arc]]

    def spell(self, arcs: Sequence[int]) -> str:
        """The words on these arcs."""
        return " ".join(self.words[label] for label in self.labels[list(arcs)].tolist() if label)

    def hypotheses(self, count: int) -> Iterator[tuple[str, float]]:
        """The best distinct texts, each with the cost of its best path."""
        import pynini

        best = Graph.from_fst(
            pynini.shortestpath(self.graph.to_fst().rmepsilon(), nshortest=count, unique=True)
        )
        for cost, arcs in best.paths():
            yield " ".join(self.words[label] for label in best.arcs[arcs, OUTPUT].tolist() if label), cost

    def time_of(self, arc: int) -> tuple[float, float] | None:
        """When an arc's word starts and ends, if that is known."""
        start, end = self.times[arc].tolist()
        return None if math.isnan(start + end) else (start, end)

    @property
    def fst(self) -> "pynini.Fst":
        """The lattice in OpenFst, with symbol tables."""
        symbols = openfst.symbol_table("words", self.words[1:])
        return self.graph.to_fst().set_input_symbols(symbols).set_output_symbols(symbols)


class _Tokens(Sequence[Word]):
    """Rows of a table of distinct tokens, each with its times. Each is made when first looked at."""

    def __init__(self, table: list[Word], rows: np.ndarray, times: np.ndarray) -> None:
        self._table, self._rows, self._times = table, rows, times
        self._made: list[Word | None] = [None] * len(rows)

    def __len__(self) -> int:
        return len(self._made)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[it] for it in range(len(self))[at]]
        if (word := self._made[at]) is None:
            word, (start, end) = self._table[self._rows[at]], self._times[at].tolist()
            if not math.isnan(start + end):
                word = Word._make((*word[:-2], start, end))
            self._made[at] = word
        return word


@lru_cache(maxsize=1 << 12)
def _whole_word(piece: str, start: int) -> str | None:
    """The word between spaces whose first token starts at `start`. None for a later token."""
    before = piece[:start].rsplit(maxsplit=1)[-1] if piece[start - 1 : start].strip() else ""
    word = before + piece[start:].split(maxsplit=1)[0]
    if any(token.start < len(before) for token in cached_words_in(word)):
        return None
    return "" if word == NO_WORD else word
