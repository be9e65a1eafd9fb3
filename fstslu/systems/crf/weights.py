"""A trained chain model's weights, held sparse."""

from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import subroutine
from fstslu.features.tagset import TagSet
from fstslu.features.templates import Index, token_features
from fstslu.systems.crf.trellis import well_formed
from fstslu.systems.sparse import SparseWeights, add_weights


class ChainWeights(NamedTuple):
    """`bias` has a weight for each (intent, tag) state, and `steps` the exponential of each transition's."""

    features: SparseWeights
    bias: np.ndarray
    steps: np.ndarray

    @classmethod
    def from_dense(
        cls, rows: np.ndarray, dense: np.ndarray, bias: np.ndarray, transitions: np.ndarray, smallest: float
    ) -> "ChainWeights":
        """Keep the weights above `smallest` in size. Feature `f` has those of `dense[rows[f]]`."""
        owners = np.zeros(len(dense), np.int32)
        owners[rows] = np.arange(len(rows))
        kept_rows, tags = np.nonzero((dense > smallest) | (dense < -smallest))
        steps = np.exp(transitions) * well_formed(dense.shape[1])
        return cls(
            SparseWeights.of(owners[kept_rows], tags, dense[kept_rows, tags], len(rows)), bias.copy(), steps
        )

    def state(self) -> State:
        """What a model file holds."""
        return {**self._asdict(), "features": self.features.state()}

    @classmethod
    def from_state(cls, state: State, index: Index, labels: TagSet) -> "ChainWeights":
        """The weights that gave `state`."""
        steps = array(state["steps"], np.float32, (labels.tag_count + 1,) * 2)
        if ((steps > 0) != well_formed(labels.tag_count)).any():
            raise ValueError("transitions do not fit the tags")
        return cls(
            SparseWeights.from_state(state["features"], index.token_feature_count, labels.tag_count),
            array(state["bias"], np.float32, (len(labels.states[1]),)),
            steps,
        )


@subroutine
def score_tokens(
    weights: SparseWeights, index: Index, sentence: np.ndarray, features: np.ndarray, scores: np.ndarray
) -> None:
    """Write every tag's score at every token. They serve all intents."""
    for at in range(len(sentence) - 1):
        row = scores[at]
        for tag in range(len(row)):
            row[tag] = 0.0
        add_weights(weights, features, token_features(index, sentence, at, features), row)
