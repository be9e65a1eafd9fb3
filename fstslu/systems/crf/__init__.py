"""`crf`: a linear-chain conditional random field over word windows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fstslu.storage import State
from fstslu.systems.basis import Basis
from fstslu.systems.crf.decoder import best_readings, lattice_arcs
from fstslu.systems.crf.trainer import train_weights
from fstslu.systems.crf.weights import Weights
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.examples import Examples
from fstslu.systems.learning import Lessons, Recipe
from fstslu.systems.protocol import Progress, Setting
from fstslu.systems.strategies import Strategy


class Crf(Discriminative):
    """The strategy gives `P(intent | words)`, and the chain `P(tags | intent, words)`."""

    name = "crf"
    recipe = Recipe(rate=0.2, damping=1.0, dropout=0.2, forgetting=1.0, margin=2.0, negligible=0.02)

    def __init__(self, basis: Basis, weights: Weights, strategy: Strategy) -> None:
        self.basis, self.weights, self.strategy = basis, weights, strategy
        chain = tuple(weights.features), weights.bias, weights.steps, self.recipe.is_local
        self._model = (basis.arrays, *chain, tuple(strategy))

    @classmethod
    def train(
        cls, basis: Basis, examples: Examples, seed: int, progress: Progress, strategy: str = "two-pass-a"
    ) -> "Crf":
        lessons, joint = Lessons.of(examples, seed), Strategy.blank(strategy, basis)
        weights = train_weights(basis, lessons, joint, cls.recipe, seed, partial(progress, cls.name))
        return cls(basis, weights, joint.trained())

    def state(self) -> State:
        return {"weights": self.weights.state(), "strategy": self.strategy.state()}

    @classmethod
    def from_state(cls, state: State, basis: Basis) -> "Crf":
        weights = Weights.from_state(state["weights"], basis.index, basis.labels)
        return cls(basis, weights, Strategy.from_state(state["strategy"], basis))

    def best_readings(self, texts: Sequence[str], setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.basis.encode(texts, setting))

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        return lattice_arcs(self._model, records, costs, self.basis.labels.intent_labels, beam, arcs)
