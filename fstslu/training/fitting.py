"""The steps of training: values, further lines, the frontend, the systems, and their combination."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from fstslu.asr.rescoring import Rescorer
from fstslu.combine.voting import Voters
from fstslu.corpus import Parse
from fstslu.corpus.marked import read_marked
from fstslu.decode.decisions import sentence_key
from fstslu.decode.pipeline import Decoder
from fstslu.errors import FstsluError
from fstslu.features.vocabulary import WORD
from fstslu.grammar.building import build_grammar, closed_concepts
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.syntax import Syntax
from fstslu.lattice import WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lm.word_lm import train_language
from fstslu.model import Model
from fstslu.negation.scope import Negation
from fstslu.systems import WITH_STRATEGIES, system_class
from fstslu.systems.base import ParseContext, Progress, System
from fstslu.systems.frontend import Frontend
from fstslu.text import words_of
from fstslu.training.augmentation import lengthened, out_of_range, projected_lines, respelled, unlisted
from fstslu.training.gazetteers import Gazetteers
from fstslu.values import Values

MAX_CONCEPTS = 2_000
_SAMPLES_AN_INTENT, _MAX_SAMPLES = 40, 2_000
# With this many lines a system learns the look of a date by itself, and parses faster without the class span.
_ENOUGH_TO_LEARN_VALUES = 5_000
_HELD_OUT_SHARE, _MOST_TUNING_LINES, _FEWEST_TUNING_LINES = 0.15, 2_000, 20
_NOISE_LINES, _SLIGHT_NOISE = 2_000, 0.01
# For lines that do not say when they were spoken. A fixed day makes training repeatable.
_SOME_DAY = datetime(2024, 1, 15, 9)


class Plan(NamedTuple):
    """The checked arguments of `train`."""

    systems: list[str]
    strategy: str | None
    combination: str
    seed: int
    jobs: int
    progress: Progress
    recognised: list[tuple[Parse, WordLattice]]


def fit_model(
    lines: list[Parse], dev: list[Parse], syntax: Syntax, classes: Mapping[str, Any] | None, plan: Plan
) -> Model:
    """Several systems are weighed on `dev`, or else on lines that a first round of training leaves out."""
    concepts = sorted({concept.name for line in lines for concept in line.concepts})
    if len(concepts) > MAX_CONCEPTS:
        raise FstsluError(f"the corpus has more than {MAX_CONCEPTS:,} concept names")
    gazetteers = Gazetteers(lines, concepts)
    has_lists = (
        syntax.lists or gazetteers.needs_grammar or any(getattr(line, "lists", None) for line in lines)
    )
    grammar = build_grammar(syntax, classes, concepts) if syntax.templates or has_lists else None
    grammar = grammar and gazetteers.grammar(grammar)
    values = gazetteers.values(Values.learn(lines, grammar, syntax.language or "en"))
    if syntax.templates:
        values = values.with_closed(closed_concepts(syntax), lines, settings_of(lines, grammar))
    decoder = tuned = _fit_systems(lines, syntax, grammar, values, gazetteers, plan)
    if len(plan.systems) > 1:
        voters = Voters.equal(plan.systems)
        tuning = random.Random(plan.seed).sample(dev or lines, len(dev or lines))
        count = min(len(dev) or int(_HELD_OUT_SHARE * len(lines)), _MOST_TUNING_LINES)
        if plan.combination != "rover" and count >= _FEWEST_TUNING_LINES:
            if not dev:
                tuned = _fit_systems(tuning[count:], syntax, grammar, values, gazetteers, plan)
            voters = _tune(tuned, tuning[:count], grammar, values, plan)
        decoder = replace(decoder, voters=voters, combination=plan.combination)
    if decoder.has_shortcut and concepts:
        decoder = replace(decoder, label_noise=_label_noise(decoder, lines, grammar))
    if plan.recognised:
        from fstslu.training.adaptation import AsrExample, adapted

        trained = set(map(id, lines))
        settings = settings_of([line for line, _ in plan.recognised], grammar)
        heard = [
            AsrExample(*pair, it, id(pair[0]) in trained)
            for pair, it in zip(plan.recognised, settings, strict=True)
        ]
        decoder = replace(decoder, rescorer=adapted(decoder, lines, heard, plan.progress))
    return Model(decoder, grammar)


def _fit_systems(
    lines: list[Parse],
    syntax: Syntax,
    grammar: Grammar | None,
    values: Values,
    gazetteers: Gazetteers,
    plan: Plan,
) -> Decoder:
    trained = set(map(id, lines))
    heard = [pair for pair in plan.recognised if id(pair[0]) in trained]
    taught = {line.intent for line in lines}
    written, refused = (
        len(lines),
        [read_marked(it.marked, it.place).text for it in syntax.examples if not it.intent],
    )
    lines = [*lines, *respelled(lines, values.types, values.language)]
    if grammar and grammar.templates:
        from fstslu.grammar.sampling import sample

        count = min(_SAMPLES_AN_INTENT * len(grammar.intents), _MAX_SAMPLES) * (1 if lines else 10)
        lines += sample(syntax, grammar, count, plan.seed, _SOME_DAY)
    if not lines:
        raise FstsluError("there is nothing to train on: the grammar yields no sentence")
    if any(line.has_intent_label for line in lines):
        lines += [Parse(text, out_of_scope=True) for text in refused]
    spoken = len(lines)
    closed = [name for name in values.closed if values.is_closed(name)]
    counts = [name for name in closed if name in values.types and values.types[name].kinds == ["number"]]
    lines += [
        *unlisted(lines, set(closed).difference(values.types), plan.seed),
        *out_of_range(lines, counts, plan.seed),
        *lengthened(lines[:written], values.types, plan.seed),
        *projected_lines(lines, heard),
        *gazetteers.copies(lines, values.language, _SOME_DAY, plan.seed),
    ]
    plan.progress("intents", 0, 1)
    finds_values = bool(grammar) or (bool(values.types) and len(lines) < _ENOUGH_TO_LEARN_VALUES)
    frontend, examples = Frontend.train(
        lines, settings_of(lines, grammar), values.language, finds_values, plan.seed, spoken, written
    )
    plan.progress("intents", 1, 1)

    def fit(name: str) -> System:
        chosen = {"strategy": plan.strategy} if plan.strategy and name in WITH_STRATEGIES else {}
        return system_class(name).train(frontend, examples, plan.seed, plan.progress, **chosen)

    if plan.jobs == 1:
        systems = list(map(fit, plan.systems))
    else:
        from joblib import Parallel, delayed

        # Threads, since the kernels and scikit-learn release the GIL.
        systems = Parallel(plan.jobs, require="sharedmem")(map(delayed(fit), plan.systems))
    ngrams = train_language(examples.first(spoken).tokens[:, WORD], frontend.vocabulary.word_count)
    untaught = [intent for intent in (grammar.intents if grammar else ()) if intent not in taught]
    return Decoder(
        frontend,
        systems,
        untaught,
        rescorer=Rescorer(frontend.vocabulary, ngrams, language=values.language),
        values=values,
        negation=Negation.learn(lines[:spoken], values.language),
        refused=[sentence_key(words_of(text), values.language) for text in refused],
    )


def _label_noise(decoder: Decoder, lines: list[Parse], grammar: Grammar | None) -> float:
    """The share of wrong concepts in a sample of the training lines, if that is more than a few."""
    sample = [line for line in lines if not getattr(line, "lists", None)][:: 1 + len(lines) // _NOISE_LINES]
    best_readings = decoder.systems[0].best_readings  # type: ignore[attr-defined]
    rows = iter(best_readings([it.text for it in sample], ParseContext(grammar, {}, _SOME_DAY))[0].tolist())
    names, wrong, found = decoder.concepts, 0, 0
    for line in sample:
        labelled = {(it.name, it.start, len(words_of(line.text[it.start : it.end]))) for it in line.concepts}
        for concept, start, end in islice(rows, next(rows)[1]):
            wrong += (names[concept], start, len(words_of(line.text[start:end]))) not in labelled
            found += 1
    return wrong / found if wrong > _SLIGHT_NOISE * found + 2 else 0.0


def _tune(
    decoder: Decoder, lines: list[Parse], grammar: Grammar | None, values: Values, plan: Plan
) -> Voters:
    from fstslu.combine.parses import tune_rover_weights
    from fstslu.combine.vote_tuning import tune_voters
    from fstslu.decode.readout import best_parse

    lattices = []
    for line, setting in zip(lines, settings := settings_of(lines, grammar), strict=True):
        words = WordLattice.from_text(line.text)
        lattices.append([system.lattice(words, setting, BEAMS.vote) for system in decoder.systems])
        plan.progress("weights", len(lattices), len(lines))
    if plan.combination == "vote":
        return tune_voters(plan.systems, lines, lattices)
    parses = [
        [best_parse(it, it, values, setting) for it in row]
        for row, setting in zip(lattices, settings, strict=True)
    ]
    weights = tune_rover_weights(lines, list(zip(*parses, strict=True)))
    return replace(Voters.equal(plan.systems), weights=[max(weight, 1e-6) for weight in weights])


def settings_of(lines: Sequence[Parse], grammar: Grammar | None) -> list[ParseContext]:
    """Each line's own lists, context and time."""
    plain, settings = ParseContext(grammar, {}, _SOME_DAY), []
    for line in lines:
        lists, context, now = (getattr(line, name, None) for name in ("lists", "context", "now"))
        own = grammar.with_lists(lists) if grammar and lists else grammar
        settings.append(
            ParseContext(own, context or {}, now or _SOME_DAY) if lists or context or now else plain
        )
    return settings
