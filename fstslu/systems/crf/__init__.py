"""`crf`: a linear-chain conditional random field over word windows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fstslu.storage import State
from fstslu.systems.basis import Basis
from fstslu.systems.crf.decoder import best_readings, lattice_arcs
from fstslu.systems.crf.trainer import Recipe, train_weights
from fstslu.systems.crf.weights import Weights
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.examples import Examples
from fstslu.systems.protocol import Progress, Setting


class Crf(Discriminative):
    """The classifier gives `P(intent | words)`, and the chain `P(tags | intent, words)`."""

    name = "crf"
    recipe = Recipe(rate=0.2, damping=1.0, dropout=0.2, forgetting=1.0, margin=2.0, negligible=0.02)

    def __init__(self, basis: Basis, weights: Weights) -> None:
        self.basis, self.weights = basis, weights
        self._model = (
            basis.arrays,
            tuple(weights.features),
            weights.bias,
            weights.steps,
            self.recipe.is_local,
        )

    @classmethod
    def train(cls, basis: Basis, examples: Examples, seed: int, progress: Progress) -> "Crf":
        report = partial(progress, cls.name)
        return cls(basis, train_weights(examples, basis.index, basis.labels, cls.recipe, seed, report))

    def state(self) -> State:
        return self.weights.state()

    @classmethod
    def from_state(cls, state: State, basis: Basis) -> "Crf":
        return cls(basis, Weights.from_state(state, basis.index, basis.labels))

    def best_readings(self, texts: Sequence[str], setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.basis.encode(texts, setting))

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        return lattice_arcs(self._model, records, costs, self.basis.labels.intent_labels, beam, arcs)
