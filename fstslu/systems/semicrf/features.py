"""What the semi-Markov model sees of a sentence: its tokens' features, its clues, and its segments' features.

A clue says that a token or a segment is in a concept's lexicon or list, or that a grammar rule covers it.
"""

from typing import NamedTuple

import numpy as np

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
from fstslu.features.hints import FIRST_CONCEPT_CLASS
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
    FIRST,
    FIRST_HINT,
    HINT_COUNT,
    LAST,
    MAX_HINTS,
    PER_TOKEN,
    PLACES,
    Index,
    token_features,
)
from fstslu.features.vocabulary import CAPITAL
from fstslu.jit import kernel, subroutine, wide
from fstslu.systems.semicrf.weights import PARTS, Weights, add_weights

LISTED, COVERED = KINDS * STRENGTHS, KINDS * STRENGTHS + 1
TIE_COUNT = COVERED + 1
# A clue: its segment's first token or else -1, the slot of the concept that it names or else 0, its tie,
# and a feature that says the same to every concept or else -1.
START, SLOT, TIE, _FEATURE = range(4)
_CLUES_A_TOKEN = MEMBERS_A_TOKEN + 2 * MAX_HINTS
_PER_PLACE = PER_TOKEN + PER_SIDES + 2 * REACH + _CLUES_A_TOKEN
_MEMBER, _COVER, _BIAS, _LENGTH, _SIDES, _EDGES = range(FREE_TEMPLATE, FREE_TEMPLATE + 6)
_CAPITALS, _BEFORE_AND_LENGTH, _BEFORE_AND_LAST, _FIRST_AND_AFTER = range(_EDGES + 1, _EDGES + 5)


class View(NamedTuple):
    """Work space. Token `n` has `counts[n]` features, and the clues from `clue_starts[n]` end at it.

    `veil` holds a salt, and the bound below which a feature's hash hides it. `base` scores each token under
    every intent, `scores` under one, and `segment` scores one segment. `active` holds passing features.
    """

    index: Index  # type: ignore[assignment]
    buckets: Buckets
    features: np.ndarray
    counts: np.ndarray
    members: np.ndarray
    clues: np.ndarray
    clue_starts: np.ndarray
    veil: np.ndarray
    base: np.ndarray
    scores: np.ndarray
    segment: np.ndarray
    active: np.ndarray
    looks_far: bool
    """Without intents to tell what a sentence is about, its further words must."""


@kernel
def new_view(index: Index, buckets: Buckets, length: int, slot_count: int, intent_count: int) -> View:
    """Allocate the work space, with no feature hidden."""
    scores = np.empty((2 * length + 1, slot_count, PARTS), np.float32)
    features, counts = np.empty((length + 1, _PER_PLACE), np.int32), np.empty((2, length + 1), np.int32)
    clues = np.empty((2, length * _CLUES_A_TOKEN, 5), np.int32)
    token_scores = scores[:length], scores[length : 2 * length]
    veil = np.zeros(2, np.int64)
    return View(
        index,
        buckets,
        features,
        counts[0],
        clues[0],
        clues[1],
        counts[1],
        veil,
        token_scores[0],
        token_scores[1],
        scores[-1],
        features[-1],
        intent_count < 2,
    )


@subroutine
def _is_seen(view: View, feature: int) -> bool:
    return (
        (feature + view.veil[0]) * 6364136223846793005 >> 20
    ) * 2685821657736338717 >> 40 & 0xFFFF >= view.veil[1]


@subroutine
def _thinned(view: View, features: np.ndarray, count: int, place: int) -> int:
    if not view.veil[1]:
        return count
    kept = 0
    for at in range(count):
        features[kept] = features[at]
        kept += _is_seen(view, features[at] + (place << 24))
    return kept


@subroutine
def _add_clue(view: View, count: int, start: int, slot: int, tie: int, feature: int) -> int:
    clue = view.clues[count]
    clue[START], clue[SLOT], clue[TIE], clue[_FEATURE] = start, slot, tie, feature
    return count + _is_seen(view, tie + (count << 32))


@subroutine
def _hint_start(sentence: np.ndarray, last: int, kind: int) -> int:
    for at in range(last - 1, -1, -1):
        for slot in range(sentence[at, HINT_COUNT]):
            if sentence[at, FIRST_HINT + slot] == PLACES * kind + FIRST:
                return at
    return 0


@subroutine
def _find_clues(view: View, sentence: np.ndarray, tags: np.ndarray) -> None:
    member_count = find_members(view.index.lexicon, view.index.directory, sentence, tags, view.members)
    count = done = wide(0)
    for at in range(len(sentence) - 1):
        view.clue_starts[at] = count
        while done < member_count and view.members[done, LAST_TOKEN] == at:
            member, start, feature = view.members[done], wide(-1), wide(-1)
            kind, share = member[KIND], member[STRENGTH] % SHARES
            if kind == ENTRY:
                start = member[FIRST_TOKEN]
            if kind <= UNIGRAM and share:
                feature = joined(view.buckets, _MEMBER, member[CONCEPT], 2 * kind + (share > 2))
            count = _add_clue(
                view, count, start, member[CONCEPT] + 1, kind * STRENGTHS + member[STRENGTH], feature
            )
            done += 1
        for hint in sentence[at, FIRST_HINT : FIRST_HINT + sentence[at, HINT_COUNT]]:
            kind, place = hint // PLACES, hint % PLACES
            slot = max(kind - FIRST_CONCEPT_CLASS + 1, 0)
            if slot and place < BEFORE:
                count = _add_clue(view, count, -1, slot, LISTED, -1)
            if place in (ALONE, LAST):
                start = at if place == ALONE else _hint_start(sentence, at, kind)
                count = _add_clue(view, count, start, slot, COVERED, joined(view.buckets, _COVER, kind, 0))
    view.clue_starts[len(sentence) - 1] = count


@subroutine
def _apply_clues(
    view: View, weights: Weights, start: int, at: int, features: np.ndarray, count: int, scores: np.ndarray
) -> int:
    """Score the clues of a token or a segment afresh, and add their features to the first `count`."""
    for slot in range(len(scores)):
        for part in range(PARTS):
            scores[slot, part] = 0.0
    for number in range(view.clue_starts[at], view.clue_starts[at + 1]):
        clue = view.clues[number]
        if clue[START] == start:
            features[count] = clue[_FEATURE]
            count += clue[_FEATURE] >= 0
            for part in range(PARTS if clue[SLOT] else 0):
                scores[clue[SLOT], part] += weights.ties[clue[TIE], 0, part]
    return count


@subroutine
def look(view: View, weights: Weights, sentence: np.ndarray, tags: np.ndarray) -> None:
    """Fill in the clues, the tokens' features and `base`. `tags` are as for `find_members`."""
    _find_clues(view, sentence, tags)
    for at in range(len(sentence) - 1):
        features = view.features[at]
        count = token_features(view.index, sentence, at, features)
        count += side_features(view.buckets, sentence, at, features[count:])
        if view.looks_far:
            count += nearby_features(view.buckets, sentence, at, features[count:])
        count = _apply_clues(view, weights, -1, at, features, count, view.base[at])
        view.counts[at] = _thinned(view, features, count, at)
        add_weights(weights, features, view.counts[at], view.base[at])


@subroutine
def group_features(view: View, sentence: np.ndarray, at: int, group: int) -> int:
    """Write to `active` a token's features under one intent, and return their number."""
    count = intent_features(view.buckets, sentence, at, group, view.active)
    view.active[count] = joined(view.buckets, _BIAS, group, 0)
    return _thinned(view, view.active, count + 1, at)


@subroutine
def score_group(view: View, weights: Weights, sentence: np.ndarray, group: int) -> None:
    """Fill in `scores`."""
    for at in range(len(sentence) - 1):
        base, scores = view.base[at], view.scores[at]
        for slot in range(len(scores)):
            for part in range(PARTS):
                scores[slot, part] = base[slot, part]
        add_weights(weights, view.active, group_features(view, sentence, at, group), scores)


@subroutine
def score_segment(view: View, weights: Weights, sentence: np.ndarray, first: int, last: int) -> int:
    """Fill in `segment`, write its features to `active`, and return their number."""
    buckets, features, length = view.buckets, view.active, last - first + 1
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
    count = _apply_clues(view, weights, first, last, features, 6 + (capitals > 0), view.segment)
    count = _thinned(view, features, count, last)
    add_weights(weights, features, count, view.segment)
    return count
