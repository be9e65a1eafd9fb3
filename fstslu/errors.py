"""The errors that bad input causes, and the warning for input that is only partly usable."""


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
