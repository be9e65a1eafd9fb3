"""How a tag's value is made from what is inside it."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda value: int(float(value)),
    "float": float,
    "bool": lambda value: str(value).lower() not in ("", "0", "false"),
    "lower": lambda value: str(value).lower(),
    "upper": lambda value: str(value).upper(),
}


def tag_value(parts: Sequence[Any], value: str | None, converters: Sequence[str]) -> Any:
    """The tag's own value, or else its words and outputs: one keeps its type, and several are joined."""
    if value is not None:
        result = json.loads(value)
    else:
        kept = [part for part in parts if part != ""]
        result = kept[0] if len(kept) == 1 else " ".join(map(str, kept))
    for converter in converters:
        try:
            converted = CONVERTERS[converter](result)
        except (ValueError, TypeError, OverflowError):
            continue  # Words that are no number stay words.
        if not isinstance(converted, float) or math.isfinite(converted):
            result = converted
    return result
