"""Features that join several facts. There are too many to number, so each is hashed into a bucket."""

from typing import NamedTuple

import numpy as np

from fstslu._jit import subroutine
from fstslu.features.templates import CLASS_COUNT, FIRST_CLASS, PAIR
from fstslu.features.vocabulary import BOUNDARY, CATEGORY, SHAPE, SUFFIX, WORD

REACH = 6
PER_SIDES, PER_CONTEXT, PER_INTENT = 4, 2 * REACH + 12, 5


class Buckets(NamedTuple):
    """The feature ids from `first` to `first + mask`."""

    first: int
    mask: int

    @classmethod
    def after(cls, feature_count: int, bits: int) -> "Buckets":
        """The buckets that follow the numbered features."""
        if not 0 < bits <= 24:
            raise ValueError("too many buckets")
        return cls(feature_count, (1 << bits) - 1)

    @property
    def end(self) -> int:
        """One more than the highest id."""
        return self.first + self.mask + 1


def bits_for(token_count: int) -> int:
    """Enough buckets for a corpus of this size."""
    return min(token_count.bit_length() + 3, 22)


@subroutine
def joined(buckets: Buckets, template: int, first: int, second: int) -> int:
    """The id of two facts under a template's number."""
    mixed = ((template * 1_000_003 + first) * 998_244_353 + second) * 6364136223846793005
    return buckets.first + ((mixed >> 37) & buckets.mask)


@subroutine
def field_at(sentence: np.ndarray, at: int, field: int) -> int:
    """A field of a token. Beyond either end stands the boundary."""
    return sentence[at if 0 <= at < len(sentence) else -1, field]


@subroutine
def kind_at(sentence: np.ndarray, at: int) -> int:
    """The token's category if it has one, and else its word."""
    category = field_at(sentence, at, CATEGORY)
    return -category if category else field_at(sentence, at, WORD)


@subroutine
def side_features(buckets: Buckets, sentence: np.ndarray, at: int, features: np.ndarray) -> int:
    """Write the features of the two words on each side of a token, and return their number."""
    before, after = kind_at(sentence, at - 1), kind_at(sentence, at + 1)
    features[0] = joined(buckets, 1, kind_at(sentence, at - 2), before)
    features[1] = joined(buckets, 2, after, kind_at(sentence, at + 2))
    if not sentence[at, CLASS_COUNT]:
        return 2
    features[2] = joined(buckets, 10, sentence[at, FIRST_CLASS], before)
    features[3] = joined(buckets, 11, sentence[at, FIRST_CLASS], after)
    return PER_SIDES


@subroutine
def context_features(buckets: Buckets, sentence: np.ndarray, at: int, features: np.ndarray) -> int:
    """Write `side_features` and those of a token's wider context, and return their number."""
    before, here, after = kind_at(sentence, at - 1), kind_at(sentence, at), kind_at(sentence, at + 1)
    features[0] = joined(buckets, 0, before, after)
    features[1] = joined(buckets, 3, kind_at(sentence, at - 2), here)
    features[2] = joined(buckets, 4, here, kind_at(sentence, at + 2))
    features[3] = joined(buckets, 5, field_at(sentence, at - 1, SUFFIX), 0)
    features[4] = joined(buckets, 6, field_at(sentence, at + 1, SUFFIX), 0)
    features[5] = joined(buckets, 7, sentence[at, SHAPE], before)
    features[6] = joined(buckets, 8, sentence[at, SHAPE], after)
    features[7] = joined(buckets, 9, sentence[at, PAIR], sentence[at + 1, PAIR])
    count = 8 + side_features(buckets, sentence, at, features[8:])
    return count + nearby_features(buckets, sentence, at, features[count:])


@subroutine
def nearby_features(buckets: Buckets, sentence: np.ndarray, at: int, features: np.ndarray) -> int:
    """Write a feature for each word within `REACH` of a token, on its side, and return their number."""
    count = 0
    for near in range(max(at - REACH, 0), min(at + REACH + 1, len(sentence) - 1)):
        if near != at:
            features[count] = joined(buckets, 12, kind_at(sentence, near), near < at)
            count += 1
    return count


@subroutine
def intent_features(
    buckets: Buckets, sentence: np.ndarray, at: int, intent_id: int, features: np.ndarray
) -> int:
    """Write the features of a token under one intent, and return their number."""
    features[0] = joined(buckets, 13, intent_id, sentence[at, WORD])
    features[1] = joined(buckets, 14, intent_id, sentence[at - 1, WORD] if at else BOUNDARY)
    features[2] = joined(buckets, 15, intent_id, sentence[at + 1, WORD])
    features[3] = joined(buckets, 16, intent_id, sentence[at, CATEGORY])
    features[4] = joined(buckets, 17, intent_id, kind_at(sentence, at - 2))
    return PER_INTENT


FREE_TEMPLATE = 18
"""Systems number their own templates from here."""
