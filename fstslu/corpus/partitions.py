"""Choosing among the train, dev and test rows of one file."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fstslu.corpus.parse import Utterance
from fstslu.corpus.rows import read_string
from fstslu.errors import FstsluWarning, InputError

_OTHER_NAMES = {"valid": "dev", "validation": "dev"}


def read_partition(row: dict[str, Any], place: str) -> str | None:
    """The partition that a row says it belongs to."""
    return None if row.get("partition") is None else _usual_name(read_string(row, "partition", place))


def choose_partition(
    utterances: list[Utterance],
    partitions: Sequence[str | None],
    file_name: str,
    *,
    required: str | None,
    preferred: str | None,
) -> list[Utterance]:
    """The utterances that `read_corpus` returns, given each one's partition."""
    sizes = Counter(name for name in partitions if name is not None)
    if required == "all" or (required is None and len(sizes) < 2):
        return utterances
    wanted = _usual_name(required or preferred or "train")
    found = ", ".join(f"{name} ({size})" for name, size in sorted(sizes.items())) or "no partitions"
    if wanted not in sizes:
        raise InputError(file_name, f"there is no {wanted!r} partition; the file has {found}")
    if None in partitions:
        raise InputError(utterances[partitions.index(None)].place, '"partition" is missing on this line')
    if required is None and preferred is None:
        warnings.warn(
            f"{file_name}: the file mixes {found}; reading only train. "
            'Choose with partition="train", "dev", "test" or "all"',
            FstsluWarning,
            stacklevel=3,
        )
    return [utterance for utterance, name in zip(utterances, partitions, strict=True) if name == wanted]


def _usual_name(name: str) -> str:
    folded = name.strip().lower()
    return _OTHER_NAMES.get(folded, folded)
