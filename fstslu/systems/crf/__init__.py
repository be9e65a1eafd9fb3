"""`crf`: a linear-chain conditional random field over word windows."""

from collections.abc import Sequence

import numpy as np

from fstslu.lattice import Graph
from fstslu.storage import State
from fstslu.systems.basis import Basis
from fstslu.systems.crf.decoder import best_readings, lattice_arcs
from fstslu.systems.crf.weights import Weights
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.examples import Examples
from fstslu.systems.protocol import Progress, Setting


class Crf(Discriminative):
    """The classifier gives `P(intent | words)`, and the chain `P(tags | intent, words)`."""

    name = "crf"

    def __init__(self, basis: Basis, weights: Weights) -> None:
        self.basis, self.weights = basis, weights
        states = (*basis.labels.states, basis.labels.state_of)
        self._model = (tuple(basis.index), tuple(basis.maxent), tuple(weights), states)

    @classmethod
    def train(cls, basis: Basis, examples: Examples, seed: int, progress: Progress) -> "Crf":
        from fstslu.systems.crf.trainer import train_weights

        return cls(basis, train_weights(examples, basis.index, basis.labels, seed, progress))

    def state(self) -> State:
        return self.weights.state()

    @classmethod
    def from_state(cls, state: State, basis: Basis) -> "Crf":
        return cls(basis, Weights.from_state(state, basis.index, basis.labels))

    def best_readings(self, texts: Sequence[str], setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.basis.encode(texts, setting))

    def graph(self, records: bytes, costs: np.ndarray, beam: float) -> Graph:
        count, arcs = 4096, np.empty((0, 5))
        while count > len(arcs):
            arcs = np.empty((count, 5))
            count, end = lattice_arcs(
                self._model, records, costs, self.basis.labels.intent_labels, beam, arcs
            )
        links = arcs[:count, :4].astype(np.int32)
        links[links < 0] = end
        return Graph.from_unsorted(links, arcs[:count, 4], np.append(np.full(end, np.inf), 0.0))
