"""The scores of a set of hypotheses. Rates are in percent; calibration, like a confidence, is from 0 to 1."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from fstslu.corpus import Parse

BINS = 10

# A confidence, if there is one, and whether the answer that has it is right.
Outcome = tuple[float | None, bool]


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


@dataclass(frozen=True)
class Confusion:
    """How often one name stood for another. None is a missing concept, or the out-of-scope intent."""

    reference: str | None
    hypothesis: str | None
    count: int


@dataclass(frozen=True)
class Mistake:
    """An utterance with a wrong intent, span or value. `index` is its position, from 0."""

    index: int
    id: str | int | None
    reference: Parse
    hypothesis: Parse

    def to_dict(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "id": self.id,
            "reference": self.reference.to_dict(),
            "hypothesis": self.hypothesis.to_dict(),
        }


@dataclass(frozen=True)
class Report:
    """What `score` finds. `intent` is None where no reference has an intent label.

    `concepts` holds each concept's span counts, and like the confusions comes commonest first.
    `calibration` has a table for `intents` and for `concepts`, or None where they have no confidences.
    """

    utterances: int
    intent: float | None
    exact: float
    name_errors: ErrorCounts
    value_errors: ErrorCounts
    spans: MatchCounts
    words: MatchCounts
    concepts: dict[str, MatchCounts]
    concept_confusions: tuple[Confusion, ...]
    intent_confusions: tuple[Confusion, ...]
    calibration: dict[str, Calibration | None]
    mistakes: tuple[Mistake, ...]

    @property
    def cer(self) -> float:
        """The concept error rate, on names."""
        return self.name_errors.rate

    @property
    def cver(self) -> float:
        """The concept error rate, on names and values together."""
        return self.value_errors.rate

    @property
    def f1(self) -> float:
        """Span F1."""
        return self.spans.f1

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        return {
            "utterances": self.utterances,
            "cer": self.cer,
            "cver": self.cver,
            "f1": self.f1,
            "intent": self.intent,
            "exact": self.exact,
            "name_errors": self.name_errors.to_dict(),
            "value_errors": self.value_errors.to_dict(),
            "spans": self.spans.to_dict(),
            "words": self.words.to_dict(),
            "concepts": {name: counts.to_dict() for name, counts in self.concepts.items()},
            "concept_confusions": [asdict(confusion) for confusion in self.concept_confusions],
            "intent_confusions": [asdict(confusion) for confusion in self.intent_confusions],
            "calibration": {kind: table and table.to_dict() for kind, table in self.calibration.items()},
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }
