"""From a corpus and grammars to a model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from fstslu.augmentation import respelled
from fstslu.corpus import Parse, check_spans
from fstslu.decoder import Decoder
from fstslu.errors import FstsluError, InputError
from fstslu.files import FilePath
from fstslu.grammar.building import build_grammar
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.syntax import Syntax
from fstslu.lattice import check_text
from fstslu.model import Model, grammar_model
from fstslu.systems import STRATEGIES, system_class
from fstslu.systems.protocol import Progress, Setting
from fstslu.values import Values

MAX_CONCEPTS = 2_000
_SAMPLES_AN_INTENT, _MAX_SAMPLES = 40, 2_000
# With this many lines a system learns the look of a date by itself, and parses faster without the hint.
_ENOUGH_TO_LEARN_VALUES = 5_000
# For lines that do not say when they were spoken. A fixed day makes training repeatable.
_SOME_DAY = datetime(2024, 1, 15, 9)


def train(
    corpus: Iterable[Parse] | None = None,
    dev: Iterable[Parse] | None = None,
    grammars: Iterable[FilePath] = (),
    system: str = "default",
    language: str | None = None,
    strategy: str | None = None,
    *,
    seed: int = 0,
    classes: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Model:
    """Train a model on labelled utterances, grammars or both. The same data and seed give the same model.

    `language` is by default the one that the grammars name, or else English. `classes` maps names that
    the grammars may use to `pynini.Fst`s. `progress` gets a step's name, the work done and the total.
    """
    trainer = None if system == "grammar" else system_class(system) if corpus or system != "default" else None
    if strategy not in (None, *STRATEGIES):
        raise FstsluError(f"unknown strategy {strategy!r}; the strategies are {', '.join(STRATEGIES)}")
    if not isinstance(seed, int) or not 0 <= seed < 1 << 32:
        raise FstsluError(f"the seed must be a whole number from 0 to {(1 << 32) - 1}")
    if not isinstance(language, str | None):
        raise FstsluError(f"the language must be a code such as 'en', not {language!r}")
    lines = _checked(corpus)
    paths = [grammars] if isinstance(grammars, str | os.PathLike) else list(grammars)
    syntax = read_grammars(paths, language, classes or ()) if paths else Syntax(language or "en")
    if trainer is None or (not lines and system == "default"):
        if not syntax.templates:
            raise FstsluError("there is nothing to train on: give a corpus, or a grammar with an intent")
        return grammar_model(build_grammar(syntax, classes))
    if not lines and not syntax.templates:
        raise FstsluError("there is nothing to train on: the corpus is empty")
    return _train(lines, syntax, classes, trainer, seed, progress or (lambda step, done, total: None))


def _train(
    lines: list[Parse],
    syntax: Syntax,
    classes: Mapping[str, Any] | None,
    trainer: Any,
    seed: int,
    progress: Progress,
) -> Model:
    from fstslu.systems.basis import Basis

    language = syntax.language or "en"
    concepts = sorted({concept.name for line in lines for concept in line.concepts})
    if len(concepts) > MAX_CONCEPTS:
        raise FstsluError(f"the corpus has more than {MAX_CONCEPTS:,} concept names")
    has_lists = syntax.lists or any(getattr(line, "lists", None) for line in lines)
    grammar = build_grammar(syntax, classes, concepts) if syntax.templates or has_lists else None
    values = Values.learn(lines, grammar, language)
    taught = {line.intent for line in lines}
    lines += list(respelled(lines, values.types, language))
    if grammar and grammar.templates:
        from fstslu.grammar.sampling import sample

        count = min(_SAMPLES_AN_INTENT * len(grammar.intents), _MAX_SAMPLES) * (1 if lines else 10)
        lines += sample(syntax, grammar, count, seed, _SOME_DAY)
    progress("intents", 0, 1)
    finds_values = bool(grammar) or (bool(values.types) and len(lines) < _ENOUGH_TO_LEARN_VALUES)
    basis, examples = Basis.train(lines, settings_of(lines, grammar), language, finds_values, seed)
    progress("intents", 1, 1)
    grammar_intents = [intent for intent in (grammar.intents if grammar else ()) if intent not in taught]
    return Model(
        Decoder(basis, [trainer.train(basis, examples, seed, progress)], grammar_intents), grammar, values
    )


def settings_of(lines: Sequence[Parse], grammar: Grammar | None) -> list[Setting]:
    """Each line's own lists, context and time."""
    if grammar is None:
        return [Setting(None, {}, _SOME_DAY)] * len(lines)
    settings = []
    for line in lines:
        lists, context, now = (getattr(line, name, None) for name in ("lists", "context", "now"))
        settings.append(
            Setting(grammar.with_lists(lists) if lists else grammar, context or {}, now or _SOME_DAY)
        )
    return settings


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
