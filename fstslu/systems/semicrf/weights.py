"""The weights of a semi-Markov model.

A feature has an entry for each slot that it bears on: slot 0 is every concept, and slot `c + 1` concept `c`.
Words outside concepts score 0. An entry has a weight for each part of a segment.
"""

from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array, offsets
from fstslu._jit import subroutine

OPENING, LATER, CLOSING, ANY = range(PARTS := 4)
"""The first token, each further one, the last one, and each one. A segment's own features use `CLOSING`."""


class SegmentWeights(NamedTuple):
    """Feature `f` has the entries from `starts[f]` up to `ends[f]`, with `slots` and `values[:, 0]`.

    `shared_weights[:, 0]` holds the weights that serve whichever concept a lexicon match names.
    `steps` has the exponentials of
    the transitions between slots, where 0 is no concept and the last is the sentence's edge.
    """

    starts: np.ndarray
    ends: np.ndarray
    slots: np.ndarray
    values: np.ndarray
    shared_weights: np.ndarray
    steps: np.ndarray

    def state(self) -> State:
        """What a model file holds."""
        features = np.flatnonzero(self.ends > self.starts).astype(np.int32)
        return {
            "features": features,
            "sizes": (self.ends - self.starts)[features].astype(np.uint16),
            "slots": self.slots,
            "values": self.values.astype(np.float16),
            "ties": self.shared_weights,
            "steps": self.steps,
        }

    @classmethod
    def from_state(
        cls, state: State, feature_count: int, slot_count: int, tie_count: int
    ) -> "SegmentWeights":
        """The weights that gave `state`."""
        slots = array(state["slots"], np.uint16, (None,), below=slot_count)
        starts = np.zeros(feature_count + 1, np.int32)
        features = array(state["features"], np.int32, (None,), below=feature_count)
        starts[features + 1] = array(state["sizes"], np.uint16, (len(features),))
        starts = offsets(starts.cumsum(out=starts), feature_count, len(slots))
        values = array(state["values"].astype(np.float32), np.float32, (len(slots), 1, PARTS))
        steps = array(state["steps"], np.float32, (slot_count + 1,) * 2)
        if steps.min() <= 0:
            raise ValueError("a transition is missing")
        shared_weights = array(state["ties"], np.float32, (tie_count, 1, PARTS))
        return cls(starts[:-1], starts[1:], slots, values, shared_weights, steps)


@subroutine
def add_weights(weights: SegmentWeights, features: np.ndarray, count: int, scores: np.ndarray) -> None:
    """Add the weights of the first `count` features to the scores, which are by slot and part."""
    for at in range(count):
        feature = np.uint32(features[at])
        for entry in range(np.uint32(weights.starts[feature]), np.uint32(weights.ends[feature])):
            slot, values = weights.slots[entry], weights.values
            opening, later = scores[slot, 0] + values[entry, 0, 0], scores[slot, 1] + values[entry, 0, 1]
            closing, each = scores[slot, 2] + values[entry, 0, 2], scores[slot, 3] + values[entry, 0, 3]
            scores[slot, 0], scores[slot, 1], scores[slot, 2], scores[slot, 3] = opening, later, closing, each
