"""The adapter for systems that are static transducers: `words ∘ lexicon ∘ language model`, by OpenFst."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pywrapfst

from fstslu.lattice import ConceptLattice, Graph, WordLattice, openfst
from fstslu.storage import State, array
from fstslu.systems.basis import Basis
from fstslu.systems.labels import OUT_OF_SCOPE_LABEL
from fstslu.systems.protocol import Setting
from fstslu.systems.static.alphabet import Alphabet
from fstslu.systems.static.guesser import Guesser, feature_bases
from fstslu.systems.static.heard import Heard, hear
from fstslu.systems.static.merging import merge
from fstslu.systems.static.offers import SIZES_CELLS, offer
from fstslu.systems.static.targets import Targets

if TYPE_CHECKING:
    import pynini

Kind = TypeVar("Kind", bound="Static")

_HEADER = openfst.from_packed([], []).write_to_string()[: -4 * SIZES_CELLS]
# Each intent costs a composition of its own, so the intents' beam is narrower than that of the tags.
_INTENT_MARGIN, _LEAST_INTENT_BEAM = 7.0, 3.0


class Weights(NamedTuple):
    """What the costs of the language model and the guesser are multiplied by. The lexicon's are final."""

    language: float
    guesses: float


class Offerer:
    """Turns word arcs into the transducer from steps to the lexicon's symbols."""

    def __init__(self, alphabet: Alphabet, guesser: Guesser) -> None:
        classifier = tuple(alphabet.basis.index), tuple(alphabet.basis.maxent)
        self._model = (*classifier, tuple(guesser), alphabet.allowed, feature_bases(alphabet))

    def __call__(self, heard: Heard, intent_beam: float, weight: float) -> tuple[Any, np.ndarray]:
        cells, steps = offer(self._model, *heard, intent_beam, weight)
        return pywrapfst.Fst.read_from_string(_HEADER + cells.tobytes()), steps


class Static:
    """A subclass has a `name`, the names of its two transducers, and a way to `train` them."""

    name: str
    transducer_names: tuple[str, str]

    def __init__(self, guesser: Guesser, lexicon: "pynini.Fst", targets: Targets, weights: Weights) -> None:
        self.basis = targets.alphabet.basis
        self.guesser, self.lexicon, self.targets, self.weights = guesser, lexicon, targets, weights
        self.language_model = targets.ngrams.fst(weights.language)
        self.offered = Offerer(targets.alphabet, guesser)

    def lattice(self, words: WordLattice, setting: Setting, beam: float) -> ConceptLattice:
        """A path costs `-log P(words) - log P(intent | words) - log P(concepts | intent, words)`."""
        heard, spoken, silence = hear(self.basis, words, setting, beam)
        graph, mass = self._decode(heard, float(beam)) if heard else (Graph.from_arcs([], {1: 0.0}), 0.0)
        if words.text is None and heard:
            graph.costs[graph.links[:, 0] == 0] -= math.log(spoken)
        if silence:
            mark = OUT_OF_SCOPE_LABEL if self.basis.labels.intents else 0
            links = np.insert(graph.links, 0, [0, len(graph.finals) - 1, 0, mark], axis=0)
            graph = Graph(links, np.append(-math.log(silence), graph.costs), graph.finals)
        lost_mass = max(0.0, 1 - spoken * mass - silence)
        return ConceptLattice(words, graph, self.basis.labels.marks, lost_mass=lost_mass)

    def _decode(self, heard: Heard, beam: float) -> tuple[Graph, float]:
        intent_beam = max(beam - _INTENT_MARGIN, _LEAST_INTENT_BEAM)
        offered, steps = self.offered(heard, intent_beam, self.weights.guesses)
        tokens = pywrapfst.compose(offered, self.lexicon, connect=False)
        data = pywrapfst.compose(tokens, self.language_model, connect=False).write_to_string()
        labels = self.basis.labels.intent_labels
        links, costs, finals, mass = merge(data[len(_HEADER) :], steps, self.targets.tags, labels, beam)
        return Graph(links, costs, finals), mass

    def labelled_fsts(self) -> tuple["pynini.Fst", "pynini.Fst"]:
        """Copies of the lexicon and the language model, with symbol tables."""
        words = openfst.symbol_table("words", self.targets.alphabet.names[1:])
        tokens = openfst.symbol_table("tokens", self.targets.names())
        return (
            self.lexicon.copy().set_input_symbols(words).set_output_symbols(tokens),
            self.language_model.copy().set_input_symbols(tokens).set_output_symbols(tokens),
        )

    def state(self) -> State:
        """What a model file holds."""
        return {
            "guesser": self.guesser.state(),
            "lexicon": openfst.fst_state(self.lexicon),
            "targets": self.targets.state(),
            "weights": np.array(self.weights, np.float32),
        }

    @classmethod
    def from_state(cls: type[Kind], state: State, basis: Basis) -> Kind:
        """The system that gave `state`."""
        alphabet = Alphabet(basis)
        targets = Targets.from_state(state["targets"], alphabet)
        lexicon = openfst.fst_from_state(state["lexicon"], alphabet.size, len(targets.tags))
        if lexicon.start() < 0 or not state["lexicon"]["links"][:, 2:].all():
            raise ValueError("a lexicon must read and write one symbol at a time")
        weights = Weights(*array(state["weights"], np.float32, (2,)).tolist())
        return cls(Guesser.from_state(state["guesser"], alphabet), lexicon, targets, weights)
