"""The output labels of concept lattices."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Kind(IntEnum):
    """What an output label says."""

    NOTHING = 0
    INTENT = 1
    OUT_OF_SCOPE = 2
    OPEN = 3
    VALUE = 4
    CLOSE = 5
    ORIGIN = 6


class OutputLabel(NamedTuple):
    """An output label. `name` is an intent, a concept, a value as JSON, or a system or grammar line."""

    kind: Kind
    name: str = ""

    @property
    def symbol(self) -> str:
        """The label as OpenFst shows it, such as `open:city`."""
        kind = self.kind.name.lower().replace("_", "-")
        return f"{kind}:{self.name}" if self.name else kind


EPSILON, OUT_OF_SCOPE, CLOSE = (
    OutputLabel(Kind.NOTHING),
    OutputLabel(Kind.OUT_OF_SCOPE),
    OutputLabel(Kind.CLOSE),
)


class OutputLabels(tuple[OutputLabel, ...]):
    """What each output label means. Lattices that share one work out its tables once."""

    def __hash__(self) -> int:
        return len(self)  # Cheap, since caches mostly meet the very same object again.

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each label's kind."""
        return np.array([mark.kind for mark in self], np.int8)

    @cached_property
    def labels(self) -> dict[OutputLabel, int]:
        """Each mark's label."""
        return {mark: label for label, mark in enumerate(self)}

    def with_more(self, marks: Iterable[OutputLabel]) -> "OutputLabels":
        """These marks, and after them those of `marks` that are new."""
        new = [mark for mark in dict.fromkeys(marks) if mark not in self.labels]
        return OutputLabels((*self, *new)) if new else self
