"""Whether confidences mean what they say. Like confidences, the figures here lie between 0 and 1."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

BINS = 10

# A confidence, if there is one, and whether the answer that has it is right.
Outcome = tuple[float | None, bool]


@dataclass(frozen=True)
class Bin:
    """The answers with a confidence from `low` up to `high`: their mean confidence, and the share right."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    """A reliability table: the bins that are not empty, least confident first."""

    bins: tuple[Bin, ...]

    @property
    def count(self) -> int:
        return sum(it.count for it in self.bins)

    @property
    def ece(self) -> float:
        """The expected calibration error: the gap between confidence and accuracy, averaged over answers."""
        return sum(it.count * abs(it.confidence - it.accuracy) for it in self.bins) / self.count

    def to_dict(self) -> dict[str, Any]:
        return {"ece": self.ece, "count": self.count, "bins": [asdict(it) for it in self.bins]}


def calibration(outcomes: Iterable[Outcome]) -> Calibration | None:
    """The table of the outcomes that have a confidence. None if none has, or if they are no probabilities."""
    binned: defaultdict[int, list[tuple[float, bool]]] = defaultdict(list)
    for confidence, is_right in outcomes:
        if confidence is None:
            continue
        # Other tools write percentages or log scores, and a sum of posteriors may pass 1 by rounding.
        if not 0 <= confidence <= 1 + 1e-6:
            return None
        binned[min(int(confidence * BINS), BINS - 1)].append((confidence, is_right))
    return Calibration(tuple(_bin(index, binned[index]) for index in sorted(binned))) if binned else None


def _bin(index: int, outcomes: list[tuple[float, bool]]) -> Bin:
    confidence, accuracy = (sum(column) / len(outcomes) for column in zip(*outcomes, strict=True))
    return Bin(index / BINS, (index + 1) / BINS, len(outcomes), confidence, accuracy)
