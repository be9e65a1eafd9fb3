"""ROVER as NIST defines it: align several sequences into slots, then hold a vote in each slot."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstslu.errors import FstsluError, suggestion
from fstslu.scoring.alignment import GAP_COST, SUBSTITUTION_COST, Edit

METHODS = ("meth1", "maxconf", "avgconf")

# Single precision, because in NIST's program its rounding decides between near ties.
_FREE, _GAP, _SUBSTITUTE = np.float32(0), np.float32(GAP_COST), np.float32(SUBSTITUTION_COST)
_SKIP_NULL, _REPLACE_NULL = np.float32(0.001), np.float32(1)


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
