"""`semicrf`: a semi-Markov conditional random field, which labels whole segments."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fstslu.features.conjunctions import Buckets, bits_for
from fstslu.storage import State
from fstslu.systems.basis import Basis
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.examples import Examples
from fstslu.systems.learning import Lessons, Recipe
from fstslu.systems.protocol import Progress, Setting
from fstslu.systems.semicrf.decoder import best_readings, lattice_arcs
from fstslu.systems.semicrf.features import TIE_COUNT
from fstslu.systems.semicrf.trainer import train_weights
from fstslu.systems.semicrf.weights import Weights
from fstslu.systems.strategies import Strategy

_FLOOR = 5e-4


class Semicrf(Discriminative):
    """A segment is one arc of its lattice."""

    name = "semicrf"
    recipe = Recipe(
        rate=0.06,
        damping=1.0,
        dropout=0.33,
        forgetting=0.5,
        margin=2.0,
        negligible=0.05,
        swapping=0.5,
        turning=0.08,
    )

    def __init__(self, basis: Basis, bits: int, weights: Weights, strategy: Strategy) -> None:
        self.basis, self._bits, self.weights, self.strategy = basis, bits, weights, strategy
        self.buckets = _buckets(basis, bits)
        self._model = (basis.arrays, tuple(self.buckets), tuple(weights), tuple(strategy))

    @classmethod
    def train(
        cls, basis: Basis, examples: Examples, seed: int, progress: Progress, strategy: str = "two-pass-a"
    ) -> "Semicrf":
        bits, joint = bits_for(len(examples.tokens)), Strategy.blank(strategy, basis)
        lessons, report = Lessons.of(examples, seed), partial(progress, cls.name)
        weights = train_weights(basis, lessons, _buckets(basis, bits), joint, cls.recipe, seed, report)
        return cls(basis, bits, weights, joint.trained())

    def best_readings(self, texts: Sequence[str], setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return best_readings(self._model, self.basis.encode(texts, setting), _FLOOR)

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        floor = min(_FLOOR, math.exp(-beam))
        return lattice_arcs(self._model, records, costs, self.basis.labels.intent_labels, beam, floor, arcs)

    def state(self) -> State:
        return {"bits": self._bits, "weights": self.weights.state(), "strategy": self.strategy.state()}

    @classmethod
    def from_state(cls, state: State, basis: Basis) -> "Semicrf":
        sizes = _buckets(basis, state["bits"]).end, len(basis.labels.concepts) + 1, TIE_COUNT
        weights, strategy = (
            Weights.from_state(state["weights"], *sizes),
            Strategy.from_state(state["strategy"], basis),
        )
        return cls(basis, state["bits"], weights, strategy)


def _buckets(basis: Basis, bits: int) -> Buckets:
    return Buckets.after(basis.index.token_feature_count, bits)
