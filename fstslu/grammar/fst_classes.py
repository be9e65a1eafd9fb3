"""Classes that a program defines as `pynini.Fst`s."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fstslu._io.storage import State, typed
from fstslu.errors import FstsluError
from fstslu.grammar.pieces import InputLattice, Piece, joined
from fstslu.grammar.syntax import Class
from fstslu.lattice import WordLattice, openfst

if TYPE_CHECKING:
    import pynini

MAX_TOKENS = 16
_MAX_STEPS = 20_000
_Table = dict[str, int] | None


class FstClass:
    """Takes the words that the FST accepts, as written or in normal form. Its best output is their value.

    A side with a symbol table is in words. One without is in UTF-8 bytes, or in code points if it has any.
    """

    def __init__(self, name: str, fst: "pynini.Fst", inputs: _Table, outputs: _Table) -> None:
        self.name, self._fst, self._inputs, self._outputs = name, fst.arcsort("ilabel"), inputs, outputs
        labels = openfst.from_fst(fst)[0][:, 2:].ravel().tolist()
        # No UTF-8 byte is above 0xF4, and a lead byte never comes without a continuation byte.
        has_continuation = any(0x80 <= label < 0xC0 for label in labels)
        self._in_bytes = max(labels, default=0) <= (0xF4 if has_continuation else 0x7F)
        self._words = {label: word for word, label in (outputs or {}).items()}
        self._rewrite = lru_cache(maxsize=1 << 12)(self._best_output)

    @classmethod
    def of(cls, name: str, fst: Any) -> "FstClass":
        """The class of a caller's FST, which is copied."""
        import pynini

        if not isinstance(fst, pynini.Fst):
            raise FstsluError(f"the class {name!r} must be a pynini.Fst, not a {type(fst).__name__}")
        inputs, outputs = (
            table and {word: label for label, word in table}
            for table in (fst.input_symbols(), fst.output_symbols())
        )
        copy = fst.copy() if fst.arc_type() == "standard" else pynini.arcmap(fst, map_type="to_std")
        return cls(name, copy.set_input_symbols(None).set_output_symbols(None).connect(), inputs, outputs)

    def pieces(self, heard: InputLattice, lattice: WordLattice) -> list[Piece]:
        """A class piece for each path of up to `MAX_TOKENS` unedited words that the FST accepts."""
        found = []
        waiting: list[tuple[Piece, ...]] = [(piece,) for pieces in heard.leaving for piece in pieces]
        for _ in range(_MAX_STEPS + len(waiting)):
            if not waiting:
                break
            path = waiting.pop()
            if path[-1].instead_of is not None or not (path[-1].symbol and path[-1].labels):
                continue
            text, places = lattice.spell([piece.labels[0] for piece in path])
            written = text[places[0][0] : places[-1][1]]
            results = [
                self._rewrite(form) for form in (written, written.lower(), " ".join(it.symbol for it in path))
            ]
            if (value := next((value for value, _ in results if value is not None), None)) is not None:
                found.append(joined(path, Class("fst", self.name).symbol, value))
            if len(path) < MAX_TOKENS and any(may_go_on for _, may_go_on in results):
                waiting += [(*path, piece) for piece in heard.leaving[path[-1].target]]
        return found

    def _best_output(self, text: str) -> tuple[str | None, bool]:
        """The output if the FST accepts the text, and whether it can read the text at all."""
        import pynini

        if self._inputs is None:
            labels = list(text.encode(errors="replace")) if self._in_bytes else list(map(ord, text))
        elif 0 in (labels := [self._inputs.get(word, 0) for word in text.split()]):
            return None, False
        # Input labels count the text's positions, so the untrimmed composition shows how far it got.
        end = len(labels)
        arcs = [[openfst.pack_arc(at + 1, label, 0.0, at + 1)] for at, label in enumerate(labels)]
        given = openfst.from_packed([*arcs, []], [float("inf")] * end + [0.0])
        composed = pynini.compose(given, self._fst, connect=False)
        was_read = bool((openfst.from_fst(composed)[0][:, 2] == end).any())
        if composed.connect().start() < 0:
            return None, was_read
        output = [label for label in pynini.shortestpath(composed).paths().olabels() if label]
        if self._words:
            return " ".join(self._words.get(label, "") for label in output), True
        if self._in_bytes:
            return bytes(output).decode(errors="replace"), True
        return "".join(chr(label) for label in output if label < 0x110000), True

    def state(self) -> State:
        """What a model file holds."""
        return {
            "name": self.name,
            "fst": openfst.fst_state(self._fst),
            "inputs": self._inputs,
            "outputs": self._outputs,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "FstClass":
        """The class that gave `state`."""
        return cls(
            typed(state["name"], str),
            openfst.fst_from_state(state["fst"], 1 << 31, 1 << 31),
            typed(state["inputs"], _Table),
            typed(state["outputs"], _Table),
        )
