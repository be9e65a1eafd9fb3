"""`svm`: a linear SVM for each pair of tags, and a weighted vote among them."""

from functools import partial

import numpy as np

from fstslu._io.storage import State, array
from fstslu.features.conjunctions import Buckets, bits_for
from fstslu.features.examples import Examples
from fstslu.systems.base import Progress
from fstslu.systems.discriminative import Discriminative
from fstslu.systems.frontend import Frontend
from fstslu.systems.sparse import SparseWeights
from fstslu.systems.svm.decoder import lattice_arcs
from fstslu.systems.svm.trainer import train_machines


class Svm(Discriminative):
    """Machine `n`, which is column `n` of the weights, is positive for the first tag of `pairs[n]`."""

    name = "svm"

    def __init__(self, frontend: Frontend, bits: int, pairs: np.ndarray, weights: SparseWeights) -> None:
        self.frontend, self._bits, self._pairs, self._weights = frontend, bits, pairs, weights
        # Tags that never met in training share a last machine, which has no opinion.
        machines = np.full((frontend.labels.tag_count,) * 2, len(pairs), np.int32)
        machines[pairs[:, 0], pairs[:, 1]] = np.arange(len(pairs))
        buckets = Buckets.after(frontend.index.token_feature_count, bits)
        self._model = (frontend.arrays, tuple(buckets), tuple(weights), machines, len(pairs) + 1)

    @classmethod
    def train(cls, frontend: Frontend, examples: Examples, seed: int, progress: Progress) -> "Svm":
        bits = bits_for(len(examples.tokens))
        buckets = Buckets.after(frontend.index.token_feature_count, bits)
        return cls(
            frontend, bits, *train_machines(frontend, examples, buckets, seed, partial(progress, cls.name))
        )

    def write_arcs(self, records: bytes, costs: np.ndarray, beam: float, arcs: np.ndarray) -> tuple[int, int]:
        return lattice_arcs(self._model, records, costs, self.frontend.labels.intent_labels, beam, arcs)

    def state(self) -> State:
        return {"bits": self._bits, "pairs": self._pairs, "weights": self._weights.state()}

    @classmethod
    def from_state(cls, state: State, frontend: Frontend) -> "Svm":
        pairs = array(state["pairs"], np.int32, (None, 2), below=frontend.labels.tag_count)
        features = Buckets.after(frontend.index.token_feature_count, state["bits"]).end
        return cls(
            frontend, state["bits"], pairs, SparseWeights.from_state(state["weights"], features, len(pairs))
        )
