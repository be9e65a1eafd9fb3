"""What a comparison of systems finds. Every rate is in percent."""

from dataclasses import asdict, dataclass
from typing import Any

from fstslu.experiments.statistics import Statistics
from fstslu.experiments.tags import TagComparison
from fstslu.scoring import ErrorCounts, MatchCounts, Report
from fstslu.scoring.significance import Difference

ROVER, WEIGHTED_ROVER, VOTE = "rover", "weighted-rover", "vote"
_NOT_IN_JSON = ("mistakes", "concept_confusions", "intent_confusions")


@dataclass(frozen=True)
class Result:
    """The scores on one split, for its transcripts or for the recogniser output that `asr` names.

    `oracle` holds, under each system, the errors of the best choice among it and those before it.
    `vote_against` holds the vote's CVER minus that of each rival.
    """

    split: str
    asr: str | None
    systems: dict[str, Report]
    combinations: dict[str, Report]
    oracle: dict[str, ErrorCounts]
    vote_against: dict[str, Difference]

    @property
    def title(self) -> str:
        return f"{self.split}, {self.asr or 'transcripts'}"

    @property
    def concepts(self) -> dict[str, dict[str, MatchCounts]]:
        """For each concept in the references, commonest first, each system's span counts."""
        some_report = next(iter(self.systems.values()))
        return {
            concept: {name: report.concepts[concept] for name, report in self.systems.items()}
            for concept, counts in some_report.concepts.items()
            if counts.reference
        }

    @property
    def best_by_concept(self) -> dict[str, list[str]]:
        """For each concept, the systems with the highest span F1; none if no system ever finds it."""
        best = {}
        for concept, by_system in self.concepts.items():
            top = max(counts.f1 for counts in by_system.values())
            best[concept] = [name for name, counts in by_system.items() if counts.f1 == top > 0]
        return best

    def to_dict(self) -> dict[str, Any]:
        return {
            "split": self.split,
            "asr": self.asr,
            "systems": {name: _scores(report) for name, report in self.systems.items()},
            "combinations": {name: _scores(report) for name, report in self.combinations.items()},
            "oracle": {name: counts.to_dict() for name, counts in self.oracle.items()},
            "vote_against": {name: difference.to_dict() for name, difference in self.vote_against.items()},
            "best_by_concept": self.best_by_concept,
        }


@dataclass(frozen=True)
class Comparison:
    """`systems` come best first on dev. With one system there are no weights, tags or combinations."""

    corpus: dict[str, Statistics]
    systems: list[str]
    rover_weights: dict[str, float]
    results: list[Result]
    tags: TagComparison | None

    @property
    def test(self) -> Result:
        """The result on the test transcripts."""
        return next(result for result in self.results if (result.split, result.asr) == ("test", None))

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON data."""
        return {
            "corpus": {split: asdict(statistics) for split, statistics in self.corpus.items()},
            "systems": self.systems,
            "rover_weights": self.rover_weights,
            "results": [result.to_dict() for result in self.results],
            "tags": self.tags and asdict(self.tags),
        }


def _scores(report: Report) -> dict[str, Any]:
    return {key: value for key, value in report.to_dict().items() if key not in _NOT_IN_JSON}
