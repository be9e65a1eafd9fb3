"""Joining references to hypotheses by id."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol, TypeVar

from fstslu.errors import InputError

_IDS_SHOWN = 10


class Identified(Protocol):
    """Anything with an id, such as an utterance. If it also has a `place`, messages give that."""

    @property
    def id(self) -> str | int | None: ...


R = TypeVar("R", bound=Identified)
H = TypeVar("H", bound=Identified)


def pair_by_id(references: Sequence[R], hypotheses: Sequence[H]) -> list[tuple[R, H]]:
    """Each reference, in order, with the hypothesis of its id. `7` and `"7"` are one id.

    Where neither side has ids, pairs go by position. Missing, repeated or unmatched ids raise `InputError`.
    """
    if all(item.id is None for side in (references, hypotheses) for item in side):
        if len(references) != len(hypotheses):
            raise InputError(
                "", f"{len(references)} references but {len(hypotheses)} hypotheses, and no ids to pair them"
            )
        return list(zip(references, hypotheses, strict=True))
    expected, found = _index(references, "reference"), _index(hypotheses, "hypothesis")
    unanswered = [key for key in expected if key not in found]
    unexpected = [key for key in found if key not in expected]
    if unanswered or unexpected:
        causes = [
            f"no {lacking} for {_list_ids(keys)}"
            for lacking, keys in (("hypothesis", unanswered), ("reference", unexpected))
            if keys
        ]
        first: Identified = expected[unanswered[0]] if unanswered else found[unexpected[0]]
        raise InputError(_place_of(first), f"the ids do not match: {'; '.join(causes)}")
    return [(reference, found[key]) for key, reference in expected.items()]


def _index(items: Sequence[R], side: str) -> dict[str, R]:
    by_id: dict[str, R] = {}
    for number, item in enumerate(items, 1):
        if item.id is None:
            cause = f"{side} {number} has no id; give ids to all references and hypotheses, or to none"
            raise InputError(_place_of(item), cause)
        if str(item.id) in by_id:
            counts = Counter(str(other.id) for other in items if other.id is not None)
            repeated = [key for key, count in counts.items() if count > 1]
            raise InputError(_place_of(item), f"more than one {side} has {_list_ids(repeated)}")
        by_id[str(item.id)] = item
    return by_id


def _place_of(item: Identified) -> str:
    return getattr(item, "place", "")


def _list_ids(keys: list[str]) -> str:
    shown = ", ".join(map(repr, keys[:_IDS_SHOWN]))
    rest = f" and {len(keys) - _IDS_SHOWN} more" if len(keys) > _IDS_SHOWN else ""
    return f"{'id' if len(keys) == 1 else 'ids'} {shown}{rest}"
