"""Recogniser output in its JSON forms, `nbest` and `sausage`, as word lattices."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from fstslu.errors import FstsluError, FstsluWarning, InputError, suggestion
from fstslu.lattice.words import WordLattice, check_size, check_text

# Python's own types are told at once, and others, such as NumPy's numbers, slowly.
_NUMBER = (float, int, Real)
_MAPPING = (dict, Mapping)
# The keys that can give a score, by their letters. Of several, the earliest here counts.
_LOGARITHMS = ("score", "logprob", "logprobability", "loglikelihood", "avglogprob")
_PROBABILITIES = ("confidence", "conf", "probability", "prob", "posterior")
_SCORE_KEYS = (*_LOGARITHMS, *_PROBABILITIES, "cost")
_LIKE_A_SCORE = re.compile(
    r"score|conf(?!ig)|prob(?!lem)|posterior|lik(el|$)|cost|weight|acoustic|^(am|lm|n?ll|(log)?p)$"
)


def _is_number(value: Any) -> bool:
    if not isinstance(value, _NUMBER) or isinstance(value, bool):
        return False
    # Narrow types would overflow, and so would a float made of a long int.
    return abs(value if isinstance(value, int) else float(value)) < 1e30


def from_nbest(hypotheses: Sequence[Mapping[str, Any]]) -> WordLattice:
    """A lattice from `{"text": ..., "score": ...}` entries. Scores are natural logs; higher is better.

    A `confidence` from 0 to 1 may stand for the score. Where no entry has either, each is taken to be
    half as likely as the one before it.
    """
    if not isinstance(hypotheses, list | tuple):
        raise FstsluError('"nbest" must be a list of {"text": ..., "score": ...} entries')
    check_size(len(hypotheses))
    for rank, entry in enumerate(hypotheses, 1):
        if not isinstance(entry, _MAPPING) or not isinstance(entry.get("text"), str):
            raise FstsluError(f'entry {rank} of "nbest" needs a "text"')
    if key := _score_key(hypotheses):
        scores = [_score(entry.get(key), key, rank) for rank, entry in enumerate(hypotheses, 1)]
    else:
        scores = [-rank * math.log(2) for rank in range(len(hypotheses))]
    if (best := max(scores, default=0.0)) == -math.inf:
        raise FstsluError(f'no entry of "nbest" has a "{key}" above 0')
    scored = zip(hypotheses, scores, strict=True)
    pieces = [(0, 1, entry["text"], best - score) for entry, score in scored if score > -math.inf]
    return WordLattice.from_pieces(pieces, 1 if pieces else 0)


def _score_key(hypotheses: Sequence[Mapping[str, Any]]) -> str | None:
    """The key that gives the scores. No other that looks like one is passed over in silence."""
    keys = dict.fromkeys(key for it in hypotheses for key in it if key != "text" and isinstance(key, str))
    if not (found := list(filter(_is_like_a_score, keys))):
        return None
    if not (usable := [key for key in found if _letters(key) in _SCORE_KEYS]):
        cause = 'give a "score", a natural logarithm, or a "confidence" from 0 to 1'
        raise FstsluError(f'"nbest" has the key "{found[0]}", whose scale is unknown; {cause}')
    chosen = min(usable, key=lambda key: (_SCORE_KEYS.index(_letters(key)), key not in _SCORE_KEYS))
    if others := ", ".join(f'"{key}"' for key in found if key != chosen):
        warnings.warn(f'"nbest" is scored by "{chosen}" alone, not by {others}', FstsluWarning, stacklevel=3)
    return chosen


@lru_cache(maxsize=256)
def _letters(key: str) -> str:
    return re.sub("[^a-z]", "", key.lower())


@lru_cache(maxsize=256)
def _is_like_a_score(key: str) -> bool:
    return bool(_LIKE_A_SCORE.search(_letters(key)) or suggestion(key, ["score", "confidence"], cutoff=0.8))


def _score(value: Any, key: str, rank: int) -> float:
    """The natural logarithm that an entry's value for this key stands for."""
    if not _is_number(value):
        raise FstsluError(f'entry {rank} of "nbest" needs a finite number as its "{key}"')
    number, kind = float(value), _letters(key)
    if kind not in _PROBABILITIES:
        return -number if kind == "cost" else number
    if not 0 <= number <= 1:
        cause = f'its "{key}" is {number:g}; if that is a logarithm, name it "score"'
        raise FstsluError(f'entry {rank} of "nbest" needs a probability from 0 to 1, but {cause}')
    return math.log(number) if number else -math.inf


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
