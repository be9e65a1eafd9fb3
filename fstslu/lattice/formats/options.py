"""What a lattice file does not say about itself."""

import math
from dataclasses import dataclass
from numbers import Real

from fstslu._io.files import FilePath
from fstslu.errors import FstsluError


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
        for name in "acoustic_scale", "frame_shift":
            if (value := getattr(self, name)) is None:
                continue
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise FstsluError(f"the {name.replace('_', ' ')} must be a number from 0 up, not {value!r}")
            # NumPy's narrow types would pass their precision on to the costs.
            object.__setattr__(self, name, float(value))

    def scale(self, default: float) -> float:
        """The acoustic scale, where a format has this default."""
        return default if self.acoustic_scale is None else self.acoustic_scale
