"""The semi-Markov model's features: of tokens, of lexicon matches, and of segments.

A lexicon match is a token or a segment in a concept's lexicon or list, or one that a grammar rule covers.
"""

from typing import NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine, wide
from fstslu.features.class_spans import FIRST_CONCEPT_CLASS
from fstslu.features.conjunctions import (
    FREE_TEMPLATE,
    PER_SIDES,
    REACH,
    Buckets,
    field_at,
    intent_features,
    joined,
    kind_at,
    nearby_features,
    side_features,
)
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
    STRENGTHS,
    UNIGRAM,
    find_members,
)
from fstslu.features.templates import (
    ALONE,
    BEFORE,
    CLASS_COUNT,
    FIRST,
    FIRST_CLASS,
    LAST,
    MAX_CLASSES,
    PER_TOKEN,
    PLACES,
    Index,
    token_features,
)
from fstslu.features.vocabulary import CAPITAL
from fstslu.systems.semicrf.weights import PARTS, SegmentWeights, add_weights

LISTED, COVERED = KINDS * STRENGTHS, KINDS * STRENGTHS + 1
SHARED_COUNT = COVERED + 1
# A lexicon match: its segment's first token or else -1, the slot of the concept or else 0, its shared weight,
# and a feature that says the same to every concept or else -1.
START, SLOT, SHARED, _FEATURE = range(4)
_CLUES_A_TOKEN = MEMBERS_A_TOKEN + 2 * MAX_CLASSES
_PER_PLACE = PER_TOKEN + PER_SIDES + 2 * REACH + _CLUES_A_TOKEN
_MEMBER, _COVER, _BIAS, _LENGTH, _SIDES, _EDGES = range(FREE_TEMPLATE, FREE_TEMPLATE + 6)
_CAPITALS, _BEFORE_AND_LENGTH, _BEFORE_AND_LAST, _FIRST_AND_AFTER = range(_EDGES + 1, _EDGES + 5)


class FeatureBuffer(NamedTuple):
    """Work space. Token `n` has `counts[n]` features, and the matches from `match_starts[n]` end at it.

    `dropout_mask` holds a salt, and the bound below which a feature's hash hides it.
    `base` scores each token under
    every intent, `scores` under one, and `segment` scores one segment. `active` holds passing features.
    """

    index: Index  # type: ignore[assignment]
    buckets: Buckets
    features: np.ndarray
    counts: np.ndarray
    members: np.ndarray
    lexicon_matches: np.ndarray
    match_starts: np.ndarray
    dropout_mask: np.ndarray
    base: np.ndarray
    scores: np.ndarray
    segment: np.ndarray
    active: np.ndarray
    looks_far: bool
    """Without intents to tell what a sentence is about, its further words must."""


@kernel
def new_buffer(
    index: Index, buckets: Buckets, length: int, slot_count: int, intent_count: int
) -> FeatureBuffer:
    """Allocate the work space, with no feature hidden."""
    scores = np.empty((2 * length + 1, slot_count, PARTS), np.float32)
    features, counts = np.empty((length + 1, _PER_PLACE), np.int32), np.empty((2, length + 1), np.int32)
    lexicon_matches = np.empty((2, length * _CLUES_A_TOKEN, 5), np.int32)
    token_scores = scores[:length], scores[length : 2 * length]
    dropout_mask = np.zeros(2, np.int64)
    return FeatureBuffer(
        index,
        buckets,
        features,
        counts[0],
        lexicon_matches[0],
        lexicon_matches[1],
        counts[1],
        dropout_mask,
        token_scores[0],
        token_scores[1],
        scores[-1],
        features[-1],
        intent_count < 2,
    )


@subroutine
def _is_seen(buffer: FeatureBuffer, feature: int) -> bool:
    return (
        (feature + buffer.dropout_mask[0]) * 6364136223846793005 >> 20
    ) * 2685821657736338717 >> 40 & 0xFFFF >= buffer.dropout_mask[1]


@subroutine
def _thinned(buffer: FeatureBuffer, features: np.ndarray, count: int, place: int) -> int:
    if not buffer.dropout_mask[1]:
        return count
    kept = 0
    for at in range(count):
        features[kept] = features[at]
        kept += _is_seen(buffer, features[at] + (place << 24))
    return kept


@subroutine
def _add_clue(
    buffer: FeatureBuffer, count: int, start: int, slot: int, shared_weight: int, feature: int
) -> int:
    match = buffer.lexicon_matches[count]
    match[START], match[SLOT], match[SHARED], match[_FEATURE] = start, slot, shared_weight, feature
    return count + _is_seen(buffer, shared_weight + (count << 32))


@subroutine
def _hint_start(sentence: np.ndarray, last: int, kind: int) -> int:
    for at in range(last - 1, -1, -1):
        for slot in range(sentence[at, CLASS_COUNT]):
            if sentence[at, FIRST_CLASS + slot] == PLACES * kind + FIRST:
                return at
    return 0


@subroutine
def _find_clues(buffer: FeatureBuffer, sentence: np.ndarray, tags: np.ndarray) -> None:
    member_count = find_members(buffer.index.lexicon, buffer.index.directory, sentence, tags, buffer.members)
    count = done = wide(0)
    for at in range(len(sentence) - 1):
        buffer.match_starts[at] = count
        while done < member_count and buffer.members[done, LAST_TOKEN] == at:
            member, start, feature = buffer.members[done], wide(-1), wide(-1)
            kind, share = member[KIND], member[STRENGTH] % SHARES
            if kind == ENTRY:
                start = member[FIRST_TOKEN]
            if kind <= UNIGRAM and share:
                feature = joined(buffer.buckets, _MEMBER, member[CONCEPT], 2 * kind + (share > 2))
            count = _add_clue(
                buffer, count, start, member[CONCEPT] + 1, kind * STRENGTHS + member[STRENGTH], feature
            )
            done += 1
        for class_span in sentence[at, FIRST_CLASS : FIRST_CLASS + sentence[at, CLASS_COUNT]]:
            kind, place = class_span // PLACES, class_span % PLACES
            slot = max(kind - FIRST_CONCEPT_CLASS + 1, 0)
            if slot and place < BEFORE:
                count = _add_clue(buffer, count, -1, slot, LISTED, -1)
            if place in (ALONE, LAST):
                start = at if place == ALONE else _hint_start(sentence, at, kind)
                count = _add_clue(
                    buffer, count, start, slot, COVERED, joined(buffer.buckets, _COVER, kind, 0)
                )
    buffer.match_starts[len(sentence) - 1] = count


@subroutine
def _apply_clues(
    buffer: FeatureBuffer,
    weights: SegmentWeights,
    start: int,
    at: int,
    features: np.ndarray,
    count: int,
    scores: np.ndarray,
) -> int:
    """Score the lexicon matches of a token or a segment afresh, and add them to the first `count`."""
    for slot in range(len(scores)):
        for part in range(PARTS):
            scores[slot, part] = 0.0
    for number in range(buffer.match_starts[at], buffer.match_starts[at + 1]):
        match = buffer.lexicon_matches[number]
        if match[START] == start:
            features[count] = match[_FEATURE]
            count += match[_FEATURE] >= 0
            for part in range(PARTS if match[SLOT] else 0):
                scores[match[SLOT], part] += weights.shared_weights[match[SHARED], 0, part]
    return count


@subroutine
def extract(buffer: FeatureBuffer, weights: SegmentWeights, sentence: np.ndarray, tags: np.ndarray) -> None:
    """Fill in the lexicon matches, the tokens' features and `base`. `tags` are as for `find_members`."""
    _find_clues(buffer, sentence, tags)
    for at in range(len(sentence) - 1):
        features = buffer.features[at]
        count = token_features(buffer.index, sentence, at, features)
        count += side_features(buffer.buckets, sentence, at, features[count:])
        if buffer.looks_far:
            count += nearby_features(buffer.buckets, sentence, at, features[count:])
        count = _apply_clues(buffer, weights, -1, at, features, count, buffer.base[at])
        buffer.counts[at] = _thinned(buffer, features, count, at)
        add_weights(weights, features, buffer.counts[at], buffer.base[at])


@subroutine
def group_features(buffer: FeatureBuffer, sentence: np.ndarray, at: int, intent_id: int) -> int:
    """Write to `active` a token's features under one intent, and return their number."""
    count = intent_features(buffer.buckets, sentence, at, intent_id, buffer.active)
    buffer.active[count] = joined(buffer.buckets, _BIAS, intent_id, 0)
    return _thinned(buffer, buffer.active, count + 1, at)


@subroutine
def score_group(buffer: FeatureBuffer, weights: SegmentWeights, sentence: np.ndarray, intent_id: int) -> None:
    """Fill in `scores`."""
    for at in range(len(sentence) - 1):
        base, scores = buffer.base[at], buffer.scores[at]
        for slot in range(len(scores)):
            for part in range(PARTS):
                scores[slot, part] = base[slot, part]
        add_weights(weights, buffer.active, group_features(buffer, sentence, at, intent_id), scores)


@subroutine
def score_segment(
    buffer: FeatureBuffer, weights: SegmentWeights, sentence: np.ndarray, first: int, last: int
) -> int:
    """Fill in `segment`, write its features to `active`, and return their number."""
    buckets, features, length = buffer.buckets, buffer.active, last - first + 1
    before, after = kind_at(sentence, first - 1), kind_at(sentence, last + 1)
    features[0] = joined(buckets, _LENGTH, min(length, 5) + (length > 7), 0)
    features[1] = joined(buckets, _SIDES, before, after)
    features[2] = joined(buckets, _BEFORE_AND_LENGTH, before, min(length, 4))
    features[3] = joined(
        buckets, _EDGES, kind_at(sentence, first), kind_at(sentence, last) * 2 + (length > 1)
    )
    features[4] = joined(buckets, _BEFORE_AND_LAST, before, kind_at(sentence, last))
    features[5] = joined(buckets, _FIRST_AND_AFTER, kind_at(sentence, first), after)
    capitals = 0
    for at in (first - 1, first + 0, last + 0, last + 1):
        capitals = 2 * capitals + field_at(sentence, at, CAPITAL)
    features[6] = joined(buckets, _CAPITALS, capitals, 0)
    count = _apply_clues(buffer, weights, first, last, features, 6 + (capitals > 0), buffer.segment)
    count = _thinned(buffer, features, count, last)
    add_weights(weights, features, count, buffer.segment)
    return count
