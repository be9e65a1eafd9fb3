"""A trained chain model's weights, held sparse."""

from typing import NamedTuple

import numpy as np

from fstslu.features.templates import Index, token_features
from fstslu.jit import subroutine
from fstslu.storage import State, array, offsets
from fstslu.systems.crf.trellis import well_formed
from fstslu.systems.labels import Labels


class Weights(NamedTuple):
    """Feature `f` adds `values[n]` to tag `tags[n]`, for `n` from `starts[f]` up to `starts[f + 1]`.

    `bias` has a weight for each (intent, tag) state, and `steps` the exponential of each transition's.
    """

    starts: np.ndarray
    tags: np.ndarray
    values: np.ndarray
    bias: np.ndarray
    steps: np.ndarray

    @classmethod
    def from_dense(
        cls, rows: np.ndarray, dense: np.ndarray, bias: np.ndarray, transitions: np.ndarray, smallest: float
    ) -> "Weights":
        """Keep the weights above `smallest` in size. Feature `f` has those of `dense[rows[f]]`."""
        owners = np.zeros(len(dense), np.int32)
        owners[rows] = np.arange(len(rows))
        kept_rows, tags = np.nonzero((dense > smallest) | (dense < -smallest))
        order = owners[kept_rows].argsort(kind="stable")
        starts = np.append(0, np.bincount(owners[kept_rows], minlength=len(rows)).cumsum())
        steps = np.exp(transitions) * well_formed(dense.shape[1])
        values = dense[kept_rows, tags][order]
        return cls(starts.astype(np.int32), tags[order].astype(np.uint16), values, bias.copy(), steps)

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, index: Index, labels: Labels) -> "Weights":
        """The weights that gave `state`."""
        tags = array(state["tags"], np.uint16, (None,), below=labels.tag_count)
        steps = array(state["steps"], np.float32, (labels.tag_count + 1,) * 2)
        if ((steps > 0) != well_formed(labels.tag_count)).any():
            raise ValueError("transitions do not fit the tags")
        return cls(
            offsets(state["starts"], index.token_feature_count, len(tags)),
            tags,
            array(state["values"], np.float32, (len(tags),)),
            array(state["bias"], np.float32, (len(labels.states[1]),)),
            steps,
        )


@subroutine
def score_tokens(
    weights: Weights, index: Index, sentence: np.ndarray, features: np.ndarray, scores: np.ndarray
) -> None:
    """Write every tag's score at every token. They serve all intents."""
    for at in range(len(sentence) - 1):
        row = scores[at]
        for tag in range(len(row)):
            row[tag] = 0.0
        for slot in range(token_features(index, sentence, at, features)):
            feature = features[slot]
            for entry in range(np.uint32(weights.starts[feature]), np.uint32(weights.starts[feature + 1])):
                row[weights.tags[entry]] += weights.values[entry]
