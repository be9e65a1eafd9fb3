"""Trained weights, held sparse by feature."""

from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array, offsets
from fstslu._jit import subroutine


class SparseWeights(NamedTuple):
    """Feature `f` adds `values[n]` to column `columns[n]`, for `n` from `starts[f]` up to `starts[f + 1]`."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, columns: np.ndarray, values: np.ndarray, count: int) -> "SparseWeights":
        """From entries in any order, for `count` features."""
        order = features.argsort(kind="stable")
        starts = np.append(0, np.bincount(features, minlength=count).cumsum()).astype(np.int32)
        return cls(starts, columns[order].astype(np.uint32), values[order].astype(np.float32))

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, feature_count: int, column_count: int) -> "SparseWeights":
        """The weights that gave `state`."""
        columns = array(state["columns"], np.uint32, (None,), below=column_count)
        values = array(state["values"], np.float32, (len(columns),))
        return cls(offsets(state["starts"], feature_count, len(columns)), columns, values)


@subroutine
def add_weights(weights: SparseWeights, features: np.ndarray, count: int, scores: np.ndarray) -> None:
    """Add the weights of the first `count` features to the scores."""
    for slot in range(count):
        feature = np.uint32(features[slot])
        for entry in range(np.uint32(weights.starts[feature]), np.uint32(weights.starts[feature + 1])):
            scores[weights.columns[entry]] += weights.values[entry]
