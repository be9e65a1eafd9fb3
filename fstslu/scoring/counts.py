"""Counts of errors and of matches, and the rates that follow from them, in percent."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class ErrorCounts:
    """The edits of sclite's alignments."""

    correct: int
    substitutions: int
    deletions: int
    insertions: int

    @property
    def reference(self) -> int:
        """The number of reference concepts."""
        return self.correct + self.substitutions + self.deletions

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        return self.percent(self.errors)

    def percent(self, count: int) -> float:
        """A count in percent of the reference concepts, or of one concept if there are none."""
        return 100 * count / max(self.reference, 1)

    def to_dict(self) -> dict[str, float]:
        return {"rate": self.rate, "reference": self.reference, **asdict(self)}


@dataclass(frozen=True)
class MatchCounts:
    """How many items are right, of those in the references and in the hypotheses.

    With nothing to find and nothing found, every rate is 100.
    """

    correct: int
    reference: int
    hypothesis: int

    @property
    def precision(self) -> float:
        return self._percent_of(self.hypothesis)

    @property
    def recall(self) -> float:
        return self._percent_of(self.reference)

    @property
    def f1(self) -> float:
        return self._percent_of((self.reference + self.hypothesis) / 2)

    def to_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **asdict(self)}

    def _percent_of(self, total: float) -> float:
        if total:
            return 100 * self.correct / total
        return 0.0 if self.reference or self.hypothesis else 100.0
