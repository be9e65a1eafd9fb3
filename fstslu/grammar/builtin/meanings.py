"""From the fields that a built-in grammar tags to a value."""

from datetime import datetime
from typing import Any

from fstslu.grammar.builtin import amounts, calendar
from fstslu.grammar.builtin.amounts import Fields

LOOSE = "loose"

_TIMELESS = {
    "number": amounts.number,
    "ordinal": amounts.number,
    "money": amounts.money,
    "percentage": amounts.quantity,
    "temperature": amounts.quantity,
    "digits": amounts.digits,
    "duration": calendar.duration,
}


def meaning(kind: str, fields: Fields, now: datetime | None, language: str) -> Any:
    """The value as JSON data, or None if the fields mean nothing. Only numbers and ordinals get no `now`."""
    try:
        if kind in _TIMELESS:
            return _TIMELESS[kind](fields)
        assert now
        return calendar.day(fields, now, language) if kind == "date" else calendar.time_of_day(fields, now)
    except (ValueError, OverflowError):
        return None  # The 30th of February, or a million years ago.
