"""The input side of a grammar: the words, and beside them every class, skip and edit that they allow.

OpenFst has no matcher for "any word" or "a word of this list". With the alternatives on the input,
the grammar holds one arc for a list whatever its size, and lists change without a recompile.
"""

import math
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from fstslu.lattice import Graph, WordLattice
from fstslu.lattice.beams import BEAMS


class Piece(NamedTuple):
    """A stretch of the input read as one symbol: a word, a class, or "" for nothing.

    `labels` are its arcs in the word lattice and `cost` is theirs. `doubt` is the cost of its `edits`.
    A class has a `value`, and a list's entry may have a `context`.
    A slip, or another form of a contraction, has the letters that it stands `instead_of`.
    """

    source: int
    target: int
    symbol: str
    labels: tuple[int, ...]
    cost: float = 0.0
    edits: int = 0
    doubt: float = 0.0
    value: Any = None
    context: dict[str, Any] | None = None
    instead_of: str | None = None

    @property
    def is_skip_phrase(self) -> bool:
        """Whether it is one of the grammar's own phrases that mean nothing."""
        return not self.symbol and self.value is not None


def joined(
    parts: Sequence[Piece], symbol: str, value: Any = None, context: dict[str, Any] | None = None
) -> Piece:
    """One piece for a path of them."""
    labels: tuple[int, ...] = ()
    cost = doubt = 0.0
    edits = 0
    for part in parts:
        labels += part.labels
        cost += part.cost
        edits += part.edits
        doubt += part.doubt
    return Piece(parts[0].source, parts[-1].target, symbol, labels, cost, edits, doubt, value, context)


class InputLattice(NamedTuple):
    """The pieces that leave each node, each a word or nothing, and each node's final cost. Node 0 starts."""

    leaving: list[list[Piece]]
    finals: list[float]

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "InputLattice":
        """A chain, whose labels count from 1."""
        leaving = [[Piece(at, at + 1, word, (at + 1,))] for at, word in enumerate(words)]
        return cls([*leaving, []], [math.inf] * len(words) + [0.0])

    @classmethod
    def of(cls, lattice: WordLattice) -> "InputLattice":
        """The pruned lattice without epsilons. Its paths cost `-log P(words)`."""
        if lattice.text is not None:
            return cls.of_words([word.word for word in lattice.words])
        graph = Graph.from_fst(lattice.graph.pruned(BEAMS.grammar, BEAMS.grammar_arcs).to_fst().rmepsilon())
        leaving: list[list[Piece]] = [[] for _ in graph.finals]
        for (source, target, label, _), cost in zip(graph.arcs.tolist(), graph.costs.tolist(), strict=True):
            leaving[source].append(Piece(source, target, lattice.words[label - 1].word, (label,), cost))
        return cls(leaving, (graph.finals - graph.backward(semiring="log")[0]).tolist())

    def copy(self) -> "InputLattice":
        """One to which pieces may be added."""
        return InputLattice([list(pieces) for pieces in self.leaving], list(self.finals))

    def add_path(self, pieces: Sequence[Piece]) -> None:
        """Lead from the first piece's source to the last one's target, through new nodes."""
        source = pieces[0].source
        for piece in pieces[:-1]:
            self.leaving[source].append(piece._replace(source=source, target=len(self.finals)))
            source = len(self.finals)
            self.leaving.append([])
            self.finals.append(math.inf)
        last = pieces[-1]
        self.leaving[source].append(last if last.source == source else last._replace(source=source))

    def allow_skipping(self, words: Container[str]) -> None:
        """Let each of these words also be read as nothing."""
        for pieces in self.leaving:
            for piece in pieces:
                if piece.symbol in words:
                    pieces.append(piece._replace(symbol=""))
