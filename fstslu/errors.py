"""The errors that bad input causes, and the warning for input that is only partly usable."""

from collections.abc import Iterable


class FstsluError(Exception):
    """Base of every error that bad input causes."""


class InputError(FstsluError):
    """Bad input at a known place, such as `train.jsonl:12`. An empty place is left out."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class FstsluWarning(UserWarning):
    """Input that fstslu could use, but not exactly as it was given."""


def suggestion(name: str, known: Iterable[str], form: str = "{!r}", cutoff: float = 0.6) -> str:
    """`; did you mean ...?` with the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return f"; did you mean {form.format(folded[nearest[0]])}?" if nearest else ""
