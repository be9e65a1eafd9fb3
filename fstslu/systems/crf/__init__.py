"""`crf`: a linear-chain conditional random field over word windows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fstslu._io.storage import State
from fstslu.features.examples import Examples
from fstslu.systems.base import ParseContext, Progress
from fstslu.systems.crf.decoder import best_readings, lattice_arcs
from fstslu.systems.crf.trainer import train_weights
from fstslu.systems.crf.trellis import ChainWeights
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet
from fstslu.systems.strategies import Strategy


class Crf(Discriminative):
    """The strategy gives `P(intent | words)`, and the chain `P(tags | intent, words)`."""

    name = "crf"
    params = Hyperparameters(
        rate=0.2, damping=1.0, dropout=0.2, word_dropout=1.0, margin=2.0, negligible=0.02
    )

    def __init__(self, frontend: Frontend, weights: ChainWeights, strategy: Strategy) -> None:
        self.frontend, self.weights, self.strategy = frontend, weights, strategy
        chain = tuple(weights.features), weights.bias, weights.steps, self.params.is_local
        self._model = (frontend.arrays, *chain, tuple(strategy))

    @classmethod
    def train(
        cls,
        frontend: Frontend,
        examples: Examples,
        seed: int,
        progress: Progress,
        strategy: str = "two-pass-a",
    ) -> "Crf":
        training_set, joint = TrainingSet.of(examples, seed), Strategy.blank(strategy, frontend)
        weights = train_weights(frontend, training_set, joint, cls.params, seed, partial(progress, cls.name))
        return cls(frontend, weights, joint.trained())

    def state(self) -> State:
        return {"weights": self.weights.state(), "strategy": self.strategy.state()}

    @classmethod
    def from_state(cls, state: State, frontend: Frontend) -> "Crf":
        weights = ChainWeights.from_state(state["weights"], frontend.index, frontend.labels)
        return cls(frontend, weights, Strategy.from_state(state["strategy"], frontend))

    def best_readings(self, texts: Sequence[str], setting: ParseContext) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.frontend.encode(texts, setting))

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        return lattice_arcs(self._model, records, costs, self.frontend.labels.intent_labels, beam, arcs)
