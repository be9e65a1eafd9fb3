"""The systems, each of which turns a word lattice into a concept lattice."""

from importlib import import_module
from typing import Any

from fstslu.errors import FstsluError

# Imported on demand, since most of them load Numba.
_CLASSES = {"crf": "Crf"}
_ALIASES = {"default": "crf"}
STRATEGIES = ("two-pass-a",)


def system_class(name: str) -> Any:
    """The class of the system that a user or a model file names."""
    name = _ALIASES.get(name, name)
    if name not in _CLASSES:
        raise FstsluError(
            f"unknown system {name!r}; the systems are {', '.join([*_ALIASES, *_CLASSES, 'grammar'])}"
        )
    return getattr(import_module(f"fstslu.systems.{name}"), _CLASSES[name])
