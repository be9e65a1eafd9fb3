"""ROVER as a step from several concept lattices to one."""

import json
import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, pairwise

from fstslu.combine.rover import Ballot, Slot, checked_weights, shares
from fstslu.corpus import Concept, Parse
from fstslu.lattice import ConceptLattice, Kind, Reading, Span, WordLattice
from fstslu.lattice.nbest import NbestLattice

# Keeps the vote's reading, and its intent, ahead of any that it beat only on a tie.
_LEAD = 1e-6
_DIGITS = 9


def rover_lattice(
    words: WordLattice, lattices: Sequence[ConceptLattice], weights: Sequence[float] | None = None
) -> NbestLattice:
    """A lattice whose shortest path is the weighted majority of the lattices' best readings.

    A lattice with no path abstains. The other paths hold the losing candidates, so that each intent's and
    concept's posterior is its share of the vote. Every path follows one system's words, and a concept
    that has no room on those words is left out of it.
    """
    weights = checked_weights(weights, len(lattices))
    best = (next(lattice.readings(), None) for lattice in lattices)
    voters = [(reading, weight) for reading, weight in zip(best, weights, strict=True) if reading]
    if not voters:
        return NbestLattice(words, [])
    readings, weights = zip(*voters, strict=True)
    ballot = Ballot([_as_parse(reading, words) for reading in readings])
    listed: list[Reading] = []
    for outcome, mass in _outcomes(ballot.slots, weights):
        cost = -math.log(mass) + (_LEAD if listed else 0.0)
        listed.append(_reading_of(ballot, outcome, readings, words, cost))
    return NbestLattice(words, listed)


def _outcomes(slots: list[Slot], weights: Sequence[float]) -> Iterator[tuple[list[Hashable], float]]:
    """A few outcomes, with masses that add up to every candidate's share.

    Each slot lays its candidates along the unit interval, largest first, and each stretch between two
    boundaries is an outcome. The first stretch has all the winners, and no other is longer.
    """
    lines = []
    for slot in slots:
        ranked = sorted(shares(slot, weights).items(), key=lambda pair: -pair[1])
        ends = [round(end, _DIGITS) for end in accumulate(share for _, share in ranked)]
        lines.append(([candidate for candidate, _ in ranked], ends))
    for start, stop in pairwise(sorted({0.0, *(end for _, ends in lines for end in ends)})):
        yield [candidates[bisect_right(ends, start)] for candidates, ends in lines], stop - start


def _as_parse(reading: Reading, words: WordLattice) -> Parse:
    text, offsets = reading.placed(words)
    concepts = tuple(
        Concept(span.name, text[start:end], start, end, span.value and json.loads(span.value))
        for span, (start, end) in zip(reading.spans, offsets, strict=True)
    )
    kind, name = reading.intent
    return Parse(text, name if kind == Kind.INTENT else None, concepts, None, kind == Kind.OUT_OF_SCOPE)


def _reading_of(
    ballot: Ballot, outcome: list[Hashable], readings: Sequence[Reading], words: WordLattice, cost: float
) -> Reading:
    host, seats = ballot.seat(outcome, said_only=True)
    heard = readings[host].heard
    starts = [start for start, _ in words.spell(heard)[1]]
    spans, extents = [], []
    for seat in seats:
        assert seat.vote.position is not None
        name, _, value = readings[seat.vote.system].spans[seat.vote.position]
        first, last = bisect_left(starts, seat.start), bisect_left(starts, seat.end)
        spans.append(Span(name, tuple(heard[first:last]), value))
        extents.append((first, last))
    intent = readings[ballot.intent_voter(outcome)].intent
    return Reading(heard, intent, spans, extents, readings[host].origins, cost)
