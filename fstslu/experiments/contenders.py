"""What cross-validation sets against each other, and the sentences that a grammar adds to their training."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from fstslu._io.files import FilePath
from fstslu.corpus import Utterance
from fstslu.errors import FstsluError, InputError
from fstslu.experiments.folds import Trainer
from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.sampling import sample
from fstslu.systems import STRATEGIES, system_names
from fstslu.training import train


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
