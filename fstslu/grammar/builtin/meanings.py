"""From the fields that a built-in grammar tags to a value. Fields that mean nothing raise `ValueError`."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import islice
from typing import Any

from fstslu.grammar.syntax import MAX_DIGITS

Fields = tuple[tuple[str, Any], ...]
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
LOOSE = "loose"


def exact(number: float | str) -> Fraction:
    """The number as it is written, so that 0.1 and 0.2 make 0.3."""
    return Fraction(number if isinstance(number, int) else str(number))


def plain(number: Fraction) -> float:
    """As JSON has it: an `int` if it is whole."""
    return int(number) if number.denominator == 1 else float(number)


def number(fields: Fields) -> float:
    """Groups below a thousand build up by `add` and `times`, and each `scale` closes one."""
    total, group, sign, above = 0, 0, 1, MAX_DIGITS
    fraction: Fraction | None = None
    decimals: list[tuple[str, Any]] | None = None
    for name, value in fields:
        if isinstance(value, str) and len(value) > MAX_DIGITS:
            raise ValueError("too many digits")
        if name == "scale" and (decimals is not None or fraction is not None):
            return plain(sign * (total + group + (fraction or _decimals(decimals or []))) * 10**value)
        if name == "decimals":
            fraction = exact(f"0.{value}")
        elif decimals is not None:
            decimals.append((name, value))
        elif name == "add":
            group += int(value)
        elif name == "times":
            group *= value
        elif name == "group":
            if len(value) != 3 or not group or len(dict(fields)["add"]) > 3:
                raise ValueError("not a group of thousands")
            group = 1000 * group + int(value)
        elif name == "scale":
            if group * 10**value >= 10**above:
                raise ValueError("the scales do not fall")
            total, group, above = total + group * 10**value, 0, value
        elif name == "point":
            decimals = []
        elif name == "part":
            fraction = exact(value)
        elif name == "sign":
            sign = value
    if group >= 10**above:
        raise ValueError("the scales do not fall")
    if fraction is None and decimals is None:
        return sign * (total + group)
    if total and not group and "part" in dict(fields):
        fraction = (fraction or Fraction()) * 10**above  # A million and a half.
    return plain(sign * (total + group + (fraction or _decimals(decimals or []))))


def _decimals(fields: list[tuple[str, Any]]) -> Fraction:
    """After the point come single digits, or zeros and then a whole number."""
    if all(value < 10 for _, value in fields):
        return exact("0.0" if not fields else "0." + "".join(str(value) for _, value in fields))
    zeros = sum(value == 0 for _, value in fields)
    return exact(f"0.{'0' * zeros}{number(tuple(fields))}")


def quantity(fields: Fields) -> float:
    """A percentage or a temperature."""
    given = dict(fields)
    amount, more = exact(given["amount"]), exact(given.get("more", 0))
    if "sign" in given and amount < 0:
        raise ValueError("two signs")
    return plain(given.get("sign", 1) * (amount + (more if amount >= 0 else -more)))


def money(fields: Fields) -> dict[str, Any]:
    """An amount and its ISO 4217 currency."""
    given = dict(fields)
    amount, cents = exact(given.get("amount", 0)), exact(given.get("cents", 0)) / 100
    if cents and amount.denominator != 1:
        raise ValueError("two fractions")
    amount += 100 * given.get("hundreds", 0) + (cents if amount >= 0 else -cents)
    return {"amount": plain(amount), "currency": given["currency"]}


def digits(fields: Fields) -> str:
    """The digits in order. `room` holds what may still be added to the last pair, as in `forty five`."""
    parts: list[Any] = []
    room, repeat = range(0), 1
    for name, value in fields:
        if name == "repeat":
            repeat = value
            continue
        if name == "twenty" and parts[-1:] == [4]:
            parts[-1], name = 80, "score"
        elif name != "pair" and repeat == 1 and value is not True and value in room:
            parts[-1] += value
        elif name != "loose":
            parts += [value] * repeat
        room, repeat = _ROOM.get(name, range(0)), 1
    return "".join(map(str, parts))


_ROOM = {"tens": range(1, 10), "twenty": range(1, 10), "score": range(1, 20), "ten": range(7, 10)}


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


_TIMELESS = {
    "number": number,
    "ordinal": number,
    "money": money,
    "percentage": quantity,
    "temperature": quantity,
    "digits": digits,
    "duration": duration,
}


def meaning(kind: str, fields: Fields, now: datetime | None, language: str) -> Any:
    """The value as JSON data, or None if the fields mean nothing. Only numbers and ordinals get no `now`."""
    try:
        if kind in _TIMELESS:
            return _TIMELESS[kind](fields)
        assert now
        return day(fields, now, language) if kind == "date" else time_of_day(fields, now)
    except (ValueError, OverflowError):
        return None  # The 30th of February, or a million years ago.
