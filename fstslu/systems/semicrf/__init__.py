"""`semicrf`: a semi-Markov conditional random field, which labels whole segments."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fstslu._io.storage import State
from fstslu.features.conjunctions import Buckets, bits_for
from fstslu.features.examples import Examples
from fstslu.systems.base import ParseContext, Progress
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.frontend import Frontend
from fstslu.systems.learning import Hyperparameters, TrainingSet
from fstslu.systems.semicrf.decoder import best_readings, lattice_arcs
from fstslu.systems.semicrf.features import SHARED_COUNT
from fstslu.systems.semicrf.trainer import train_weights
from fstslu.systems.semicrf.weights import SegmentWeights
from fstslu.systems.strategies import Strategy

_FLOOR = 5e-4


class Semicrf(Discriminative):
    """A segment is one arc of its lattice."""

    name = "semicrf"
    params = Hyperparameters(
        rate=0.06,
        damping=1.0,
        dropout=0.33,
        word_dropout=0.5,
        margin=2.0,
        negligible=0.05,
        swapping=0.5,
        rotation=0.08,
    )

    def __init__(self, frontend: Frontend, bits: int, weights: SegmentWeights, strategy: Strategy) -> None:
        self.frontend, self._bits, self.weights, self.strategy = frontend, bits, weights, strategy
        self.buckets = _buckets(frontend, bits)
        self._model = (frontend.arrays, tuple(self.buckets), tuple(weights), tuple(strategy))

    @classmethod
    def train(
        cls,
        frontend: Frontend,
        examples: Examples,
        seed: int,
        progress: Progress,
        strategy: str = "two-pass-a",
    ) -> "Semicrf":
        bits, joint = bits_for(len(examples.tokens)), Strategy.blank(strategy, frontend)
        training_set, report = TrainingSet.of(examples, seed), partial(progress, cls.name)
        weights = train_weights(
            frontend, training_set, _buckets(frontend, bits), joint, cls.params, seed, report
        )
        return cls(frontend, bits, weights, joint.trained())

    def best_readings(self, texts: Sequence[str], setting: ParseContext) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.frontend.encode(texts, setting), _FLOOR)

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        floor = min(_FLOOR, math.exp(-beam))
        return lattice_arcs(
            self._model, records, costs, self.frontend.labels.intent_labels, beam, floor, arcs
        )

    def state(self) -> State:
        return {"bits": self._bits, "weights": self.weights.state(), "strategy": self.strategy.state()}

    @classmethod
    def from_state(cls, state: State, frontend: Frontend) -> "Semicrf":
        sizes = _buckets(frontend, state["bits"]).end, len(frontend.labels.concepts) + 1, SHARED_COUNT
        weights, strategy = (
            SegmentWeights.from_state(state["weights"], *sizes),
            Strategy.from_state(state["strategy"], frontend),
        )
        return cls(frontend, state["bits"], weights, strategy)


def _buckets(frontend: Frontend, bits: int) -> Buckets:
    return Buckets.after(frontend.index.token_feature_count, bits)
