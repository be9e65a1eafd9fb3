"""The intent classifier's features: `sentence_features`, then the length and the lexicons' members."""

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.lexicon import (
    CONCEPT,
    ENTRY,
    FIRST_TOKEN,
    KIND,
    KINDS,
    LAST_TOKEN,
    MEMBERS_A_TOKEN,
    SHARES,
    STRENGTH,
    find_members,
)
from fstslu.features.templates import PER_ROW, PER_TOKEN, SEEN, Index, add_once, find_pairs, sentence_features
from fstslu.features.vocabulary import WORD

_LENGTHS = 13
_MEMBER_CELLS = STRENGTH + 1
_PER_ROW = PER_ROW + 8
_WORD_SIZE, _PAIR_SIZE = 1.2, 0.8


def feature_sizes(index: Index) -> np.ndarray:
    """The value of each feature, before its rarity is counted."""
    neighbours = _neighbour_count(index)
    sizes = np.ones(
        index.sentence_feature_count + _LENGTHS + KINDS * index.class_count + neighbours, np.float32
    )
    first_pair = index.attribute_count + len(index.pair_starts)
    sizes[index.attribute_count : first_pair] = _WORD_SIZE
    sizes[first_pair : first_pair + len(index.pair_seconds)] = _PAIR_SIZE
    return sizes


@kernel
def _neighbour_count(index: Index) -> int:
    """How many ids the pairs of a concept and the word beside it are hashed to."""
    return len(index.lexicon) // 4 + 64 if len(index.lexicon) else 0


@subroutine
def feature_room(rows: int) -> int:
    """How many cells the features of a sentence need, or those of one token, work space included."""
    return (_PER_ROW + _MEMBER_CELLS * MEMBERS_A_TOKEN) * rows + PER_TOKEN + SEEN


@subroutine
def intent_features(index: Index, sentence: np.ndarray, tags: np.ndarray, features: np.ndarray) -> int:
    """Write a sentence's distinct features and return their number. `tags` are as for `find_members`."""
    count, seen = sentence_features(index, sentence, features), features[-SEEN:]
    base = index.attribute_count + len(index.pair_starts) + len(index.pair_seconds) + index.class_count
    features[count] = base + min(len(sentence), _LENGTHS) - 1
    count, base = count + 1, base + _LENGTHS
    room, rows = _PER_ROW * len(sentence), MEMBERS_A_TOKEN * len(sentence)
    members = features[room : room + _MEMBER_CELLS * rows].reshape(rows, _MEMBER_CELLS)
    first_neighbour, neighbours = base + KINDS * index.class_count, _neighbour_count(index)
    for at in range(find_members(index.lexicon, index.directory, sentence, tags, members)):
        concept, kind = members[at, CONCEPT], members[at, KIND]
        # A phrase that mostly occurs outside the concept says little.
        if members[at, STRENGTH] % SHARES < SHARES // 2 or count + 3 > room:
            continue
        count = add_once(features, count, seen, base + KINDS * concept + kind)
        if kind == ENTRY:
            for side, near in enumerate((members[at, FIRST_TOKEN] - 1, members[at, LAST_TOKEN] + 1)):
                hashed = (sentence[near, WORD] * 1_000_003 + 2 * concept + side) * 2654435761 >> 12
                count = add_once(features, count, seen, first_neighbour + hashed % neighbours)
    return count


@kernel
def feature_lists(
    index: Index, tokens: np.ndarray, starts: np.ndarray, tags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The features of training sentences, end to end, and where each sentence's start."""
    found, ends = np.empty(_PER_ROW * len(tokens), np.int32), np.zeros(len(starts), np.int64)
    for number in range(len(starts) - 1):
        rows = slice(starts[number], starts[number + 1])
        features = np.empty(feature_room(rows.stop - rows.start), np.int32)
        find_pairs(index, tokens[rows])
        count = intent_features(index, tokens[rows], tags[rows], features)
        for at in range(count):
            found[ends[number] + at] = features[at]
        ends[number + 1] = ends[number] + count
    return found[: ends[-1]], ends
