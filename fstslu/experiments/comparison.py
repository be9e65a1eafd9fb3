"""Comparing a model's systems with each other and with their combinations."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fstslu.combine.parses import additive_oracle, rover_parses, tune_rover_weights
from fstslu.corpus import Parse
from fstslu.errors import FstsluError
from fstslu.experiments.results import ROVER, VOTE, WEIGHTED_ROVER, Comparison, Result
from fstslu.experiments.statistics import corpus_statistics
from fstslu.experiments.tags import compare_tags
from fstslu.model import Model
from fstslu.scoring import score
from fstslu.scoring.significance import Difference, paired_bootstrap
from fstslu.systems.base import Progress

Hypotheses = Mapping[str, Sequence[Parse]]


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
