"""`train`: checking what the user gives, and making a model of it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from fstslu._io.files import FilePath
from fstslu.corpus import Parse, check_spans
from fstslu.corpus.definitions import definitions_of
from fstslu.corpus.marked import read_marked
from fstslu.decode.pipeline import COMBINATIONS
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.grammar.building import build_grammar
from fstslu.grammar.examples import failure
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.syntax import Syntax
from fstslu.lattice import check_text
from fstslu.model import Model, grammar_model
from fstslu.systems import STRATEGIES, WITH_STRATEGIES, Systems, system_names
from fstslu.systems.base import Progress


def train(
    corpus: Iterable[Parse] | None = None,
    dev: Iterable[Parse] | None = None,
    grammars: Iterable[FilePath] = (),
    system: Systems = "default",
    language: str | None = None,
    strategy: str | None = None,
    combine: str = "vote",
    asr: Iterable[FilePath] = (),
    seed: int = 0,
    *,
    classes: Mapping[str, Any] | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Model:
    """Train a model on labelled utterances, grammars or both. The same data and seed give the same model.

    `system` is a name, several with commas between them, a class, or a list of those.
    `language` is by default the one that the
    grammars or a Snips data set name, or else English. `asr` gives files of recogniser output for training
    or development lines, joined by id. `classes` maps names that the grammars may use to `pynini.Fst`s. Up
    to `jobs` systems train at once. `progress` gets a step's name, the work done and the total.
    """
    names = system_names(system)
    if strategy not in (None, *STRATEGIES):
        raise FstsluError(f"unknown strategy {strategy!r}; the strategies are {', '.join(STRATEGIES)}")
    if strategy not in (None, "two-pass-a") and not set(names).intersection(WITH_STRATEGIES):
        raise FstsluError(f"the strategy {strategy} is for {' and '.join(WITH_STRATEGIES)}, not for {system}")
    if combine not in COMBINATIONS:
        raise FstsluError(f"unknown combination {combine!r}; the combinations are {', '.join(COMBINATIONS)}")
    if not isinstance(seed, int) or not 0 <= seed < 1 << 32:
        raise FstsluError(f"the seed must be a whole number from 0 to {(1 << 32) - 1}")
    if not isinstance(jobs, int) or not jobs:
        raise FstsluError("the number of jobs must be 1 or more, or -1 for one on each core")
    if not isinstance(language, str | None):
        raise FstsluError(f"the language must be a code such as 'en', not {language!r}")
    lines, dev_lines = _checked(corpus), _checked(dev)
    syntax = (
        read_grammars(paths, language, classes or ())
        if (paths := _paths(grammars))
        else Syntax(language or definitions_of(lines).language or "en")
    )
    if not syntax.templates and (not lines or "grammar" in names):
        wanted = "a grammar with an intent" if lines else "a corpus, or a grammar with an intent"
        raise FstsluError(f"there is nothing to train on: give {wanted}")
    if names == ["grammar"] or (not lines and system == "default"):
        if asr:
            raise FstsluError("a grammar alone is not trained, so it cannot learn from recogniser output")
        return _tried(grammar_model(build_grammar(syntax, classes)), syntax)

    from fstslu.corpus.recognised import joined_by_id
    from fstslu.training.fitting import Plan, fit_model

    recognised = [pair for path in _paths(asr) for pair in joined_by_id(path, lines, dev_lines)]
    plan = Plan(
        names, strategy, combine, seed, jobs, progress or (lambda step, done, total: None), recognised
    )
    return _tried(fit_model(lines, dev_lines, syntax, classes, plan), syntax)


def _tried(model: Model, syntax: Syntax) -> Model:
    """The model, after a warning for each `@example` and `@reject` line that it fails."""
    for example in syntax.examples:
        try:
            meant = read_marked(example.marked, example.place, example.intent)
            parse = model.parse(meant.text)
            cause = failure(meant, parse, f"the model gives {parse.intent or 'out of scope'}")
        except FstsluError as error:
            cause = error.cause if isinstance(error, InputError) else str(error)
        if cause:
            warnings.warn(str(InputError(example.place, cause)), FstsluWarning, stacklevel=3)
    return model


def _paths(given: FilePath | Iterable[FilePath]) -> list[FilePath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _checked(corpus: Iterable[Parse] | None) -> list[Parse]:
    lines = list(corpus or ())
    for number, line in enumerate(lines, 1):
        if not isinstance(line, Parse):
            raise FstsluError(
                f"a corpus is a list of utterances, as read_corpus gives, not of {type(line).__name__}"
            )
        place = getattr(line, "place", "") or f"utterance {number}"
        try:
            check_text(line.text)
        except FstsluError as error:
            raise InputError(place, str(error)) from None
        check_spans(line, place)
    return lines
