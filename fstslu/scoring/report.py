"""The scores of a set of hypotheses. Every rate is in percent."""

from dataclasses import asdict, dataclass
from typing import Any

from fstslu.corpus import Parse
from fstslu.scoring.calibration import Calibration
from fstslu.scoring.counts import ErrorCounts, MatchCounts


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
