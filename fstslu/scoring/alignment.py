"""The alignment of two sequences that sclite finds."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple, TypeVar

R = TypeVar("R")
H = TypeVar("H")

SUBSTITUTION_COST = 4
GAP_COST = 3


class Edit(Enum):
    """What happens at one position. The values are sclite's letters."""

    CORRECT = "C"
    SUBSTITUTION = "S"
    DELETION = "D"
    INSERTION = "I"


class Step(NamedTuple):
    """One position of an alignment: an index into each sequence, or None on the side with a gap."""

    edit: Edit
    reference: int | None
    hypothesis: int | None


def align(
    reference: Sequence[R], hypothesis: Sequence[H], same: Callable[[R, H], bool] = operator.eq
) -> list[Step]:
    """The cheapest alignment, where a substitution costs 4 and an insertion or a deletion 3.

    Going back from the end, ties take the diagonal, then an insertion, then a deletion.
    The cheapest alignment is not always the one with the fewest errors:

    >>> "".join(step.edit.value for step in align("abcde", "dexyz"))
    'DDDCCIII'
    """
    if len(reference) == len(hypothesis) and all(map(same, reference, hypothesis)):
        return [Step(Edit.CORRECT, index, index) for index in range(len(reference))]
    costs = _prefix_costs(reference, hypothesis, same)
    steps = []
    row, column = len(reference), len(hypothesis)
    while row or column:
        if row and column:
            is_same = same(reference[row - 1], hypothesis[column - 1])
            if costs[row][column] == costs[row - 1][column - 1] + (0 if is_same else SUBSTITUTION_COST):
                row, column = row - 1, column - 1
                steps.append(Step(Edit.CORRECT if is_same else Edit.SUBSTITUTION, row, column))
                continue
        if column and costs[row][column] == costs[row][column - 1] + GAP_COST:
            column -= 1
            steps.append(Step(Edit.INSERTION, None, column))
        else:
            row -= 1
            steps.append(Step(Edit.DELETION, row, None))
    return steps[::-1]


def _prefix_costs(
    reference: Sequence[R], hypothesis: Sequence[H], same: Callable[[R, H], bool]
) -> list[list[int]]:
    """`costs[i][j]` aligns the first i items of the reference with the first j of the hypothesis."""
    costs = [[GAP_COST * column for column in range(len(hypothesis) + 1)]]
    for expected in reference:
        above = costs[-1]
        row = [above[0] + GAP_COST]
        for column, found in enumerate(hypothesis):
            diagonal = above[column] + (0 if same(expected, found) else SUBSTITUTION_COST)
            row.append(min(diagonal, row[-1] + GAP_COST, above[column + 1] + GAP_COST))
        costs.append(row)
    return costs
