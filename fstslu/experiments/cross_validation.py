"""K-fold cross-validation of systems and strategies, at several sizes and with generated sentences."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, product
from statistics import stdev
from typing import Any

from fstslu._io.files import FilePath
from fstslu.corpus import Parse, Utterance
from fstslu.errors import FstsluError, InputError
from fstslu.experiments.folds import Round, Trainer, make_folds, readings, run_rounds
from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.sampling import sample
from fstslu.scoring import Report, score
from fstslu.systems import STRATEGIES, system_names
from fstslu.systems.base import Progress
from fstslu.training import train


@dataclass(frozen=True)
class Trial:
    """One contender, trained in each fold on `size` of the corpus's lines and on `added` others.

    `report` scores all the held-out lines together, and `folds` each fold's.
    """

    name: str
    size: int
    added: int
    report: Report
    folds: list[Report]

    def figure(self, name: str) -> float | None:
        """One of `figures`, over all the folds."""
        return figures(self.report)[name]

    def standard_error(self, name: str) -> float | None:
        """How far the figure may be off, judged by how much the folds differ."""
        values = [value for fold in self.folds if (value := figures(fold)[name]) is not None]
        return stdev(values) / len(values) ** 0.5 if len(values) > 1 else None

    def to_dict(self) -> dict[str, Any]:
        pooled = figures(self.report)
        return {
            "name": self.name,
            "size": self.size,
            "added": self.added,
            **pooled,
            "standard_errors": {name: self.standard_error(name) for name in pooled},
            "folds": list(map(figures, self.folds)),
        }


@dataclass(frozen=True)
class CrossValidation:
    """`results` come from whole training folds. `curve` is empty, or ends with those."""

    utterances: int
    folds: int
    results: list[Trial]
    curve: list[Trial]

    def to_dict(self) -> dict[str, Any]:
        """The findings as JSON data."""
        return {
            "utterances": self.utterances,
            "folds": self.folds,
            "results": [trial.to_dict() for trial in self.results],
            "curve": [trial.to_dict() for trial in self.curve],
        }


def figures(report: Report) -> dict[str, float | None]:
    """What cross-validation reports, in percent."""
    return {
        "intent_error": None if report.intent is None else 100 - report.intent,
        "word_precision": report.words.precision,
        "word_recall": report.words.recall,
        "word_f1": report.words.f1,
        "f1": report.f1,
        "cver": report.cver,
        "exact": report.exact,
    }


def cross_validate(
    corpus: Sequence[Parse],
    contenders: Mapping[str, Trainer],
    folds: int = 5,
    *,
    added: Sequence[Parse] = (),
    curve: Sequence[int] = (),
    seed: int = 0,
    now: datetime | None = None,
    jobs: int = 1,
    progress: Progress = lambda step, done, total: None,
) -> CrossValidation:
    """Score each contender on the same folds: without the `added` training lines, and with them if any.

    `curve` holds numbers of training lines. A larger sample includes each smaller one.
    """
    cut, clock = make_folds(corpus, folds, seed), now or datetime.now()
    # Folds may differ by a line.
    whole = min(len(fold.training) for fold in cut)
    for size in curve:
        if not 1 <= size <= whole:
            cause = f"with {folds} folds, a size on the curve must be from 1 to {whole:,}, not {size:,}"
            raise FstsluError(cause)
    plans = list(product(sorted({*curve, whole}), sorted({0, len(added)}), contenders))
    held_out = [[corpus[at] for at in fold.held_out] for fold in cut]
    rounds = [
        Round(
            contenders[name],
            [*(corpus[at] for at in fold.training[: size if size < whole else None]), *added[:extra]],
            lines,
        )
        for size, extra, name in plans
        for fold, lines in zip(cut, held_out, strict=True)
    ]
    answers = run_rounds(rounds, lambda model, line: readings(model, line, clock)[0], jobs, progress)
    trials = []
    for number, (size, extra, name) in enumerate(plans):
        found = answers[number * folds : (number + 1) * folds]
        pooled = score(list(chain(*held_out)), list(chain(*found)))
        trials.append(Trial(name, size, extra, pooled, list(map(score, held_out, found))))
    results = [trial for trial in trials if trial.size == whole]
    return CrossValidation(len(corpus), folds, results, trials if curve else [])


def contenders(systems: Sequence[str], strategies: Sequence[str] = (), **options: Any) -> dict[str, Trainer]:
    """Each system under each strategy, or under its own if there are none. `options` go to `train`."""
    # A misspelt name should not wait for the others to train.
    system_names(",".join(systems))
    for strategy in strategies:
        if strategy not in STRATEGIES:
            raise FstsluError(f"unknown strategy {strategy!r}; give all, or some of {', '.join(STRATEGIES)}")
    chosen: Sequence[str | None] = strategies or [None]
    return {
        f"{system} {strategy}" if strategy else system: partial(
            train, system=system, strategy=strategy, **options
        )
        for system in systems
        for strategy in chosen
    }


def generated(
    grammars: Sequence[FilePath], count: int, language: str | None, seed: int, now: datetime
) -> tuple[list[Utterance], str | None]:
    """Labelled sentences of the grammars, and their language."""
    syntax = read_grammars(list(grammars), language)
    if not (lines := sample(syntax, build_grammar(syntax), count, seed, now)):
        raise InputError(os.fspath(grammars[0]), "the grammar has no sentence to sample")
    return lines, syntax.language
