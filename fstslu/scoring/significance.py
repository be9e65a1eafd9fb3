"""Whether two systems' error rates differ by more than the luck of the test set."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fstslu.errors import FstsluError

RESAMPLES = 10_000
LEVEL = 95


@dataclass(frozen=True)
class Difference:
    """One error rate minus another, with its `LEVEL`% interval, in percentage points."""

    difference: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "significant": self.significant}


def paired_bootstrap(
    first: Sequence[int], second: Sequence[int], sizes: Sequence[int], *, seed: int = 0
) -> Difference:
    """The first system's error rate minus the second's, with a percentile interval.

    Each sequence has a count for each utterance: the two systems' errors, and the reference concepts.
    Utterances are resampled whole, and the same ones for both systems.
    """
    if not len(first) == len(second) == len(sizes) > 0:
        raise FstsluError("the bootstrap needs both systems' errors and the size of each utterance")
    utterances = np.column_stack([np.subtract(first, second), sizes])
    # Utterances with equal counts are interchangeable, so a resample is only how often each kind was drawn.
    kinds, counts = np.unique(utterances, axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(sizes), counts / len(sizes), size=RESAMPLES)
    gaps, references = (np.vstack([counts, draws]) @ kinds).T
    rates = 100 * gaps / np.maximum(references, 1)
    low, high = np.percentile(rates[1:], [(100 - LEVEL) / 2, (100 + LEVEL) / 2])
    return Difference(float(rates[0]), float(low), float(high))
