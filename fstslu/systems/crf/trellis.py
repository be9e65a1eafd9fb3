"""Dynamic programming over the tags of one sentence under one intent.

States are numbered within the intent as tags are: 0 is no concept, odd ones open a concept, and
the even one after each continues it. Scores are held as their exponentials and rescaled at each
position, which takes one `exp` a state and none a transition.
"""

import math
from typing import NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import kernel, subroutine
from fstslu.features.tagset import TagSet
from fstslu.features.templates import Index, token_features
from fstslu.systems.sparse import SparseWeights, add_weights

# Keeps every well-formed path above zero, whatever the weights.
_LOWEST_SCORE = -80.0


class Trellis(NamedTuple):
    """Work space for a sentence of up to `length` tokens and an intent of up to `size` states.

    `steps[p, s]` is the potential of going from `p` to `s`, and `reverse` is its transpose. In both,
    index `size` stands for the sentence's edge. `potentials`, `forward` and `backward` have a row a token.
    """

    steps: np.ndarray
    reverse: np.ndarray
    potentials: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    scales: np.ndarray


@kernel
def new_trellis(length: int, size: int) -> Trellis:
    """Allocate the work space."""
    steps, rows = np.empty((2, size + 1, size + 1)), np.empty((3, length, size))
    return Trellis(steps[0], steps[1], rows[0], rows[1], rows[2], np.empty(length + 1))


def well_formed(tag_count: int) -> np.ndarray:
    """Which transitions exist, with the edge as the last tag: a concept continues only after itself."""
    allowed = np.ones((tag_count + 1, tag_count + 1), bool)
    for tag in range(2, tag_count, 2):
        allowed[:, tag] = False
        allowed[tag - 1 : tag + 1, tag] = True
    return allowed


@subroutine
def load(
    trellis: Trellis, scores: np.ndarray, length: int, bias: np.ndarray, steps: np.ndarray, tags: np.ndarray
) -> float:
    """Take an intent's `tags` out of the scores and the exponentiated transitions of all tags.

    Returns what has been taken off every path's score.
    """
    size, edge, offset = len(tags), len(steps) - 1, 0.0
    for source in range(size + 1):
        row = steps[tags[source] if source < size else edge]
        for target in range(size + 1):
            step = row[tags[target] if target < size else edge]
            trellis.steps[source, target] = trellis.reverse[target, source] = step
    for at in range(length):
        row, best = trellis.potentials[at], -math.inf
        for state in range(size):
            row[state] = scores[at, tags[state]] + bias[state]
            best = max(best, row[state])
        for state in range(size):
            row[state] = math.exp(max(row[state] - best, _LOWEST_SCORE))
        offset += best
    return offset


@subroutine
def normalise_locally(trellis: Trellis, length: int, size: int) -> None:
    """After `load`, make each tag's probability given the one before it sum to one, as `logpos` has it.

    The sum depends on the earlier tag alone, so it divides that tag's potential.
    """
    for at in range(1, length):
        totals = trellis.forward[at]
        for state in range(size):
            totals[state] = 0.0
        for state in range(size):
            _spread(trellis.potentials[at, state], trellis.reverse[state], totals, size, True)
        for state in range(size):
            trellis.potentials[at - 1, state] /= totals[state]


@subroutine
def _spread(weight: float, steps: np.ndarray, into: np.ndarray, size: int, summed: bool) -> None:
    if summed:
        for state in range(size):
            into[state] += weight * steps[state]
    else:
        for state in range(size):
            through = weight * steps[state]
            into[state] = through if through > into[state] else into[state]


@subroutine
def run_forward(trellis: Trellis, length: int, size: int, summed: bool, floor: float) -> float:
    """Fill `forward` and `scales`, and return the log of all paths' potential, or of the best one's.

    A state whose share at its position is `floor` or less is not extended.
    """
    log_total, product = 0.0, 1.0
    for at in range(length):
        row = trellis.forward[at]
        for state in range(size):
            row[state] = trellis.steps[size, state] if at == 0 else 0.0
        for source in range(size if at else 0):
            if trellis.forward[at - 1, source] > floor:
                _spread(trellis.forward[at - 1, source], trellis.steps[source], row, size, summed)
        scale = 0.0
        for state in range(size):
            row[state] *= trellis.potentials[at, state]
            scale += row[state]
        for state in range(size):
            row[state] /= scale
        trellis.scales[at] = scale
        product *= scale
        if not 1e-100 < product < 1e100:
            log_total, product = log_total + math.log(product), 1.0
    scale = 0.0
    for state in range(size):
        ending = trellis.forward[length - 1, state] * trellis.reverse[size, state]
        scale = scale + ending if summed else max(scale, ending)
    trellis.scales[length] = scale
    return log_total + math.log(product * scale)


@subroutine
def run_backward(trellis: Trellis, length: int, size: int, summed: bool, floor: float) -> None:
    """Fill `backward` after `run_forward`, so that their product is a state's posterior.

    Where not `summed`, the product is the best path through the state over the best path.
    """
    for state in range(size):
        trellis.backward[length - 1, state] = trellis.reverse[size, state] / trellis.scales[length]
    for at in range(length - 1, 0, -1):
        row = trellis.backward[at - 1]
        for state in range(size):
            row[state] = 0.0
        for target in range(size):
            if trellis.forward[at, target] * trellis.backward[at, target] > floor:
                _spread(onward(trellis, at, target), trellis.reverse[target], row, size, summed)


@subroutine
def onward(trellis: Trellis, at: int, state: int) -> float:
    """The scaled potential of everything from entering `state` at a position to the end."""
    return trellis.potentials[at, state] * trellis.backward[at, state] / trellis.scales[at]


@subroutine
def trace_best(trellis: Trellis, length: int, size: int, path: np.ndarray) -> None:
    """Write the best path's states after a `run_forward` that was not summed. The lowest state wins a tie."""
    following = size
    for at in range(length - 1, -1, -1):
        best, path[at] = 0.0, 0
        for state in range(size):
            through = trellis.forward[at, state] * trellis.reverse[following, state]
            if through > best:
                best, path[at] = through, state
        following = path[at]


@subroutine
def span_posterior(trellis: Trellis, length: int, size: int, opening: int, first: int, last: int) -> float:
    """The posterior of a concept over exactly the tokens `first` to `last`, after both summed sweeps."""
    mass, state = trellis.forward[first, opening], opening
    for at in range(first + 1, last + 1):
        mass *= trellis.steps[state, opening + 1] * trellis.potentials[at, opening + 1] / trellis.scales[at]
        state = opening + 1
    leaving = trellis.backward[last, state]
    if last + 1 < length:
        leaving -= trellis.steps[state, opening + 1] * onward(trellis, last + 1, opening + 1)
    return mass * max(leaving, 0.0)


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
