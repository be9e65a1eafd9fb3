"""Comparing a model's systems with each other and with their combinations. Every rate is in percent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from fstslu.combine.parses import additive_oracle, rover_parses, tune_rover_weights
from fstslu.corpus import Parse
from fstslu.errors import FstsluError
from fstslu.model import Model
from fstslu.scoring import ErrorCounts, MatchCounts, Report, score
from fstslu.scoring.scorer import word_tags
from fstslu.scoring.significance import Difference, paired_bootstrap
from fstslu.systems.base import Progress
from fstslu.text import tokenise, words_of

_WORDS_KEPT = 5

ROVER, WEIGHTED_ROVER, VOTE = "rover", "weighted-rover", "vote"
_NOT_IN_JSON = ("mistakes", "concept_confusions", "intent_confusions")

Hypotheses = Mapping[str, Sequence[Parse]]


@dataclass(frozen=True)
class Statistics:
    """One split's counts. A singleton occurs once in the split; an unknown word is not in `train`."""

    sentences: int
    tokens: int
    vocabulary: int
    singletons: int
    unknown_words: int
    unknown_tokens: int
    concepts: int
    concept_names: int
    intents: int


def corpus_statistics(splits: Mapping[str, Sequence[Parse]]) -> dict[str, Statistics]:
    """The counts of each split, of which one must be `train`. Words are counted in normal form."""
    words = {
        name: Counter(word for line in lines for word in words_of(line.text))
        for name, lines in splits.items()
    }
    return {name: _statistics(lines, words[name], words["train"]) for name, lines in splits.items()}


def _statistics(lines: Sequence[Parse], words: Counter[str], known: Counter[str]) -> Statistics:
    unknown = [count for word, count in words.items() if word not in known]
    concepts = [concept.name for line in lines for concept in line.concepts]
    return Statistics(
        sentences=len(lines),
        tokens=words.total(),
        vocabulary=len(words),
        singletons=sum(count == 1 for count in words.values()),
        unknown_words=len(unknown),
        unknown_tokens=sum(unknown),
        concepts=len(concepts),
        concept_names=len(set(concepts)),
        intents=len({line.intent for line in lines} - {None}),
    )


@dataclass(frozen=True)
class Disagreement:
    """Words that the two systems tag differently in the same way, with the commonest of them."""

    reference: str
    first: str
    second: str
    count: int
    words: tuple[str, ...]


@dataclass(frozen=True)
class TagComparison:
    """How many words each of two systems tags rightly. Disagreements come commonest first."""

    systems: tuple[str, str]
    both_right: int
    only_first_right: int
    only_second_right: int
    both_wrong: int
    disagreements: tuple[Disagreement, ...]


def compare_tags(references: Sequence[Parse], hypotheses: Mapping[str, Sequence[Parse]]) -> TagComparison:
    """Compare exactly two systems, whose hypotheses must have the references' texts."""
    first_name, second_name = hypotheses
    right: Counter[tuple[bool, bool]] = Counter()
    disputed: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for parses in zip(references, *hypotheses.values(), strict=True):
        tokens = tokenise(parses[0].text)
        for token, meant, first, second in zip(
            tokens, *(word_tags(it, tokens) for it in parses), strict=True
        ):
            right[first == meant, second == meant] += 1
            if first != second:
                disputed[meant, first, second][token.word] += 1
    disagreements = (
        Disagreement(*tags, words.total(), tuple(word for word, _ in words.most_common(_WORDS_KEPT)))
        for tags, words in disputed.items()
    )
    return TagComparison(
        (first_name, second_name),
        both_right=right[True, True],
        only_first_right=right[True, False],
        only_second_right=right[False, True],
        both_wrong=right[False, False],
        disagreements=tuple(sorted(disagreements, key=lambda it: -it.count)),
    )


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


class Condition(NamedTuple):
    """One kind of input for a split: its transcripts, or the recogniser output that `asr` names.

    `parse` gives a model's parse for each utterance of the split, in order.
    """

    split: str
    asr: str | None
    parse: Callable[[Model], list[Parse]]


def compare_systems(
    model: Model,
    splits: Mapping[str, Sequence[Parse]],
    conditions: Sequence[Condition],
    *,
    pair: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = lambda step, done, total: None,
) -> Comparison:
    """Score the model's systems, alone and combined. Every choice is made on the dev transcripts.

    `splits` holds `train`, `dev` and `test`, and `conditions` must include the last two's transcripts.
    `pair` names the two systems whose tags are compared, by default the best two.
    """
    check_pair(pair, model.systems)
    parses = _parse_all(model, conditions, progress)
    progress("scoring", 0, len(parses))
    on_dev = parses["dev", None]
    systems = sorted(model.systems, key=lambda name: score(splits["dev"], on_dev[name]).cver)
    weights, tags = [], None
    if len(systems) > 1:
        weights = tune_rover_weights(splits["dev"], [on_dev[name] for name in systems])
        on_test = parses["test", None]
        tags = compare_tags(splits["test"], {name: on_test[name] for name in pair or systems[:2]})
    results = []
    for (split, asr), hypotheses in parses.items():
        results.append(_result(split, asr, splits[split], hypotheses, systems, weights, seed))
        progress("scoring", len(results), len(parses))
    return Comparison(
        corpus_statistics(splits), systems, dict(zip(systems, weights, strict=False)), results, tags
    )


def check_pair(pair: Sequence[str], systems: Sequence[str]) -> None:
    """Raise unless `pair` is empty, or names two of the systems."""
    if pair and not (len(pair) == len(set(pair) & set(systems)) == 2):
        raise FstsluError(f"tags are compared between two of {', '.join(systems)}, not {','.join(pair)!r}")


def _parse_all(
    model: Model, conditions: Sequence[Condition], progress: Progress
) -> dict[tuple[str, str | None], Hypotheses]:
    models = {name: model.only(name) for name in model.systems}
    if len(models) > 1:
        models[VOTE] = model
    parses: dict[tuple[str, str | None], Hypotheses] = {}
    for number, (split, asr, parse) in enumerate(conditions):
        parses[split, asr] = found = dict[str, Sequence[Parse]]()
        for name, one in models.items():
            progress("parsing", number * len(models) + len(found), len(conditions) * len(models))
            found[name] = parse(one)
    return parses


def _result(
    split: str,
    asr: str | None,
    references: Sequence[Parse],
    hypotheses: Hypotheses,
    systems: list[str],
    weights: list[float],
    seed: int,
) -> Result:
    reports = {name: score(references, hypotheses[name]) for name in systems}
    if len(systems) == 1:
        return Result(split, asr, reports, {}, {}, {})
    by_system = [hypotheses[name] for name in systems]
    by_utterance = list(zip(*by_system, strict=True))
    combined = {
        ROVER: [rover_parses(rivals) for rivals in by_utterance],
        WEIGHTED_ROVER: [rover_parses(rivals, weights) for rivals in by_utterance],
        VOTE: hypotheses[VOTE],
    }
    opponents = {systems[0]: by_system[0], WEIGHTED_ROVER: combined[WEIGHTED_ROVER]}
    return Result(
        split,
        asr,
        systems=reports,
        combinations={name: score(references, found) for name, found in combined.items()},
        oracle=dict(zip(systems, additive_oracle(references, by_system), strict=True)),
        vote_against=_differences(references, combined[VOTE], opponents, seed),
    )


def _differences(
    references: Sequence[Parse], voted: Sequence[Parse], opponents: Hypotheses, seed: int
) -> dict[str, Difference]:
    def errors(hypotheses: Sequence[Parse]) -> list[int]:
        pairs = zip(references, hypotheses, strict=True)
        return [score([meant], [found]).value_errors.errors for meant, found in pairs]

    own, sizes = errors(voted), [len(reference.concepts) for reference in references]
    return {name: paired_bootstrap(own, errors(found), sizes, seed=seed) for name, found in opponents.items()}
