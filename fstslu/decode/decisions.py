"""The decisions that follow the trained systems. Each is a step from one lattice to the next."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from fstslu.decode.steps import Components, Decoding, Posteriors
from fstslu.grammar.builtin import function_words
from fstslu.grammar.builtin.finder import value_finder
from fstslu.lattice import Reading, Span, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.decisions import prefer_likeliest_intent, with_out_of_scope
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import OUT_OF_SCOPE
from fstslu.negation.scope import negation_words
from fstslu.text import Token, match_key
from fstslu.values import Values

_CERTAIN = 1e6
_NEGLIGIBLE_ODDS = 1e-4
# Misheard words look unfamiliar, and a recalibrator has learned to see through them.
_RECALIBRATED_ODDS = 0.05
# What is left of the confidence of a concept that may have been ruled out.
_DOUBTED = 0.3
_FLATTENING = 8.0


def reject_unfamiliar(model: Components, it: Decoding) -> None:
    """Give out of scope the odds that the in-scope score calls for, on average over the word strings."""
    from fstslu.intent.rejection import odds_of_strings

    assert model.frontend
    intent, words = model.frontend.labels.intent_marks.get(it.best.intent), it.words
    if not it.best.intent.name or intent is None:
        return

    def place(label: int) -> int | str:
        # A recogniser's strings each have their own labels, so a concept is found in them by its words.
        return label if words.text else words.words[label - 1].word

    masses = defaultdict[tuple[int | str, ...], float](float)
    for span, mass in it.evidence.span_posteriors().items():
        masses[span.name, *map(place, span.labels)] += mass
    total = it.evidence.intent_posteriors()[it.best.intent]
    by_place: dict[int | str, tuple[float, float]] = {}
    for span in it.best.spans:
        share = min(masses[span.name, *map(place, span.labels)] / total, 1.0)
        by_place |= {place(label): (share, share * (not at)) for at, label in enumerate(span.labels)}
    strings, tagged = words.strings(), []
    for labels, _ in strings:
        tagged += [*(by_place.get(place(label), (0.0, 0.0)) for label in labels), (0.0, 0.0)]
    records = model.frontend.encode_strings(words, strings, it.setting)
    odds = odds_of_strings(
        model.frontend.arrays, records, intent if len(strings) == 1 else -1, np.array(tagged)
    )
    if len(odds) > 1:
        shares = np.exp([-string.cost for string in strings])
        odds = np.average(odds, weights=shares / (1 + odds), keepdims=True)
    _out_of_scope(it, float(odds[0]) * (_RECALIBRATED_ODDS if it.parts else 1.0))


def allow_for_noise(model: Components, it: Decoding) -> None:
    """Make the concepts' confidences as unsure as the corpus's labels are inconsistent."""
    spans = {span: flattened(mass, model.label_noise) for span, mass in it.evidence.span_posteriors().items()}
    it.evidence = Posteriors(it.evidence.intent_posteriors(), spans)


def keep_numbers_whole(model: Components, it: Decoding) -> None:
    """Widen each concept that takes a number, and has only a part of one, to the whole number."""
    best, widened = it.best, dict[Span, Span]()
    if _widened(model.values, it.words, best, widened) is best:
        return
    readings = islice(it.decided.readings(), BEAMS.edited_readings)
    lattice = NbestLattice(it.words, [_widened(model.values, it.words, each, widened) for each in readings])
    spans: dict[Span, float] = {}
    for span, posterior in it.evidence.span_posteriors().items():
        whole = widened.get(span, span)
        spans[whole] = max(spans.get(whole, 0.0), posterior)
    it.decide(lattice, Posteriors(it.evidence.intent_posteriors(), spans))
    # Where the parts were different concepts, the whole may be either.
    names = defaultdict(set)
    for span in best.spans:
        names[widened.get(span, span).labels].add(span.name)
    _doubt(it, [span for span in it.best.spans if len(names[span.labels]) > 1])


def reject_negated(model: Components, it: Decoding) -> None:
    """A negated command is out of scope, and a negated concept is in doubt, unless training showed it."""
    assert model.frontend
    frontend, best, table = model.frontend, it.best, negation_words(model.values.language)
    if not best.intent.name or table.cues.isdisjoint(it.heard):
        return
    (text, places), intent = it.words.spell(best.heard), frontend.labels.intent_marks.get(best.intent, -1)
    is_negated, doubted = model.negation.judge(
        text,
        [Token(word, *place) for word, place in zip(it.heard, places, strict=True)],
        best.intent.name,
        [(span.name, *extent) for span, extent in zip(best.spans, best.extents, strict=True)],
        lambda word: (
            (word not in table.common) * frontend.rejector.keyword(frontend.vocabulary.id_of(word), intent)
        ),
    )
    if is_negated and frontend.rejector.threshold:
        _out_of_scope(it, _CERTAIN)
    _doubt(it, [best.spans[number] for number in doubted])


def reject_refused(model: Components, it: Decoding) -> None:
    """A grammar's `@reject` line is out of scope. Only an exact match may still overrule that."""
    if sentence_key(it.heard, model.values.language) in model.refused:
        _out_of_scope(it, _CERTAIN)
        it.is_finished = not (it.match and it.match.is_exact)


def doubt_repeated(model: Components, it: Decoding) -> None:
    """A concept is in doubt if it is repeated at once, or comes again after a correction."""
    if len({span.name for span in it.best.spans}) == len(it.best.spans):
        return
    heard, cues, doubted = it.heard, negation_words(model.values.language).corrections, []
    cued = [at for at, word in enumerate(heard) if word in cues]
    latest: dict[str, tuple[Span, int, int]] = {}
    for span, (first, last) in zip(it.best.spans, it.best.extents, strict=True):
        earlier, start, end = latest.get(span.name, (None, 0, 0))
        is_stutter = end == first and (
            heard[start:end] == heard[first:last] or span.name in model.values.types
        )
        # In `no ham no cheese` the word belongs to the concept.
        is_corrected = any(end <= at < first for at in cued) and start - 1 not in cued
        doubted += [earlier] if earlier and (is_stutter or is_corrected) else []
        latest[span.name] = span, first, last
    _doubt(it, doubted)


def sentence_key(words: Iterable[str], language: str) -> str:
    """What two sayings of a sentence share: its letters, without hesitations and fillers."""
    small = function_words(language)
    return match_key(word for word in words if word not in small.hesitations and word not in small.fillers)


def flattened(posterior: float, label_noise: float) -> float:
    """Platt scaling, with a slope that falls as more of the training labels cannot be fitted."""
    slope, posterior = 1 / (1 + _FLATTENING * label_noise), min(max(posterior, 1e-9), 1 - 1e-4)
    return 1 / (1 + math.exp((slope - 1) / 2) * (1 / posterior - 1) ** slope)


def _out_of_scope(it: Decoding, odds: float) -> None:
    """Raise the odds of out of scope against the best path's intent to `odds`."""
    intents = it.evidence.intent_posteriors()
    gain = odds * intents.get(it.best.intent, 1.0) - intents.get(OUT_OF_SCOPE, 0.0)
    if gain <= _NEGLIGIBLE_ODDS * (not it.with_rivals) or it.best.intent == OUT_OF_SCOPE:
        return
    intents = {**intents, OUT_OF_SCOPE: intents.get(OUT_OF_SCOPE, 0.0) + gain}
    it.evidence = Posteriors(
        {intent: mass / (1 + gain) for intent, mass in intents.items()},
        {span: mass / (1 + gain) for span, mass in it.evidence.span_posteriors().items()},
    )
    if it.with_rivals:
        it.decide(prefer_likeliest_intent(with_out_of_scope(it.decided, it.best, odds)), it.evidence)
    elif odds > 1:
        it.decide(
            NbestLattice(it.words, [Reading(it.best.heard, OUT_OF_SCOPE, [], [], [], 0.0)]), it.evidence
        )


def _doubt(it: Decoding, doubted: list[Span]) -> None:
    def key(span: Span) -> tuple[str, ...]:
        return span.name, *(it.words.words[label - 1].word for label in span.labels)

    if keys := set(map(key, doubted)):
        spans = it.evidence.span_posteriors()
        spans = {span: mass * (_DOUBTED if key(span) in keys else 1) for span, mass in spans.items()}
        it.evidence = Posteriors(it.evidence.intent_posteriors(), spans)


def _widened(values: Values, words: WordLattice, reading: Reading, widened: dict[Span, Span]) -> Reading:
    """The reading itself if it splits no number. `widened` gets each span's new form."""
    types, finder = values.types, value_finder(values.language)
    counting = [span.name in types and types[span.name].kinds[0] == "number" for span in reading.spans]
    beside = [
        at
        for (first, last), it in zip(reading.extents, counting, strict=True)
        if it
        for at in (first - 1, last)
    ]
    said = [words.words[it - 1].word for it in reading.heard] if beside else []
    if not any(0 <= at < len(said) and finder.may_be_in_number(said[at]) for at in beside):
        return reading
    found = finder.values(said, None)
    numbers = [it[:2] for it in found if it.kind == "number" and not it.loose and it.last - it.first > 1]
    spans, extents = list[Span](), list[tuple[int, int]]()
    for span, (first, last), is_number in zip(reading.spans, reading.extents, counting, strict=True):
        cut = [it for it in numbers if is_number and (it[0] < first < it[1] or it[0] < last < it[1])]
        if cut and first < last:
            first, last = min(first, *(it[0] for it in cut)), max(last, *(it[1] for it in cut))
            widened[span] = Span(span.name, tuple(reading.heard[first:last]), None)
            span = widened[span]
            while extents and extents[-1][1] > first:
                del spans[-1], extents[-1]
        if not extents or extents[-1][1] <= first:
            spans.append(span)
            extents.append((first, last))
    return reading if extents == reading.extents else reading._replace(spans=spans, extents=extents)
