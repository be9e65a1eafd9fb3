"""Several parses of one utterance, aligned for a vote, and the concepts that an outcome puts on one text."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from fstslu.combine.rover import Slot, SystemVote, align_sequences
from fstslu.corpus import Concept, Parse
from fstslu.corpus.parse import spoken_order
from fstslu.scoring import align
from fstslu.scoring.scorer import same_name_and_value
from fstslu.text import Token, tokenise, words_of

INTENT, TEXT, FIRST_CONCEPT = range(3)
"""Where the slots of a ballot stand."""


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
