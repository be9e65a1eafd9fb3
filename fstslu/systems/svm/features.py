"""What a machine sees of a token. Each part is worked out as seldom as it can be."""

import numpy as np

from fstslu._jit import subroutine
from fstslu.features.conjunctions import (
    FREE_TEMPLATE,
    PER_CONTEXT,
    PER_INTENT,
    Buckets,
    context_features,
    joined,
    kind_at,
)
from fstslu.features.templates import PER_TOKEN, Index, token_features

PER_HISTORY = 5
PER_SAMPLE = PER_TOKEN + PER_CONTEXT + PER_INTENT + PER_HISTORY


@subroutine
def word_features(index: Index, buckets: Buckets, sentence: np.ndarray, at: int, features: np.ndarray) -> int:
    """Write the features that hold under every intent and history, and return their number."""
    count = token_features(index, sentence, at, features)
    return count + context_features(buckets, sentence, at, features[count:])


@subroutine
def history_features(
    buckets: Buckets, sentence: np.ndarray, at: int, tag: int, earlier: int, features: np.ndarray
) -> int:
    """Write the features of the previous tag and of the last opening tag, and return their number."""
    features[0] = joined(buckets, FREE_TEMPLATE, tag, 0)
    features[1] = joined(buckets, FREE_TEMPLATE + 1, tag == 0, earlier)
    features[2] = joined(buckets, FREE_TEMPLATE + 2, tag, kind_at(sentence, at))
    features[3] = joined(buckets, FREE_TEMPLATE + 3, tag, kind_at(sentence, at - 1))
    features[4] = joined(buckets, FREE_TEMPLATE + 4, tag, kind_at(sentence, at + 1))
    return PER_HISTORY
