"""How kernels are compiled. Importing this module imports Numba, so import it late."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, serialize

from fstslu._io.files import write_atomically
from fstslu._io.resources import cache_folder
from fstslu.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities must keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}

wide = cast(Callable[[Any], int], np.int64)
"""A 64-bit integer. For each narrower or literal one, Numba would compile a subroutine once more."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    given = numba.config.CACHE_DIR
    # Numba tries the package's folder and the user's home. A service may be able to write to neither.
    for folder in (given, str(cache_folder() / "kernels")):
        numba.config.CACHE_DIR = folder
        try:
            with suppress(RuntimeError):
                compiled._cache = _Cache(function)
                return cast(Function, compiled)
        finally:
            numba.config.CACHE_DIR = given
    # Not the shared temporary folder: a cached kernel is code, which another user could plant there.
    _CompileNotice.outlook = "set FSTSLU_CACHE to a writable folder, so that later runs reuse them"
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function for kernels to call. It must not allocate, and so skips reference counting."""
    return cast(
        Function, numba.njit(_nrt=False, forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    )


def called(function: Function) -> Function:
    """A subroutine that is too large to be copied into each of its callers."""
    return cast(Function, numba.njit(_nrt=False, no_cfunc_wrapper=True, **_OPTIONS)(function))


class _CacheFiles(caching.IndexDataCacheFile):
    """Numba trusts its files, and would crash on damaged machine code. Here damage is a cache miss."""

    def save(self, key: Any, data: Any) -> None:
        # The index is saved first, so after a failure it may name a file that holds another kernel.
        entry = serialize.dumps((self._source_stamp, key, data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Unpickling damaged bytes may raise anything.
            checksum, entry = super().load(key)
            if zlib.crc32(entry) == checksum:
                stamp, saved_key, data = pickle.loads(entry)
                return data if (stamp, saved_key) == (self._source_stamp, key) else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    _open_for_write = staticmethod(write_atomically)


class _Cache(caching.FunctionCache):
    """A kernel that cannot be saved still runs."""

    has_warned = False

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # A name of their own, since Numba's plain cache cannot read these files.
        name = f"{self._impl.filename_base}.crc"
        self._cache_file = _CacheFiles(self.cache_path, name, self._impl.locator.get_source_stamp())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except (OSError, InputError) as error:
            if not _Cache.has_warned:
                _Cache.has_warned = True
                advice = "set NUMBA_CACHE_DIR to a writable folder with free space"
                print(f"fstslu: cannot cache a kernel ({error}); {advice}", file=sys.stderr)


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
