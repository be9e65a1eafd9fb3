"""Word lattices: what every system reads. A text is the lattice with one path."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice import openfst
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET, Arc, Graph
from fstslu.text import tokenise

if TYPE_CHECKING:
    import pynini

MAX_CHARACTERS = 10_000
MAX_WORDS = MAX_CHARACTERS
"""On one path of a lattice that is parsed. No text has more."""
_LONGEST_CACHED = 1_000
_DEEPEST_SEARCHED, _MOST_SEARCHED_ARCS = 300, 200_000
_BEFORE = np.array([1, 0, 0, 0], np.int32)
_NO_WORDS = frozenset({"<s>", "</s>", "<sil>"})
MAX_ARCS = 2_000_000


def check_text(text: str) -> None:
    """Refuse what is not a text, or is far longer than any utterance."""
    if not isinstance(text, str):
        raise FstsluError(f"expected a text or a word lattice, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise FstsluError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")


class Word(NamedTuple):
    """A token on an arc: `piece[start:end]`, where the piece is a text, a hypothesis or a recognised word.

    The times, in seconds, are those of the whole piece, where the recogniser gave them.
    """

    word: str
    piece: str
    start: int
    end: int
    opens_piece: bool
    start_time: float | None = None
    end_time: float | None = None

    @property
    def surface(self) -> str:
        """The token as it was written."""
        return self.piece[self.start : self.end]


def words_in(piece: str) -> list[Word]:
    """The tokens of one piece of text."""
    check_text(piece)
    return [Word(word, piece, start, end, not at) for at, (word, start, end) in enumerate(tokenise(piece))]


cached_words_in = lru_cache(maxsize=1 << 14)(words_in)
"""For a recogniser's words, which recur. The list is shared, so it must not be changed."""


def _heard_in(text: str) -> list[Word]:
    """The tokens of a hypothesis. Where `spell` would put it together again, each word is a cached piece."""
    if len(text) > _LONGEST_CACHED:
        return words_in(text)
    words: list[Word] = []
    for found in map(cached_words_in, text.split(" ")):
        if not found:
            return words_in(text) if text else []
        words += found
    return words


@lru_cache(maxsize=64)
def _chain(length: int) -> Graph:
    arcs = np.arange(length, dtype=np.int32)[:, None] + np.array([0, 1, 1, 1], np.int32)
    return Graph(arcs, np.zeros(length), np.append(np.full(length, math.inf), 0.0))


class WordString(NamedTuple):
    """A distinct word sequence of a lattice: the labels of its best path, and the cost of all its paths."""

    labels: list[int]
    cost: float


@dataclass(frozen=True, eq=False)
class WordLattice:
    """An acceptor whose label `n` names `words[n - 1]`.

    `text` is set where the lattice is a typed text, and `id` where a file names the utterance.
    `row` is the JSON line that it was read from, if any.
    Where a few strings stand in for a larger lattice, `own_costs` has what each of `strings` costs in that
    lattice, and `lost_mass` is the share of its other strings.
    """

    graph: Graph
    words: Sequence[Word]
    text: str | None = None
    id: str | int | None = None
    row: dict[str, Any] | None = None
    own_costs: Sequence[float] = ()
    lost_mass: float = 0.0

    @classmethod
    def of(cls, given: "str | WordLattice | pynini.Fst") -> "WordLattice":
        """The lattice itself, or that of a text or an FST."""
        if isinstance(given, WordLattice):
            return given
        return cls.from_fst(given) if hasattr(given, "input_symbols") else cls.from_text(given)

    @classmethod
    def from_fst(cls, fst: "pynini.Fst") -> "WordLattice":
        """The lattice of an acyclic acceptor with an input symbol table. Its weights are costs."""
        import pynini

        if (table := fst.input_symbols()) is None:
            raise FstsluError("the FST needs an input symbol table, which gives its words")
        fst = fst.copy()
        graph = Graph.from_fst(fst if fst.arc_type() == "standard" else pynini.arcmap(fst, map_type="to_std"))
        check_size(len(graph.costs))
        if (graph.arcs[:, INPUT] != graph.arcs[:, OUTPUT]).any():
            raise FstsluError("the FST is a transducer; project it onto its words first")
        if not (graph.costs > -math.inf).all() or not (graph.finals > -math.inf).all():
            raise FstsluError("the FST has a weight that is no cost")
        texts = {label: table.find(label) if label else "" for label in set(graph.arcs[:, INPUT].tolist())}
        if missing := [label for label, text in texts.items() if label and not text]:
            raise FstsluError(f"the FST's symbol table lacks the label {missing[0]}")
        end, arcs = len(graph.finals), zip(graph.arcs.tolist(), graph.costs.tolist(), strict=True)
        pieces = [
            (at, to, "" if texts[word] in _NO_WORDS else texts[word], cost)
            for (at, to, word, _), cost in arcs
        ]
        pieces += [(state, end, "", cost) for state, cost in enumerate(graph.finals.tolist())]
        return cls.from_pieces([piece for piece in pieces if piece[3] < math.inf], end)

    @classmethod
    def of_utterance(cls, given: "str | WordLattice | pynini.Fst") -> "WordLattice":
        """Like `of`, but refuses a lattice with a path far longer than any utterance."""
        lattice = cls.of(given)
        if len(lattice.words) > MAX_WORDS:
            longest = lattice.graph.depth(lattice.graph.arcs[:, INPUT] > 0)
            if longest > MAX_WORDS:
                raise FstsluError(f"the lattice has a path of {longest:,} words; the limit is {MAX_WORDS:,}")
        return lattice

    @classmethod
    def from_text(cls, text: str) -> "WordLattice":
        """The lattice with one path."""
        words = words_in(text)
        return cls(_chain(len(words)), words, text)

    @classmethod
    def from_pieces(cls, pieces: Iterable[tuple[int, int, str, float]], end: int) -> "WordLattice":
        """A lattice from (source, target, text, cost) arcs, each leading to a higher node, from 0 to `end`.

        A text of several tokens becomes a chain of arcs, and one of none an epsilon.
        """
        listed = sorted(pieces, key=itemgetter(0))
        sources, targets, texts, costs = zip(*listed, strict=True) if listed else ((), (), (), ())
        words: list[Word] = []
        lengths = []
        for text in texts:
            words += (found := _heard_in(text))
            lengths.append(len(found))
            check_size(len(words))
        table = np.array([sources, targets, lengths], int)
        finals = np.array([math.inf] * end + [0.0])
        return cls(chained(table[0], table[1], table[2], np.array(costs, float), finals), words)

    @classmethod
    def from_strings(
        cls,
        strings: Sequence[tuple[Sequence[Word], float]],
        identifier: str | int | None = None,
        own_costs: Sequence[float] = (),
    ) -> "WordLattice":
        """Distinct word sequences side by side, from (words, cost) pairs with the cheapest first."""
        words: list[Word] = []
        best = []
        for path, cost in strings:
            best.append(WordString(list(range(len(words) + 1, len(words) + len(path) + 1)), cost))
            words += path
        # The state after a word has that word's label as its number.
        heads = [labels[0] for labels, _ in best if labels]
        order = heads + [label for labels, _ in best for label in labels[1:]]
        arcs = np.array(order, np.int32)[:, None] - _BEFORE
        arcs[: len(heads), SOURCE] = 0
        finals = [math.inf] * (len(words) + 1)
        for labels, cost in best:
            finals[labels[-1] if labels else 0] = cost
        graph = Graph(arcs, np.zeros(len(arcs)), np.array(finals))
        lost_mass = max(1 - sum([math.exp(-cost) for cost in own_costs]), 0.0) if own_costs else 0.0
        lattice = cls(graph, words, None, identifier, None, own_costs, lost_mass)
        vars(lattice)["_best_strings"] = best
        return lattice

    def named(self, identifier: str | int | None, row: dict[str, Any] | None = None) -> "WordLattice":
        """The same lattice with another id, and perhaps another JSON line."""
        return WordLattice(self.graph, self.words, self.text, identifier, row or self.row)

    @property
    def settings(self) -> dict[str, Any]:
        """What its JSON line tells a model beside the words, as written there."""
        return {key: it for key, it in (self.row or {}).items() if key in ("now", "context", "lists") and it}

    def only(self, strings: list[WordString]) -> "WordLattice":
        """Some of the strings that `from_strings` was given, with the same labels and costs."""
        finals = np.full(len(self.graph.finals), math.inf)
        for labels, cost in strings:
            finals[labels[-1] if labels else 0] = cost
        lattice = WordLattice(Graph(self.graph.arcs, self.graph.costs, finals), self.words, None, self.id)
        vars(lattice)["_best_strings"] = strings
        return lattice

    def times(self, labels: Sequence[int]) -> tuple[float | None, float | None]:
        """When these words of a path start and end, in seconds, where that is known."""
        if not labels:
            return None, None
        return self.words[labels[0] - 1].start_time, self.words[labels[-1] - 1].end_time

    def path(self, labels: Sequence[int]) -> "WordLattice":
        """One path as a lattice of its own, whose labels count from 1."""
        if self.text is not None:
            return self
        return WordLattice(
            _chain(len(labels)), [self.words[label - 1] for label in labels], self.spell(labels)[0]
        )

    @cached_property
    def vocabulary(self) -> tuple[list[str], np.ndarray]:
        """The distinct words, and for each label its word's number among them, from 1. Epsilon stays 0."""
        numbers: dict[str, int] = {}
        by_label = [0, *(numbers.setdefault(word.word, len(numbers) + 1) for word in self.words)]
        return list(numbers), np.array(by_label, np.int32)

    @property
    def fst(self) -> "pynini.Fst":
        """The lattice as an OpenFst acceptor of words, with symbol tables."""
        symbols = openfst.symbol_table("words", self.vocabulary[0])
        return self._word_acceptor(self.graph).set_input_symbols(symbols).set_output_symbols(symbols)

    def _repr_svg_(self) -> str | None:
        from fstslu.lattice.drawing import notebook_svg

        return notebook_svg(self)

    def _word_acceptor(self, graph: Graph) -> "pynini.Fst":
        numbers = self.vocabulary[1][graph.arcs[:, INPUT]]
        return graph.relabelled(numbers, numbers).to_fst()

    def spell(self, labels: Sequence[int]) -> tuple[str, list[tuple[int, int]]]:
        """The text of a path, and where each of its words starts and ends in that text."""
        pieces: list[str] = []
        offsets, base = [], 0
        for label in labels:
            word = self.words[label - 1]
            if word.opens_piece or not pieces:
                base += len(pieces[-1]) + 1 if pieces else 0
                pieces.append(word.piece)
            offsets.append((base + word.start, base + word.end))
        return " ".join(pieces) if self.text is None else self.text, offsets

    def strings(self, count: int = BEAMS.strings) -> list[WordString]:
        """The best distinct word sequences, best first. Each costs `-log P(words)` in the whole lattice."""
        if self.text is not None:
            return [WordString(list(range(1, len(self.words) + 1)), 0.0)]
        return self._best_strings[:count] if count <= BEAMS.strings else self._strings(count)

    @cached_property
    def _best_strings(self) -> list[WordString]:
        return self._strings(BEAMS.strings)

    def _sequences(self, graph: Graph, count: int) -> list[list[int]]:
        """The best distinct sequences of word numbers, by their best paths."""
        import pynini

        if graph is self.graph:
            acceptor = self._word_acceptor(graph).rmepsilon()
            best = Graph.from_fst(pynini.shortestpath(acceptor, nshortest=count, unique=True))
            return [[w for w in best.arcs[arcs, INPUT].tolist() if w] for _, arcs in best.paths()]
        # On a long lattice with tied costs, OpenFst's determinisation may never end.
        numbers = self.vocabulary[1][graph.arcs[:, INPUT]]
        said = (numbers[arcs] for _, arcs in islice(graph.paths(), count))
        return list(map(list, dict.fromkeys(tuple(it[it > 0].tolist()) for it in said)))

    def _strings(self, count: int) -> list[WordString]:
        # Composing with the best sequences collects each one's other paths.
        graph = _searchable(self.graph, count)
        sequences = self._sequences(graph, count)
        labels = graph.arcs[:, INPUT]
        matches = graph.relabelled(labels, self.vocabulary[1][labels]).compose(_prefix_tree(sequences))
        summed = matches.forward(semiring="log") + matches.finals - self.graph.backward(semiring="log")[0]
        shortest = matches.forward(semiring="tropical")
        # Each sequence ends on an arc that outputs its number; trace the best path back from there.
        arrivals = shortest[matches.arcs[:, SOURCE]] + matches.costs
        by_arrival = np.argsort(-arrivals, kind="stable")
        best_into = np.zeros(len(shortest), int)
        best_into[matches.arcs[by_arrival, TARGET]] = by_arrival
        arcs, best_arc = matches.arcs.tolist(), best_into.tolist()
        found: dict[int, WordString] = {}
        ends = np.flatnonzero(summed < math.inf)
        for end in ends[(shortest + matches.finals)[ends].argsort(kind="stable")].tolist():
            path, state = [], end
            number = arcs[best_arc[end]][3]
            while state:
                state, _, label, _ = arcs[best_arc[state]]
                if label:
                    path.append(label)
            known = found.get(number, WordString(path[::-1], math.inf))
            found[number] = known._replace(cost=-float(np.logaddexp(-known.cost, -summed[end])))
        return sorted(found.values(), key=lambda string: string.cost)


def _searchable(graph: Graph, count: int) -> Graph:
    """The graph, or the best of a huge one. Removing epsilons can take the square of a path's length."""
    if len(graph.costs) <= _DEEPEST_SEARCHED:
        return graph
    depth = graph.depth(np.ones(len(graph.costs), bool))
    if depth <= _DEEPEST_SEARCHED and len(graph.costs) <= _MOST_SEARCHED_ARCS:
        return graph
    return graph.pruned(np.inf, depth + _DEEPEST_SEARCHED + count)


def _prefix_tree(sequences: list[list[int]]) -> "pynini.Fst":
    """A transducer from each sequence to its number from 1, which an epsilon arc outputs at its end."""
    children: dict[tuple[int, int], int] = {}
    arcs: list[Arc] = []
    finals = {}
    for number, sequence in enumerate(sequences, 1):
        state = 0
        for word in [*sequence, 0]:
            if (state, word) not in children:
                children[state, word] = len(arcs) + 1
                arcs.append((state, len(arcs) + 1, word, 0 if word else number, 0.0))
            state = children[state, word]
        finals[state] = 0.0
    return Graph.from_arcs(arcs, finals).to_fst().arcsort("ilabel")


def check_size(arcs: int) -> None:
    """Refuse a lattice before it fills the memory."""
    if arcs > MAX_ARCS:
        raise FstsluError(f"the lattice has more than {MAX_ARCS:,} arcs")


def chained(
    sources: np.ndarray, targets: np.ndarray, lengths: np.ndarray, costs: np.ndarray, finals: np.ndarray
) -> Graph:
    """Each link as a chain of `lengths` arcs, or as an epsilon. Labels count the tokens from 1, in order.

    Links lead to higher nodes and are in the order of their sources. A chain's first arc has its cost.
    """
    sizes = np.maximum(lengths, 1)
    bounds = np.zeros(len(sizes) + 1, int)
    sizes.cumsum(out=bounds[1:])
    total, firsts, ranks = int(bounds[-1]), bounds[:-1], np.arange(len(bounds))
    check_size(total)
    # The states inside a chain are numbered right after the node that it leaves.
    nodes = np.arange(len(finals))
    nodes += (bounds - ranks).take(sources.searchsorted(nodes))
    starts = (sources - ranks[:-1]).repeat(sizes) + np.arange(total)
    ends = starts + 1
    starts[firsts] = nodes.take(sources)
    ends[bounds[1:] - 1] = nodes.take(targets)
    is_token = lengths.astype(bool).repeat(sizes)
    arcs = np.empty((total, 4), np.int32)
    arcs[:, SOURCE], arcs[:, TARGET] = starts, ends
    arcs[:, INPUT] = arcs[:, OUTPUT] = is_token.cumsum() * is_token
    arc_costs, final_costs = np.zeros(total), np.empty(len(finals) + total - len(sizes))
    arc_costs[firsts] = costs
    final_costs.fill(math.inf)
    final_costs[nodes] = finals
    return Graph.from_unsorted(arcs, arc_costs, final_costs)
