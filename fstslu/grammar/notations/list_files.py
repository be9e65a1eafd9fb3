"""A list kept in a file: one entry a line, as `words` or `words -> value`."""

import json
import re
from pathlib import Path

from fstslu._io.files import read_lines
from fstslu.errors import InputError
from fstslu.grammar.syntax import ListItem


def read_list_file(path: Path, named_at: str) -> list[ListItem]:
    """Blank lines and those that start with `#` are no entries. A tab may stand for the arrow."""
    if "\0" in str(path) or len(str(path)) > 1000 or not path.is_file():
        raise InputError(named_at, f"there is no list file {path}")
    items = []
    for place, line in read_lines(path):
        spoken, value, *_ = *re.split(r"\t\s*->|->|\t", line.strip(), maxsplit=1), ""
        if spoken and not spoken.startswith("#"):
            items.append(ListItem(spoken.strip(), place, _typed(value.strip()) if value.strip() else None))
    return items


def _typed(written: str) -> str | float:
    """A number only where it is written as JSON would write it, so that `007` and `1.10` stay as they are."""
    try:
        number = json.loads(written) if written[-1].isdigit() else written
    except (ValueError, RecursionError):
        return written
    return number if str(number) == written else written
