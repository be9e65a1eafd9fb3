"""ROVER as NIST defines it: align several sequences into slots, then hold a vote in each slot."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstslu.corpus import Concept, Parse
from fstslu.corpus.parse import spoken_order
from fstslu.errors import FstsluError, suggestion
from fstslu.scoring import align
from fstslu.scoring.alignment import GAP_COST, SUBSTITUTION_COST, Edit
from fstslu.scoring.scorer import same_name_and_value
from fstslu.text import Token, tokenise, words_of

METHODS = ("meth1", "maxconf", "avgconf")

# Single precision, because in NIST's program its rounding decides between near ties.
_FREE, _GAP, _SUBSTITUTE = np.float32(0), np.float32(GAP_COST), np.float32(SUBSTITUTION_COST)
_SKIP_NULL, _REPLACE_NULL = np.float32(0.001), np.float32(1)
INTENT, TEXT, FIRST_CONCEPT = range(3)
"""Where the slots of a ballot stand."""


class SystemVote(NamedTuple):
    """A system's item at `position` in its sequence, or its vote for nothing where that is None."""

    system: int
    position: int | None
    confidence: float = 1.0


Slot = dict[Hashable, list[SystemVote]]
"""The votes for each candidate, in the order that breaks ties. The candidate None is nothing."""

# For each prefix of a sequence, the cost of aligning it up to one candidate, and the last edit.
_Row = list[tuple[np.float32, Edit]]


def align_sequences(
    sequences: Sequence[Sequence[Hashable]], confidences: Sequence[Sequence[float | None]] | None = None
) -> list[Slot]:
    """Slots in which every system has one vote. No item may be None; a missing confidence counts as 1.

    Each sequence in turn is aligned against the cheapest candidate of each slot, so their order matters.

    >>> [list(slot) for slot in align_sequences(["abc", "ac", "axc"])]
    [['a'], ['b', None, 'x'], ['c']]
    """
    slots: list[Slot] = []
    for system, sequence in enumerate(sequences):
        grown = []
        for at, position in _pairs(slots, sequence):
            item = None if position is None else sequence[position]
            confidence = None if position is None or confidences is None else confidences[system][position]
            slot = {} if at is None else slots[at]
            slot.setdefault(item, []).append(
                SystemVote(system, position, 1.0 if confidence is None else confidence)
            )
            if at is None and system:
                slot[None] = [SystemVote(earlier, None) for earlier in range(system)]
            grown.append(slot)
        slots = grown
    return slots


def _pairs(slots: list[Slot], sequence: Sequence[Hashable]) -> list[tuple[int | None, int | None]]:
    """The cheapest alignment as (slot, position) pairs, with None on the side that has a gap."""
    if len(slots) == len(sequence) and all(item in slot for slot, item in zip(slots, sequence, strict=True)):
        return [(at, at) for at in range(len(slots))]
    best = [_GAP * np.float32(column) for column in range(len(sequence) + 1)]
    table = []
    for slot in slots:
        table.append([_row(candidate, sequence, best) for candidate in slot])
        best = [min(cost for cost, _ in cells) for cells in zip(*table[-1], strict=True)]
    pairs: list[tuple[int | None, int | None]] = []
    column = len(sequence)
    for at in reversed(range(len(slots))):
        costs = [row[column][0] for row in table[at]]
        row = table[at][costs.index(min(costs))]
        while row[column][1] is Edit.INSERTION:
            column -= 1
            pairs.append((None, column))
        if row[column][1] is Edit.DELETION:
            pairs.append((at, None))
        else:
            column -= 1
            pairs.append((at, column))
    return [(None, position) for position in range(column)] + pairs[::-1]


def _row(candidate: Hashable, sequence: Sequence[Hashable], above: list[np.float32]) -> _Row:
    skip, replace = (_SKIP_NULL, _REPLACE_NULL) if candidate is None else (_GAP, _SUBSTITUTE)
    row = [(above[0] + skip, Edit.DELETION)]
    for column, item in enumerate(sequence):
        paired = above[column] + (_FREE if item == candidate else replace)
        inserted, deleted = row[-1][0] + _GAP, above[column + 1] + skip
        if paired <= inserted and paired <= deleted:
            row.append((paired, Edit.SUBSTITUTION))
        else:
            row.append((inserted, Edit.INSERTION) if inserted <= deleted else (deleted, Edit.DELETION))
    return row


def checked_weights(weights: Sequence[float] | None, systems: int) -> Sequence[float]:
    """One weight a system, equal if none are given. Only their ratios matter."""
    if not systems:
        raise FstsluError("there are no systems to combine")
    if weights is None:
        return [1.0] * systems
    if len(weights) != systems:
        raise FstsluError(f"{len(weights)} weights for {systems} systems")
    if not (all(weight >= 0 for weight in weights) and 0 < sum(weights) < math.inf):
        raise FstsluError("weights must be finite and not negative, and at least one must be above 0")
    return weights


def shares(slot: Slot, weights: Sequence[float]) -> dict[Hashable, float]:
    """Each candidate's share of the weight that votes in the slot. Those with none are left out."""
    weights = _voting_weights(slot, weights)
    masses = {item: sum(weights[vote.system] for vote in votes) for item, votes in slot.items()}
    total = sum(masses.values())
    return {item: mass / total for item, mass in masses.items() if mass}


def _voting_weights(slot: Slot, weights: Sequence[float]) -> Sequence[float]:
    """Where all systems that have weight abstain, the others decide."""
    has_weight = any(weights[vote.system] for votes in slot.values() for vote in votes)
    return weights if has_weight else [1.0] * len(weights)


@dataclass(frozen=True)
class Voting:
    """A candidate scores `alpha * its share of the weight + (1 - alpha) * its confidence`.

    Its confidence is the mean of its votes' (`meth1`), the largest (`maxconf`), or their share of the slot's
    total (`avgconf`). A vote for nothing has `null_confidence`.
    """

    method: str = "meth1"
    alpha: float = 1.0
    null_confidence: float = 0.0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            hint = suggestion(self.method, METHODS) or f"; choose from {', '.join(METHODS)}"
            raise FstsluError(f"unknown voting method {self.method!r}{hint}")
        for name, value in (("alpha", self.alpha), ("the null confidence", self.null_confidence)):
            if not 0 <= value <= 1:
                raise FstsluError(f"{name} must be between 0 and 1, not {value}")

    def winner(self, slot: Slot, weights: Sequence[float]) -> Hashable:
        """The candidate with the best score; of equal ones, the first in the slot."""
        scores = shares(slot, weights)
        if self.alpha < 1:
            sure = self._confidences(slot, _voting_weights(slot, weights), scores)
            scores = {it: self.alpha * share + (1 - self.alpha) * sure[it] for it, share in scores.items()}
        return max(scores, key=scores.__getitem__)

    def _confidences(
        self, slot: Slot, weights: Sequence[float], candidates: Iterable[Hashable]
    ) -> dict[Hashable, float]:
        null = self.null_confidence
        weighed = {
            item: [(weights[vote.system], null if item is None else vote.confidence) for vote in slot[item]]
            for item in candidates
        }
        if self.method == "maxconf":
            return {item: max(sure for weight, sure in votes if weight) for item, votes in weighed.items()}
        sums = {item: sum(weight * sure for weight, sure in votes) for item, votes in weighed.items()}
        if self.method == "meth1":
            return {item: sums[item] / sum(weight for weight, _ in votes) for item, votes in weighed.items()}
        total = sum(sums.values()) or 1.0
        return {item: mass / total for item, mass in sums.items()}


MAJORITY = Voting()


class Seat(NamedTuple):
    """The place in the chosen text of a slot's winner. `is_said` is false where other words stand there."""

    start: int
    end: int
    slot: int
    vote: SystemVote
    concept: Concept
    is_said: bool

    def collides(self, other: "Seat") -> bool:
        """Whether they share words, or one without any stands inside the other."""
        return self.start < other.end and other.start < self.end


class Ballot:
    """The slots of one utterance. An outcome is a sequence that names one candidate of each.

    A parse with no intent label abstains on the intent, unless all do.
    """

    def __init__(self, parses: Sequence[Parse]) -> None:
        self.parses = parses
        self.concepts = [sorted(parse.concepts, key=spoken_order) for parse in parses]
        intents: Slot = {}
        texts: Slot = {}
        labelled = any(parse.has_intent_label for parse in parses)
        for system, parse in enumerate(parses):
            vote = SystemVote(system, 0, 1.0 if parse.confidence is None else parse.confidence)
            texts.setdefault(parse.text, []).append(vote)
            if parse.has_intent_label or not labelled:
                # In a tuple, since out of scope is an answer and None would be a vote for nothing.
                intents.setdefault((parse.intent,), []).append(vote)
        confidences = [[concept.confidence for concept in concepts] for concepts in self.concepts]
        self.slots = [intents, texts, *align_sequences(_numbered(self.concepts), confidences)]

    def intent_voter(self, outcome: Sequence[Hashable]) -> int:
        """A system that has the outcome's intent."""
        return self.slots[INTENT][outcome[INTENT]][0].system

    def seat(self, outcome: Sequence[Hashable], *, said_only: bool = False) -> tuple[int, list[Seat]]:
        """The system whose text holds the outcome, and the winners' seats in it, in spoken order.

        That system is the one with the most winning concepts. Of two winners that need the same words,
        the one with fewer votes is left out, and with `said_only` so is one whose words the text lacks.
        """
        winners = {
            at: self.slots[at][outcome[at]]
            for at in range(FIRST_CONCEPT, len(outcome))
            if outcome[at] is not None
        }
        won = Counter(vote.system for votes in winners.values() for vote in votes)
        favourites = [vote.system for vote in self.slots[TEXT][outcome[TEXT]]]
        host = max([*favourites, *won], key=won.__getitem__)
        seats: list[Seat] = []
        for at in sorted(winners, key=lambda at: -len(winners[at])):
            for seat in _best_first([self._seat_of(at, vote, host) for vote in winners[at]], host):
                if (seat.is_said or not said_only) and not any(map(seat.collides, seats)):
                    seats.append(seat)
                    break
        return host, sorted(seats, key=lambda seat: seat[:3])

    def _seat_of(self, slot: int, vote: SystemVote, host: int) -> Seat:
        assert vote.position is not None
        concept = self.concepts[vote.system][vote.position]
        source, target = self.parses[vote.system].text, self.parses[host].text
        if source == target:
            return Seat(concept.start, concept.end, slot, vote, concept, True)
        start, end = _counterpart(concept, tokenise(source), tokenise(target))
        return Seat(start, end, slot, vote, concept, words_of(target[start:end]) == words_of(concept.text))


def _numbered(sequences: list[list[Concept]]) -> list[list[int]]:
    """Concepts as numbers, which are equal where the scorer would accept one concept for the other."""
    known: list[Concept] = []

    def number(concept: Concept) -> int:
        for at, other in enumerate(known):
            if same_name_and_value(other, concept) or same_name_and_value(concept, other):
                return at
        known.append(concept)
        return len(known) - 1

    return [[number(concept) for concept in sequence] for sequence in sequences]


def _best_first(seats: list[Seat], host: int) -> list[Seat]:
    """One winner's possible seats. The host's own come first, since those never collide with each other."""
    own = [seat[:2] for seat in seats if seat.vote.system == host]
    support = Counter(seat[:2] for seat in seats)
    return sorted(
        seats, key=lambda it: (it[:2] not in own, not it.is_said, -support[it[:2]], it.concept.value is None)
    )


def _counterpart(concept: Concept, source: list[Token], target: list[Token]) -> tuple[int, int]:
    """The characters of the target's words that align with the concept's, or where they would stand."""
    reached, matched = 0, []
    for _, ours, theirs in align([token.word for token in source], [token.word for token in target]):
        if ours is None or theirs is None:
            continue
        if source[ours].end <= concept.start:
            reached = target[theirs].end
        elif source[ours].start < concept.end and concept.text:
            matched.append(target[theirs])
    return (matched[0].start, matched[-1].end) if matched else (reached, reached)
