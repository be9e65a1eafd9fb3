"""The systems, each of which turns a word lattice into a concept lattice."""

from importlib import import_module
from typing import Any

from fstslu.errors import FstsluError, suggestion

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


def system_names(given: str) -> list[str]:
    """The distinct systems of a list such as `crf,svm`."""
    names = [name.strip().lower() for name in str(given).split(",")]
    for name in names:
        if name not in (known := [*_ALIASES, *_CLASSES]):
            raise FstsluError(
                f"unknown system {name!r}; the systems are {', '.join(known)}{suggestion(name, known)}"
            )
    return list(dict.fromkeys(system for name in names for system in _ALIASES.get(name, [name])))


def system_class(name: str) -> Any:
    """The class of a system."""
    class_name = _CLASSES[name]
    return getattr(import_module(f"fstslu.systems.{name}"), class_name)
