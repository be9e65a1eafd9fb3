"""Numbers, amounts and digit strings from their fields. Fields that mean nothing raise `ValueError`."""

from fractions import Fraction
from typing import Any

from fstslu.grammar.syntax import MAX_DIGITS

Fields = tuple[tuple[str, Any], ...]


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
