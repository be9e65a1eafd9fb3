"""The inspector: what a model makes of one input, as JSON data and as a page that shows that data."""

import json
from pathlib import Path
from string import Template
from typing import Any

from fstslu.inspector.data import inspect

__all__ = ["inspect", "inspection_page"]
_FOLDER = Path(__file__).parent / "web"
_SCRIPTS = ("elements.js", "layout.js", "canvas.js", "panels.js", "page.js")


def inspection_page(data: dict[str, Any] | None, script: str = "") -> str:
    """The page for the data of `inspect`. With None it is empty until `script` calls `render(data)`."""
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script="\n".join([*map(_read, _SCRIPTS), script]),
        # Without a `<`, no word can end the element that holds the data.
        data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
