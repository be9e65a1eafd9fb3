"""A compiled grammar: a static FST, and its composition with the pieces of an input."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from fstslu._io.storage import State, finite_json, typed
from fstslu.grammar.converters import CONVERTERS, tag_value
from fstslu.grammar.pieces import InputLattice, Piece
from fstslu.grammar.syntax import ANY_WORD, DIGITS, Range
from fstslu.lattice import Graph, openfst
from fstslu.lattice.graph import INPUT, OUTPUT
from fstslu.lattice.openfst import pack_arc

if TYPE_CHECKING:
    import pynini

Output = tuple[Any, ...]
"""`(OPEN,)`, `(CLOSE, name, value, converters)`, `(WILDCARD,)` on its first word, or `(END, template)`."""
OPEN, CLOSE, WILDCARD, END = "open", "close", "wildcard", "end"

# With more paths than this they are taken cheapest first, and at most `_MAX_PATHS` of them.
_FEW_PATHS = 200
_MAX_PATHS = 3_000
_MAX_PATH_ARCS = 100 * _MAX_PATHS
_MAX_STEPS = 200_000
# These order that search, and are no part of a result. Free text keeps a skip phrase, so skipping costs more.
_WILDCARD_WORD_COST, _SKIPPED_WORD_COST = 0.25, 0.5


class Found(NamedTuple):
    """A concept on a path, over `labels[first:last]`. Where it is `as_said`, its text is its value."""

    name: str
    first: int
    last: int
    value: Any
    as_said: bool


class Path(NamedTuple):
    """One way in which a template matches. `weight` is the grammar's own cost.

    `fitting` counts the words that fit as they were said, outside wildcards.
    `literal` and `swallowed` count the characters that the template's words and its wildcards take.
    `free` has the places in `pieces` of the wildcards' words.
    """

    template: int
    pieces: list[Piece]
    labels: tuple[int, ...]
    concepts: list[Found]
    weight: float
    fitting: int
    literal: int
    wildcards: int
    swallowed: int
    free: list[int]


class Transducer:
    """Input label `n` is `symbols[n - 1]`, a word or a class, and output label `n` is `outputs[n - 1]`."""

    def __init__(
        self, fst: "pynini.Fst", symbols: list[str], outputs: list[Any], ranges: list[Range]
    ) -> None:
        self.fst, self.symbols, self.outputs, self.ranges = fst, symbols, outputs, ranges
        self.labels = {symbol: label for label, symbol in enumerate(["", *symbols])}
        self._outputs: list[Output] = [(), *outputs]
        self._any, self._digits = self.labels.get(ANY_WORD.symbol), self.labels.get(DIGITS.symbol)

    def match(self, heard: InputLattice, classes: Sequence[Piece], edits: int = 0) -> Iterator[Path]:
        """The paths over the whole input that have exactly this many edits."""
        finals = [math.inf] * (edits * len(heard.finals)) + heard.finals
        arcs, pieces = self._arcs(heard, classes, edits)
        return self._paths(openfst.from_packed(arcs, finals), pieces, heard.finals)

    def scan(self, heard: InputLattice, classes: Sequence[Piece]) -> Iterator[Path]:
        """The paths over any stretch of the input that starts and ends with a word."""
        arcs, pieces = self._arcs(heard, classes, 0)
        finals = [0.0] * len(arcs)
        fst = openfst.from_packed([*arcs, list(chain.from_iterable(arcs))], [*finals, math.inf], len(arcs))
        return (
            path
            for path in self._paths(fst, pieces, finals)
            if path.pieces[0].symbol and path.pieces[-1].symbol
        )

    def _arcs(
        self, heard: InputLattice, classes: Sequence[Piece], edits: int
    ) -> tuple[list[list[bytes]], list[Piece]]:
        """A state for each node and number of edits. Label `2n` reads piece `n`; `2n + 1` swallows it."""
        nodes, label_of = len(heard.finals), self.labels.get
        arcs: list[list[bytes]] = [[] for _ in range(nodes * (edits + 1))]
        pieces = [Piece(0, 0, "", ()), *chain.from_iterable(heard.leaving)]
        words = len(pieces)
        if self._digits:
            pieces += [
                it._replace(symbol=DIGITS.symbol, value=it.symbol) for it in pieces if it.symbol.isdecimal()
            ]
        pieces += classes
        # For each number of edits that a piece uses, the first states of the copies that it may leave.
        bases = [range(0, (edits - used + 1) * nodes, nodes) for used in range(edits + 1)]
        for number in range(1, len(pieces)):
            source, target, symbol, said, cost, used, doubt, value, _, instead_of = pieces[number]
            label, is_free_text = (
                label_of(symbol),
                self._any and number < words and symbol and said and instead_of is None,
            )
            if used > edits or (label is None and not is_free_text):
                continue
            if not symbol and value is not None:
                cost += _SKIPPED_WORD_COST * len(said)
            target += used * nodes
            for base in bases[used]:
                if label is not None:
                    arcs[base + source].append(pack_arc(2 * number, label, cost + doubt, base + target))
                if is_free_text:
                    arcs[base + source].append(
                        pack_arc(2 * number + 1, self._any, cost + _WILDCARD_WORD_COST, base + target)
                    )
        return arcs, pieces

    def _paths(self, given: "pynini.Fst", pieces: list[Piece], finals: list[float]) -> Iterator[Path]:
        import pynini

        composed = pynini.compose(given, self.fst)
        if composed.start() < 0:
            return iter(())
        if composed.properties(pynini.CYCLIC, True):
            loopless = islice(_paths_without_loops(composed), _MAX_PATHS)
            return (self._read(inputs, outputs, cost, pieces, finals) for inputs, outputs, cost in loopless)
        paths = composed.paths()
        found: list[Any] = []
        while not paths.done() and len(found) <= _FEW_PATHS:
            found.append((paths.ilabels(), paths.olabels(), float(paths.weight())))
            paths.next()
        if not paths.done():
            found = list(_cheapest_paths(Graph.from_fst(composed)))
        return (self._read(inputs, outputs, cost, pieces, finals) for inputs, outputs, cost in found)

    def _read(
        self, inputs: list[int], outputs: list[int], cost: float, given: list[Piece], finals: list[float]
    ) -> Path:
        pieces: list[Piece] = []
        concepts: list[Found] = []
        labels: list[int] = []
        free: list[int] = []
        # The words and outputs so far. An open tag notes its start in these, in `labels` and in `concepts`.
        parts: list[Any] = []
        tags: list[tuple[int, int, int, int]] = []
        fitting = literal = wildcards = swallowed = rewrites = said_to = template = 0
        for input_label, output_label in zip(inputs, outputs, strict=True):
            if input_label:
                piece = given[input_label >> 1]
                pieces.append(piece)
                _, _, symbol, said, said_cost, edits, doubt, value, _, instead_of = piece
                labels += said
                cost -= said_cost + doubt
                if symbol:
                    said_to = len(labels)
                    parts.append(symbol if value is None else value)
                    rewrites += edits + (value is not None)
                    if input_label & 1:
                        swallowed += len(symbol)
                        cost -= _WILDCARD_WORD_COST
                        free.append(len(pieces) - 1)
                    else:
                        if value is None:
                            literal += len(symbol if instead_of is None else instead_of)
                        if len(said) > edits:
                            fitting += len(said) - edits
                elif piece.is_skip_phrase:
                    cost -= _SKIPPED_WORD_COST * len(said)
            if not output_label:
                continue
            output = self._outputs[output_label]
            if output[0] == OPEN:
                tags.append((len(parts), len(labels), len(concepts), rewrites))
            elif output[0] == CLOSE and tags:
                _, name, value, converters = output
                first_part, first, inner, rewrites_before = tags.pop()
                rewrites += value is not None or bool(converters)
                as_said = rewrites == rewrites_before
                parts[first_part:] = [tag_value(parts[first_part:], value, converters)]
                if name and (said_to > first or parts[-1] != ""):
                    if len(concepts) > inner and all(concept.name == name for concept in concepts[inner:]):
                        del concepts[inner:]
                    # Concepts do not nest, so one with others inside keeps its value and gives up its words.
                    extent = (
                        (first, max(first, said_to)) if len(concepts) == inner else (len(labels), len(labels))
                    )
                    concepts.append(Found(name, *extent, parts[-1], as_said and extent[0] < extent[1]))
            elif output[0] == WILDCARD:
                wildcards += 1
            elif output[0] == END:
                template = output[1]
        weight = round(cost - finals[pieces[-1].target if pieces else 0], 3)
        return Path(
            template, pieces, tuple(labels), concepts, weight, fitting, literal, wildcards, swallowed, free
        )

    def state(self) -> State:
        """What a model file holds."""
        ranges = [astuple(numbers) for numbers in self.ranges]
        return {
            "fst": openfst.fst_state(self.fst),
            "symbols": self.symbols,
            "outputs": self.outputs,
            "ranges": ranges,
        }

    @classmethod
    def from_state(cls, state: State, templates: int) -> "Transducer":
        """The transducer that gave `state`."""
        symbols, outputs = typed(state["symbols"], list[str]), state["outputs"]
        if "" in symbols:
            raise ValueError("a word is empty")
        for kind, *details in outputs:
            if kind == END and typed(details[0], int) not in range(templates):
                raise ValueError("a template is missing")
            if kind == CLOSE:
                _, value, converters = typed(details, tuple[str | None, str | None, list[str]])
                finite_json("null" if value is None else value)
                if not CONVERTERS.keys() >= set(converters):
                    raise ValueError("a converter is unknown")
        fst = openfst.fst_from_state(state["fst"], len(symbols) + 1, len(outputs) + 1)
        rows = typed(state["ranges"], list[tuple[float, float, float, int, float, bool, bool]])
        ranges = [Range(*fields) for fields in rows]
        if any(not it.step or not it.parts for it in ranges):
            raise ValueError("a range has no step")
        return cls(fst, symbols, outputs, ranges)


def _cheapest_paths(graph: Graph) -> Iterator[tuple[list[int], list[int], float]]:
    """The inputs, outputs and cost of the best paths. The longer they are, the fewer."""
    inputs, outputs = graph.arcs[:, [INPUT, OUTPUT]].T.tolist()
    steps = 0
    for cost, arcs in islice(graph.paths(), _MAX_PATHS):
        yield [inputs[arc] for arc in arcs], [outputs[arc] for arc in arcs], cost
        steps += len(arcs)
        if steps > _MAX_PATH_ARCS:
            return


def _paths_without_loops(fst: "pynini.Fst") -> Iterator[tuple[list[int], list[int], float]]:
    """The inputs, outputs and cost of each path that visits no state twice.

    A repeated tag that may take no word, as in `([red] {colour})+`, loops without reading anything.
    """
    waiting: list[tuple[list[int], list[int], list[int], float]] = [([fst.start()], [], [], 0.0)]
    for _ in range(_MAX_STEPS):
        if not waiting:
            return
        states, inputs, outputs, cost = waiting.pop()
        if (final := float(fst.final(states[-1]))) < math.inf:
            yield inputs, outputs, cost + final
        waiting += [
            (
                [*states, arc.nextstate],
                [*inputs, arc.ilabel],
                [*outputs, arc.olabel],
                cost + float(arc.weight),
            )
            for arc in fst.arcs(states[-1])
            if arc.nextstate not in states
        ]
