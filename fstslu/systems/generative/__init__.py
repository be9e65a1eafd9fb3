"""The adapter for systems that are static transducers: `words ∘ lexicon ∘ language model`, by OpenFst."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pywrapfst

from fstslu._io.storage import State, array
from fstslu.features.tagset import OUT_OF_SCOPE_LABEL
from fstslu.lattice import ConceptLattice, Graph, WordLattice, openfst
from fstslu.systems.base import ParseContext
from fstslu.systems.frontend import Frontend
from fstslu.systems.generative.alphabet import Alphabet
from fstslu.systems.generative.determinize import merge
from fstslu.systems.generative.input_fst import SIZES_CELLS, EncodedLattice, encode_lattice, input_fst
from fstslu.systems.generative.tag_lm import TagLm
from fstslu.systems.generative.unknown_words import UnknownWordModel, feature_bases

if TYPE_CHECKING:
    import pynini

Kind = TypeVar("Kind", bound="Generative")

_HEADER = openfst.from_packed([], []).write_to_string()[: -4 * SIZES_CELLS]
# Each intent costs a composition of its own, so the intents' beam is narrower than that of the tags.
_INTENT_MARGIN, _LEAST_INTENT_BEAM = 7.0, 3.0


class Scales(NamedTuple):
    """The scales of the language model and the unknown-word model. The lexicon's costs are final."""

    language: float
    guesses: float


class InputFstBuilder:
    """Turns word arcs into the transducer from steps to the lexicon's symbols."""

    def __init__(self, alphabet: Alphabet, unknown_words: UnknownWordModel) -> None:
        classifier = tuple(alphabet.frontend.index), tuple(alphabet.frontend.classifier)
        self._model = (*classifier, tuple(unknown_words), alphabet.allowed, feature_bases(alphabet))

    def __call__(self, heard: EncodedLattice, intent_beam: float, weight: float) -> tuple[Any, np.ndarray]:
        cells, steps = input_fst(self._model, *heard, intent_beam, weight)
        return pywrapfst.Fst.read_from_string(_HEADER + cells.tobytes()), steps


class Generative:
    """A subclass has a `name`, the names of its two transducers, and a way to `train` them."""

    name: str
    transducer_names: tuple[str, str]

    def __init__(
        self, unknown_words: UnknownWordModel, lexicon: "pynini.Fst", tag_lm: TagLm, weights: Scales
    ) -> None:
        self.frontend = tag_lm.alphabet.frontend
        self.unknown_words, self.lexicon, self.tag_lm, self.weights = unknown_words, lexicon, tag_lm, weights
        self.language_model = tag_lm.ngrams.fst(weights.language)
        self.input_builder = InputFstBuilder(tag_lm.alphabet, unknown_words)

    def lattice(self, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """A path costs `-log P(words) - log P(intent | words) - log P(concepts | intent, words)`."""
        heard, spoken, silence = encode_lattice(self.frontend, words, setting, beam)
        graph, mass = self._decode(heard, float(beam)) if heard else (Graph.from_arcs([], {1: 0.0}), 0.0)
        if words.text is None and heard:
            graph.costs[graph.arcs[:, 0] == 0] -= math.log(spoken)
        if silence:
            mark = OUT_OF_SCOPE_LABEL if self.frontend.labels.intents else 0
            arcs = np.insert(graph.arcs, 0, [0, len(graph.finals) - 1, 0, mark], axis=0)
            graph = Graph(arcs, np.append(-math.log(silence), graph.costs), graph.finals)
        lost_mass = max(0.0, 1 - spoken * mass - silence)
        return ConceptLattice(words, graph, self.frontend.labels.marks, lost_mass=lost_mass)

    def _decode(self, heard: EncodedLattice, beam: float) -> tuple[Graph, float]:
        intent_beam = max(beam - _INTENT_MARGIN, _LEAST_INTENT_BEAM)
        input_builder, steps = self.input_builder(heard, intent_beam, self.weights.guesses)
        tokens = pywrapfst.compose(input_builder, self.lexicon, connect=False)
        data = pywrapfst.compose(tokens, self.language_model, connect=False).write_to_string()
        labels = self.frontend.labels.intent_labels
        arcs, costs, finals, mass = merge(data[len(_HEADER) :], steps, self.tag_lm.tags, labels, beam)
        return Graph(arcs, costs, finals), mass

    def labelled_fsts(self) -> tuple["pynini.Fst", "pynini.Fst"]:
        """Copies of the lexicon and the language model, with symbol tables."""
        words = openfst.symbol_table("words", self.tag_lm.alphabet.names[1:])
        tokens = openfst.symbol_table("tokens", self.tag_lm.names())
        return (
            self.lexicon.copy().set_input_symbols(words).set_output_symbols(tokens),
            self.language_model.copy().set_input_symbols(tokens).set_output_symbols(tokens),
        )

    def state(self) -> State:
        """What a model file holds."""
        return {
            "guesser": self.unknown_words.state(),
            "lexicon": openfst.fst_state(self.lexicon),
            "targets": self.tag_lm.state(),
            "weights": np.array(self.weights, np.float32),
        }

    @classmethod
    def from_state(cls: type[Kind], state: State, frontend: Frontend) -> Kind:
        """The system that gave `state`."""
        alphabet = Alphabet(frontend)
        tag_lm = TagLm.from_state(state["targets"], alphabet)
        lexicon = openfst.fst_from_state(state["lexicon"], alphabet.size, len(tag_lm.tags))
        if lexicon.start() < 0 or not state["lexicon"]["links"][:, 2:].all():
            raise ValueError("a lexicon must read and write one symbol at a time")
        weights = Scales(*array(state["weights"], np.float32, (2,)).tolist())
        return cls(UnknownWordModel.from_state(state["guesser"], alphabet), lexicon, tag_lm, weights)
