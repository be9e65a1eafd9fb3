"""ROVER on whole parses, its weights, and the oracle that it is measured against."""

from collections.abc import Hashable, Sequence
from operator import itemgetter

import numpy as np

from fstslu.combine.rover import INTENT, MAJORITY, Ballot, Slot, Voting, checked_weights, shares
from fstslu.corpus import Concept, Parse
from fstslu.errors import FstsluError
from fstslu.scoring import ErrorCounts, score

# Powell's method searches the logarithms of the weights, within this distance of 0.
_REACH = 2.0
# Far less than one error: of equally good weights, the most even are the safest on new data.
_PULL_TO_EVEN = 1e-3


def rover_parses(
    hypotheses: Sequence[Parse], weights: Sequence[float] | None = None, voting: Voting = MAJORITY
) -> Parse:
    """Vote on one utterance's intent, and on its concepts by name and value. Each system gives one parse.

    The text is that of the system with the most winning concepts; a winner whose words it lacks is written
    into it. Spans never overlap. Confidences are shares of the weight.
    """
    weights = checked_weights(weights, len(hypotheses))
    ballot = Ballot(hypotheses)
    return _parse_of(ballot, [voting.winner(slot, weights) for slot in ballot.slots], weights)


def tune_rover_weights(
    references: Sequence[Parse], hypotheses_by_system: Sequence[Sequence[Parse]], voting: Voting = MAJORITY
) -> list[float]:
    """The weights, summing to 1, with the lowest CVER that Powell's method finds for `rover_parses`.

    On these references they are never worse than equal weights.
    """
    from scipy.optimize import minimize

    errors = _WeightedErrors(references, _by_utterance(references, hypotheses_by_system), voting)
    systems = len(hypotheses_by_system)
    tried: list[tuple[float, list[float]]] = []

    def objective(logarithms: np.ndarray) -> float:
        # On a grid, or ties would be broken by differences too small to survive printing.
        logarithms = logarithms.round(1)
        weights = (np.exp(logarithms) / np.exp(logarithms).sum()).tolist()
        tried.append((errors(weights) + _PULL_TO_EVEN * float(np.var(logarithms)), weights))
        return tried[-1][0]

    # The error is a step function, so the search starts from equal weights and from each system leading.
    for start in (np.zeros(systems), *(np.eye(systems) * _REACH - _REACH / 2)):
        bounds = [(-_REACH, _REACH)] * systems
        minimize(objective, start, method="Powell", bounds=bounds, options={"xtol": 0.05, "maxiter": 4})
    # On steps, a line search can end above a point that it has passed.
    return min(tried, key=itemgetter(0))[1]


def additive_oracle(
    references: Sequence[Parse], hypotheses_by_system: Sequence[Sequence[Parse]]
) -> list[ErrorCounts]:
    """The name-and-value errors of each utterance's best hypothesis among the first 1, 2, ... systems.

    Systems join in the order given, so put the most accurate first.
    """
    rows = _by_utterance(references, hypotheses_by_system)
    errors = np.array(
        [[_errors(reference, it) for it in row] for reference, row in zip(references, rows, strict=True)]
    )
    totals = []
    for count in range(1, len(hypotheses_by_system) + 1):
        chosen = [row[best] for row, best in zip(rows, errors[:, :count].argmin(axis=1), strict=True)]
        totals.append(score(references, chosen).value_errors)
    return totals


class _WeightedErrors:
    """The errors that given weights make. Utterances are aligned once, and each outcome is scored once."""

    def __init__(self, references: Sequence[Parse], rows: list[tuple[Parse, ...]], voting: Voting) -> None:
        self.voting = voting
        # Most slots split the systems in one of a few ways, and one vote decides all that are split alike.
        splits: dict[Hashable, int] = {}
        self.slots: list[Slot] = []
        self.contested: list[tuple[Parse, Ballot, itemgetter, dict[Hashable, int]]] = []
        for reference, row in zip(references, rows, strict=True):
            ballot = Ballot(row)
            if all(len(slot) == 1 for slot in ballot.slots[INTENT + 1 :]):
                continue
            numbers = [splits.setdefault(self._split(slot), len(splits)) for slot in ballot.slots]
            for number, slot in zip(numbers, ballot.slots, strict=True):
                if number == len(self.slots):
                    self.slots.append(slot)
            self.contested.append((reference, ballot, itemgetter(*numbers), {}))

    def _split(self, slot: Slot) -> Hashable:
        if self.voting.alpha < 1:
            return tuple(map(tuple, slot.values()))
        return tuple(tuple(vote.system for vote in votes) for votes in slot.values())

    def __call__(self, weights: Sequence[float]) -> int:
        ranks = [list(slot).index(self.voting.winner(slot, weights)) for slot in self.slots]
        total = 0
        for reference, ballot, ranks_of, known in self.contested:
            if (chosen := ranks_of(ranks)) not in known:
                outcome = [list(slot)[rank] for slot, rank in zip(ballot.slots, chosen, strict=True)]
                known[chosen] = _errors(reference, _parse_of(ballot, outcome, weights))
            total += known[chosen]
        return total


def _parse_of(ballot: Ballot, outcome: Sequence[Hashable], weights: Sequence[float]) -> Parse:
    host, seats = ballot.seat(outcome)
    source, text, reached, concepts = ballot.parses[host].text, "", 0, []
    for seat in seats:
        text += source[reached : seat.start]
        words, reached = source[seat.start : seat.end] if seat.is_said else seat.concept.text, seat.end
        if not seat.is_said and text[-1:].isalnum():
            text += " "
        share = shares(ballot.slots[seat.slot], weights)[outcome[seat.slot]]
        start, end = len(text), len(text) + len(words)
        concepts.append(Concept(seat.concept.name, words, start, end, seat.concept.value, share))
        text += f"{words} " if not seat.is_said and source[reached : reached + 1].isalnum() else words
    voter = ballot.parses[ballot.intent_voter(outcome)]
    share = shares(ballot.slots[INTENT], weights)[outcome[INTENT]]
    return Parse(text + source[reached:], voter.intent, tuple(concepts), share, voter.out_of_scope)


def _errors(reference: Parse, hypothesis: Parse) -> int:
    return score([reference], [hypothesis]).value_errors.errors


def _by_utterance(
    references: Sequence[Parse], by_system: Sequence[Sequence[Parse]]
) -> list[tuple[Parse, ...]]:
    if not (references and by_system):
        raise FstsluError(f"there are no {'systems' if references else 'references'}")
    for number, hypotheses in enumerate(by_system, 1):
        if len(hypotheses) != len(references):
            raise FstsluError(
                f"{len(references)} references but {len(hypotheses)} hypotheses of system {number}"
            )
    return list(zip(*by_system, strict=True))
