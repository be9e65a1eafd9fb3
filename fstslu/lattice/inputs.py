"""Recogniser output in its JSON forms, `nbest` and `sausage`, as word lattices."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fstslu.errors import FstsluError, InputError
from fstslu.lattice.chains import check_size
from fstslu.lattice.words import WordLattice, check_text

_NUMBER = (float, int)
# A dict is told at once, and any other mapping slowly.
_MAPPING = (dict, Mapping)


def _is_number(value: Any) -> bool:
    return isinstance(value, _NUMBER) and not isinstance(value, bool) and abs(value) < 1e30


def from_nbest(hypotheses: Sequence[Mapping[str, Any]]) -> WordLattice:
    """A lattice from `{"text": ..., "score": ...}` entries. Scores are natural logs; higher is better.

    Where no entry has a score, each is taken to be half as likely as the one before it.
    """
    if not isinstance(hypotheses, list | tuple):
        raise FstsluError('"nbest" must be a list of {"text": ..., "score": ...} entries')
    check_size(len(hypotheses))
    for rank, entry in enumerate(hypotheses, 1):
        if not isinstance(entry, _MAPPING) or not isinstance(entry.get("text"), str):
            raise FstsluError(f'entry {rank} of "nbest" needs a "text"')
    if any("score" in entry for entry in hypotheses):
        scores = [entry.get("score") for entry in hypotheses]
    else:
        scores = [-rank * math.log(2) for rank in range(len(hypotheses))]
    for rank, score in enumerate(scores, 1):
        if not _is_number(score):
            raise FstsluError(f'entry {rank} of "nbest" needs a finite number as its "score"')
    best = max(scores, default=0.0)
    pieces = [(0, 1, entry["text"], best - score) for entry, score in zip(hypotheses, scores, strict=True)]
    return WordLattice.from_pieces(pieces, 1 if pieces else 0)


def from_sausage(slots: Sequence[Sequence[Sequence[Any]]]) -> WordLattice:
    """A lattice from a confusion network: for each position, `[word, probability]` pairs. "" is no word."""
    if not isinstance(slots, list | tuple):
        raise FstsluError('"sausage" must be a list of positions, each a list of [word, probability] pairs')
    check_size(sum(len(slot) for slot in slots if isinstance(slot, list | tuple)))
    pieces: list[tuple[int, int, str, float]] = []
    for at, slot in enumerate(slots):
        where = f'position {at + 1} of "sausage"'
        if not isinstance(slot, list | tuple) or not all(_is_choice(choice) for choice in slot):
            raise FstsluError(
                f"{where} must be a list of [word, probability] pairs, with no negative probability"
            )
        likely = [(at, at + 1, word, -math.log(probability)) for word, probability in slot if probability > 0]
        if slot and not likely:
            raise FstsluError(f"{where} has no word with a probability above 0")
        pieces += likely or [(at, at + 1, "", 0.0)]
    return WordLattice.from_pieces(pieces, len(slots))


def _is_choice(choice: Any) -> bool:
    is_pair = isinstance(choice, list | tuple) and len(choice) == 2
    return is_pair and isinstance(choice[0], str) and _is_number(choice[1]) and choice[1] >= 0


def read_input(row: Mapping[str, Any], place: str = "") -> str | WordLattice:
    """What a JSON line gives to parse: its `nbest` or its `sausage`, or else its `text`."""
    try:
        if "nbest" in row and "sausage" in row:
            raise FstsluError('give "nbest" or "sausage", not both')
        if "nbest" in row:
            return from_nbest(row["nbest"])
        if "sausage" in row:
            return from_sausage(row["sausage"])
        if not isinstance(row.get("text"), str):
            raise FstsluError('the line needs a "text" string, an "nbest" or a "sausage"')
        check_text(row["text"])
        return row["text"]
    except FstsluError as error:
        raise InputError(place, str(error)) from None
