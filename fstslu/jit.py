"""How kernels are compiled. Importing this module imports Numba, so import it late."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from fstslu.resources import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities must keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}

wide = cast(Callable[[Any], int], np.int64)
"""A 64-bit integer. For each narrower or literal one, Numba would compile a subroutine once more."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    compiled, given = (
        partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **_OPTIONS),
        numba.config.CACHE_DIR,
    )
    # Numba tries the package's folder and the user's home. A service may be able to write to neither.
    for folder in (given, str(cache_folder() / "kernels")):
        numba.config.CACHE_DIR = folder
        try:
            with suppress(RuntimeError):
                return cast(Function, compiled(cache=True)(function))
        finally:
            numba.config.CACHE_DIR = given
    # Not the shared temporary folder: a cached kernel is code, which another user could plant there.
    _CompileNotice.outlook = "set FSTSLU_CACHE to a writable folder, so that later runs reuse them"
    return cast(Function, compiled()(function))


def subroutine(function: Function) -> Function:
    """Compile a function for kernels to call. It must not allocate, and so skips reference counting."""
    return cast(
        Function, numba.njit(_nrt=False, forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    )


def called(function: Function) -> Function:
    """A subroutine that is too large to be copied into each of its callers."""
    return cast(Function, numba.njit(_nrt=False, no_cfunc_wrapper=True, **_OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Explains the one long pause that a new installation has."""

    said, outlook = False, "later runs reuse them"

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("fstslu."):
            self.said = True
            print(f"fstslu: compiling kernels; {self.outlook}", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
