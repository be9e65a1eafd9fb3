"""The systems, each of which turns a word lattice into a concept lattice."""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fstslu.errors import FstsluError, suggestion

if TYPE_CHECKING:
    from fstslu.systems.base import System

Systems = str | type | Sequence[str | type]
"""Names, with commas between them, or classes."""
# Imported on demand, since most of them load Numba.
_CLASSES = {
    "crf": "Crf",
    "semicrf": "Semicrf",
    "logpos": "Logpos",
    "svm": "Svm",
    "sfst": "Sfst",
    "mt": "Mt",
    "grammar": "GrammarVoter",
}
_ALIASES = {"default": ["semicrf"], "ensemble": ["semicrf", "logpos", "svm", "sfst"]}
STRATEGIES = ("one-pass-a", "one-pass-b", "two-pass-a", "two-pass-b")
WITH_STRATEGIES = ("crf", "semicrf")
_ENTRY_POINTS = "fstslu.systems"
_METHODS = ("train", "lattice", "state", "from_state")
_registered: "dict[str, type[System]]" = {}


def register(system: "type[System]") -> str:
    """Let this process train and load a system by its name, which is returned."""
    name = getattr(system, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise FstsluError(
            f"a system needs a `name` of lower-case letters, digits, - and _; {system!r} has {name!r}"
        )
    if missing := [method for method in _METHODS if not callable(getattr(system, method, None))]:
        raise FstsluError(f"the system {name} lacks {', '.join(missing)}")
    is_taken = name in (*_ALIASES, "system", "decided", "words", "rescored", "voted")
    if is_taken or (name in _CLASSES and system is not system_class(name)):
        raise FstsluError(f"the name {name} is taken, so a new system needs another")
    _registered[name] = system
    return name


def system_names(given: Systems) -> list[str]:
    """The distinct systems of a list such as `crf,svm`. A class is registered."""
    names = []
    for part in given if isinstance(given, list | tuple) else [given]:
        names += (
            [register(part)]
            if isinstance(part, type)
            else [it.strip().lower() for it in str(part).split(",")]
        )
    for name in names:
        if name not in (*_ALIASES, *_CLASSES, *_registered) and name not in (others := _installed()):
            known = [*_ALIASES, *_CLASSES, *_registered, *others]
            raise FstsluError(
                f"unknown system {name!r}; the systems are {', '.join(known)}{suggestion(name, known)}"
            )
    return list(dict.fromkeys(system for name in names for system in _ALIASES.get(name, [name])))


def system_class(name: str) -> "type[System]":
    """The class of a system: built in, registered, or that of an installed package's entry point."""
    if name in _CLASSES:
        return getattr(import_module(f"fstslu.systems.{name}"), _CLASSES[name])
    if name not in _registered and (entry := _installed().get(name)):
        register(entry.load())
    if name not in _registered:
        advice = "install the package that has it, or call fstslu.systems.register with its class"
        raise FstsluError(f"no system has the name {name!r:.60}; {advice}")
    return _registered[name]


def _installed() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=_ENTRY_POINTS)}
