"""What a lattice file does not say about itself."""

import math
from dataclasses import dataclass

from fstslu.errors import FstsluError
from fstslu.files import FilePath


@dataclass(frozen=True)
class Options:
    """`format` overrides the file's name, and `words` is a symbol table.

    `acoustic_scale` weighs acoustic scores against the language model's.
    `frame_shift` is Kaldi's, in seconds.
    """

    format: str | None = None
    words: FilePath | None = None
    acoustic_scale: float | None = None
    frame_shift: float = 0.01

    def __post_init__(self) -> None:
        for name, value in ("acoustic scale", self.acoustic_scale), ("frame shift", self.frame_shift):
            if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise FstsluError(f"the {name} must be a number from 0 up, not {value!r}")

    def scale(self, default: float) -> float:
        """The acoustic scale, where a format has this default."""
        return default if self.acoustic_scale is None else self.acoustic_scale
