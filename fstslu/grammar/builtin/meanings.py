"""From the fields that a built-in grammar tags to a value."""

from datetime import datetime
from typing import Any

Fields = tuple[tuple[str, Any], ...]
LOOSE = "loose"


def meaning(kind: str, fields: Fields, now: datetime | None, language: str) -> Any:
    """The value as JSON data, or None if the fields mean nothing. Only numbers and ordinals get no `now`."""
    if kind != "number":
        return None
    total = 0
    for name, value in fields:
        total = total * value if name == "times" else total + int(value)
    return total
