"""Dates, times of day and durations from their fields. Fields that mean nothing raise `ValueError`."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import islice
from typing import Any

from fstslu.grammar.builtin.amounts import Fields, exact, plain

# Months, days and seconds. None of the three is a fixed number of the next.
_UNITS = {
    "year": (0, 12),
    "month": (0, 1),
    "fortnight": (1, 14),
    "week": (1, 7),
    "day": (1, 1),
    "hour": (2, 3600),
    "minute": (2, 60),
    "second": (2, 1),
}
_MONTH_FIRST = ("en", "en-us")


def _length(fields: Fields) -> tuple[int, int, Fraction]:
    """The months, days and seconds that each `count` and `unit` add up to. Units must fall."""
    totals, count, place, size = [Fraction(0)] * 3, Fraction(0), -1, 0
    for name, value in fields:
        if name == "count":
            count = exact(value)
        elif name == "unit":
            if count < 0 or (_UNITS[value][0], -_UNITS[value][1]) <= (place, -size):
                raise ValueError("the units do not fall")
            place, size = _UNITS[value]
            totals[place] += count * size
        elif name == "more":
            totals[place] += exact(value) * size
    months, part = divmod(totals[0], 1)
    days, part = divmod(totals[1] + 30 * part, 1)
    return months, days, totals[2] + 86_400 * part


def duration(fields: Fields) -> str:
    """ISO 8601, such as `PT1H30M`. Weeks become days."""
    months, days, seconds = _length(fields)
    long = zip((months // 12, months % 12, days), "YMD", strict=True)
    short = zip((seconds // 3600, seconds // 60 % 60, plain(seconds % 60)), "HMS", strict=True)
    before, after = ("".join(f"{count}{unit}" for count, unit in part if count) for part in (long, short))
    return f"P{before}T{after or '0S'}" if after or not before else f"P{before}"


def time_of_day(fields: Fields, now: datetime) -> str:
    """`HH:MM`. With no part of the day, the hour stays as it was said."""
    given = dict(fields)
    if "unit" in given:
        return f"{now + timedelta(seconds=float(given.get('sign', 1) * _length(fields)[2])):%H:%M}"
    hour, minute, period = given["hour"], given.get("minute", 0), given.get("period")
    if (isinstance(minute, str) and len(minute) != 2) or int(minute) > 59 or (period == "am" and hour > 12):
        raise ValueError("not on a clock")
    if hour <= 12 and period:
        is_late = {"am": False, "pm": True, "evening": hour % 12 > 0, "night": 6 <= hour < 12}[period]
        hour = hour % 12 + 12 * is_late
    elif hour == 1 and "before" in given:
        hour = 13
    minutes = (60 * hour + int(minute) - given.get("before", 0)) % 1440
    return f"{minutes // 60:02}:{minutes % 60:02}"


def day(fields: Fields, now: datetime, language: str) -> str:
    """`YYYY-MM-DD`. What is left unsaid is filled in with the next day that fits."""
    given, today = dict(fields), now.date()
    if "first" in given:
        first, second = given["first"], given["second"]
        is_month_first = first <= 12 if language.lower().replace("_", "-") in _MONTH_FIRST else second > 12
        given["month"], given["day"] = (first, second) if is_month_first else (second, first)
    if "short_year" in given:
        given["year"] = today.year + 20 - (today.year + 20 - given["short_year"]) % 100
    if "quarter" in given:
        given["month"] = 3 * given["quarter"] - 2
    if "month" in given or "day" in given:
        fitting = (it for it in _candidates(given, today) if given.get("weekday") in (None, it.isoweekday()))
        if (found := next(fitting, None)) is None:
            raise ValueError("no such day")
        return found.isoformat()
    start = _weekday(given, today) if "weekday" in given else today + timedelta(given.get("shift", 0))
    months, days, _ = _length(fields)
    sign = given.get("sign", 1)
    year, month = _month(start, sign * months)
    return (
        date(year, month, min(start.day, monthrange(year, month)[1])) + timedelta(sign * days)
    ).isoformat()


def _month(start: date, later: int) -> tuple[int, int]:
    year, month = divmod(12 * start.year + start.month - 1 + later, 12)
    return year, month + 1


def _candidates(given: dict[str, Any], today: date) -> Iterator[date]:
    """The days with the given day and month, likeliest first. Only a weekday can rule out the first."""
    number = given.get("day", 1)
    if "year" in given or "months" in given:
        year, month = (given["year"], given["month"]) if "year" in given else _month(today, given["months"])
        yield date(year, month, number)
        return
    step, start = (12, given["month"] - today.month) if "month" in given else (1, 0)

    def days(direction: int) -> Iterator[date]:
        # Leap years can be eight years apart.
        for later in range(start, start + direction * 100, direction * step):
            year, month = _month(today, later)
            if number <= monthrange(year, month)[1] and (date(year, month, number) >= today) == (
                direction > 0
            ):
                yield date(year, month, number)

    if not given.get("back"):
        yield from islice(days(1), 1 if "month" in given else None)
    yield from islice(days(-1), 1)


def _weekday(given: dict[str, Any], today: date) -> date:
    ahead = given["weekday"] - today.isoweekday()
    if "week" in given:
        return today + timedelta(ahead + 7 * given["week"])
    if given.get("back"):
        return today + timedelta(ahead % 7 - 7)
    return today + timedelta(ahead % 7 or (0 if given.get("from_today") else 7))
