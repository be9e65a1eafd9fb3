"""Cutting a corpus into folds, and answering each line with a model that has not seen it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from random import Random
from typing import Any, NamedTuple, TypeVar

from fstslu.corpus import Parse
from fstslu.errors import FstsluError, InputError
from fstslu.model import Model
from fstslu.systems.base import Progress

T = TypeVar("T")
Trainer = Callable[[list[Parse]], Model]


class Fold(NamedTuple):
    """Positions in the corpus. `training` is in random order, so each prefix is a fair sample."""

    training: list[int]
    held_out: list[int]


def make_folds(corpus: Sequence[Parse], count: int, seed: int) -> list[Fold]:
    """Folds that hold out each line once, and share out each intent as evenly as can be."""
    if count < 2:
        raise FstsluError(f"there must be 2 folds or more, not {count}")
    if count > len(corpus):
        raise FstsluError(f"{count} folds need {count} utterances or more, but the corpus has {len(corpus)}")
    random = Random(seed)
    dealt = sorted(random.sample(range(len(corpus)), len(corpus)), key=lambda at: corpus[at].intent or "")
    folds = []
    for number in range(count):
        training = [at for turn, at in enumerate(dealt) if turn % count != number]
        random.shuffle(training)
        folds.append(Fold(training, dealt[number::count]))
    return folds


def readings(model: Model, line: Parse, now: datetime, count: int = 1) -> list[Parse]:
    """The best readings of a line's text, under its own time, context and lists."""
    lists, context, said = (getattr(line, name, None) for name in ("lists", "context", "now"))
    try:
        model = model.with_lists(lists) if lists else model
        settings: dict[str, Any] = {"now": said or now, "context": context}
        rivals = model.nbest(line.text, count, **settings) if count > 1 else []
        return rivals or [model.parse(line.text, **settings)]
    except FstsluError as error:
        raise InputError(getattr(line, "place", ""), str(error)) from None


class Round(NamedTuple):
    """One model to train, and the lines to try it on."""

    train: Trainer
    training: list[Parse]
    held_out: list[Parse]


def run_rounds(
    rounds: Sequence[Round], answer: Callable[[Model, Parse], T], jobs: int, progress: Progress
) -> list[list[T]]:
    """For each round in order, the answer to each line that it holds out."""
    from joblib import Parallel, delayed

    progress("folds", 0, len(rounds))
    # Processes, since on little data most of the training is Python.
    tasks = (delayed(partial(_run, answer, one))() for one in rounds)  # Dask would take arguments apart.
    results = Parallel(jobs, return_as="generator")(tasks)
    answers = []
    for found in results:
        answers.append(found)
        progress("folds", len(answers), len(rounds))
    return answers


def _run(answer: Callable[[Model, Parse], T], one: Round) -> list[T]:
    model = one.train(one.training)
    return [answer(model, line) for line in one.held_out]
