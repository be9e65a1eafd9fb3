"""Model files: a zip of one JSON document and NumPy arrays. Nothing in one is ever run."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable
from tokenize import TokenError
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from fstslu._io.files import note_input, write_atomically
from fstslu.errors import InputError

FORMAT_VERSION = 2
MAX_BYTES = 4 << 30
_MANIFEST = "fstslu.json"

State = dict[str, Any]
"""JSON data, whose dictionaries and lists may also hold NumPy arrays."""
Loaded = TypeVar("Loaded")


def save_state(state: State, path: str | os.PathLike[str]) -> None:
    """Write a model file. Equal states give equal bytes, and a failure leaves the previous file as it was."""
    arrays: list[tuple[list[str | int], np.ndarray]] = []

    def without_arrays(node: Any, keys: list[str | int]) -> Any:
        if isinstance(node, np.ndarray):
            arrays.append((keys, node))
            return None
        if isinstance(node, dict):
            return {key: without_arrays(child, [*keys, key]) for key, child in node.items()}
        if isinstance(node, list) and node and isinstance(node[0], dict | np.ndarray):
            return [without_arrays(child, [*keys, at]) for at, child in enumerate(node)]
        return node

    model = without_arrays(state, [])
    manifest = {"format": FORMAT_VERSION, "arrays": [keys for keys, _ in arrays], "model": model}
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED, 1)
        for number, (_, values) in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)


def load_state(path: str | os.PathLike[str], build: Callable[[State, int], Loaded]) -> Loaded:
    """Give a model file's state and format to `build`. Whatever is wrong with the file is an `InputError`."""
    place = os.fspath(path)
    note_input(place)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(place, f"the model unpacks to more than {MAX_BYTES >> 30} GB")
            manifest = finite_json(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                cause = (
                    f"the model has format {manifest['format']}, and this fstslu reads up to {FORMAT_VERSION}"
                )
                raise InputError(place, f"{cause}; upgrade fstslu")
            for number, keys in enumerate(manifest["arrays"]):
                node = manifest["model"]
                for key in keys[:-1]:
                    node = node[key]
                node[keys[-1]] = np.load(io.BytesIO(archive.read(f"{number}.npy")), allow_pickle=False)
        return build(manifest["model"], manifest["format"])
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(place, f"cannot read the model: {error.strerror}") from None
    except MemoryError:
        # A damaged header may declare an array of any size.
        raise InputError(place, "out of memory: the model is too large to load, or a damaged one") from None
    except _DAMAGE as error:
        raise InputError(place, f"not an fstslu model, or a damaged one ({error})") from None


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
    ArithmeticError,
    # NumPy reads an array's header as a Python literal.
    SyntaxError,
    TokenError,
)


def typed(data: Any, kind: Any) -> Any:
    """Check stored JSON data against a type such as `dict[str, list[int]]`. A list may stand for a tuple."""
    if not _is_of(data, kind):
        raise ValueError(f"a field is not a {getattr(kind, '__name__', kind)} of the right form")
    return data


def _is_of(data: Any, kind: Any) -> bool:
    if kind is Any or (type(data) is kind and kind is not float):
        return True
    if kind is float:
        return isinstance(data, int | float) and math.isfinite(data)
    origin, parts = get_origin(kind), get_args(kind)
    if origin is None:
        return isinstance(data, kind)
    if origin is UnionType:
        return any(_is_of(data, part) for part in parts)
    if origin is dict:
        return isinstance(data, dict) and all(_is_of(it, parts[1]) for it in data.values())
    if not isinstance(data, list | tuple):
        return False
    if origin is tuple:
        return len(data) == len(parts) and all(map(_is_of, data, parts))
    return all(_is_of(it, parts[0]) for it in data)


def finite_json(text: str | bytes) -> Any:
    """Read stored JSON. NaN and the infinities are refused, since no parse that held one could be written."""
    return json.loads(text, parse_constant=lambda literal: typed(float(literal), float))


def array(values: Any, dtype: type, shape: tuple[int | None, ...], below: int | None = None) -> np.ndarray:
    """Check a stored array before a kernel, which checks nothing, reads it. `below` bounds indices."""
    if not isinstance(values, np.ndarray) or values.dtype != dtype or values.ndim != len(shape):
        raise ValueError("an array has the wrong type")
    if any(size not in (None, actual) for size, actual in zip(shape, values.shape, strict=True)):
        raise ValueError("an array has the wrong size")
    if below is not None and values.size and not 0 <= values.min() <= values.max() < below:
        raise ValueError("an index is out of range")
    if values.dtype == np.float32 and not np.isfinite(values).all():
        raise ValueError("a weight is not a number")
    return np.ascontiguousarray(values)


def offsets(values: Any, rows: int, total: int) -> np.ndarray:
    """Check where each of `rows` runs starts in an array of `total` entries, and where the last one ends."""
    starts = array(values, np.int32, (rows + 1,), below=total + 1)
    if (np.diff(starts) < 0).any():
        raise ValueError("offsets are out of order")
    return starts
