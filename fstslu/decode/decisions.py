"""The decisions that follow the trained systems. Each is a step from one lattice to the next."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstslu.grammar.builtin import function_words
from fstslu.grammar.builtin.finder import value_finder
from fstslu.lattice import ConceptLattice, Kind, OutputLabel, Reading, Span, Word
from fstslu.lattice.concepts import Evidence
from fstslu.lattice.decisions import prefer_likeliest_intent, with_out_of_scope
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import OUT_OF_SCOPE
from fstslu.negation.scope import Negation, negation_words
from fstslu.systems.base import ParseContext
from fstslu.text import Token, match_key
from fstslu.values import Values

if TYPE_CHECKING:
    from fstslu.systems.frontend import Frontend

_CERTAIN = 1e6
_NEGLIGIBLE_ODDS = 1e-4
# What is left of the confidence of a concept that may have been ruled out.
_DOUBTED = 0.3
_MOST_MENDED = 100
_FLATTENING = 8.0


@dataclass(frozen=True)
class Posteriors:
    """Confidences that a decision has changed."""

    intents: dict[OutputLabel, float]
    spans: dict[Span, float] = field(default_factory=dict)

    def intent_posteriors(self) -> dict[OutputLabel, float]:
        """The probability of each intent."""
        return self.intents

    def span_posteriors(self) -> dict[Span, float]:
        """The probability of each concept over given words."""
        return self.spans


class Decided(NamedTuple):
    """The parse is the shortest path of `lattice`, and its confidences are posteriors in `evidence`."""

    lattice: ConceptLattice
    evidence: Evidence


class Decisions(NamedTuple):
    """The steps, for one input. Unless `with_rivals` asks for them, a step keeps only the best path right."""

    frontend: "Frontend"
    negation: Negation
    refused: Sequence[str]
    values: Values
    label_noise: float
    setting: ParseContext
    with_rivals: bool

    def apply(self, decided: Decided, skipped: int = 0) -> Decided:
        """Take each step in turn, but for the first few."""
        steps: Sequence[Callable[[Decided, Reading], Decided]] = (
            self.reject_unfamiliar,
            self.allow_for_noise,
            self.keep_numbers_whole,
            self.reject_negated,
            self.reject_refused,
            self.doubt_repeated,
        )
        best = next(decided.lattice.readings(), None)
        for step in steps[skipped:]:
            if best and (changed := step(decided, best)) is not decided:
                decided, best = changed, next(changed.lattice.readings())
        return decided

    def allow_for_noise(self, decided: Decided, best: Reading) -> Decided:
        """Make the concepts' confidences as unsure as the corpus's labels are inconsistent."""
        if not self.label_noise:
            return decided
        spans = {
            span: flattened(it, self.label_noise) for span, it in decided.evidence.span_posteriors().items()
        }
        return Decided(decided.lattice, Posteriors(decided.evidence.intent_posteriors(), spans))

    def keep_numbers_whole(self, decided: Decided, best: Reading) -> Decided:
        """Widen each concept that takes a number, and has only a part of one, to the whole number."""
        lattice, widened = decided.lattice, dict[Span, Span]()
        if self._widened(lattice, best, widened) is best:
            return decided
        readings = [self._widened(lattice, it, widened) for it in islice(lattice.readings(), _MOST_MENDED)]
        spans: dict[Span, float] = {}
        for span, posterior in decided.evidence.span_posteriors().items():
            whole = widened.get(span, span)
            spans[whole] = max(spans.get(whole, 0.0), posterior)
        mended = Decided(
            NbestLattice(lattice.words, readings), Posteriors(decided.evidence.intent_posteriors(), spans)
        )
        # Where the parts were different concepts, the whole may be either.
        names = defaultdict(set)
        for span in best.spans:
            names[widened.get(span, span).labels].add(span.name)
        return _doubted(mended, [span for span in readings[0].spans if len(names[span.labels]) > 1])

    def reject_unfamiliar(self, decided: Decided, best: Reading) -> Decided:
        """Give out of scope the odds that the in-scope score calls for, on average over the word strings."""
        from fstslu.intent.rejection import odds_of_strings

        intent, words = self.frontend.labels.intent_marks.get(best.intent), decided.lattice.words
        if best.intent.kind is not Kind.INTENT or intent is None or not self.frontend.rejector.threshold:
            return decided
        posteriors, total = (
            decided.evidence.span_posteriors(),
            decided.evidence.intent_posteriors()[best.intent],
        )

        def place(label: int) -> int | str:
            # A recogniser's strings each have their own labels, so a concept is found in them by its words.
            return label if words.text else words.words[label - 1].word

        masses = defaultdict[tuple[int | str, ...], float](float)
        for span, mass in posteriors.items():
            masses[span.name, *map(place, span.labels)] += mass
        by_place: dict[int | str, tuple[float, float]] = {}
        for span in best.spans:
            share = min(masses[span.name, *map(place, span.labels)] / total, 1.0)
            by_place |= {place(label): (share, share * (not at)) for at, label in enumerate(span.labels)}
        strings, tagged = words.strings(), []
        for labels, _ in strings:
            tagged += [*(by_place.get(place(label), (0.0, 0.0)) for label in labels), (0.0, 0.0)]
        records = self.frontend.encode_strings(words, strings, self.setting)
        odds = odds_of_strings(
            self.frontend.arrays, records, intent if len(strings) == 1 else -1, np.array(tagged)
        )
        if len(odds) > 1:
            shares = np.exp([-string.cost for string in strings])
            odds = np.average(odds, weights=shares / (1 + odds), keepdims=True)
        return self.out_of_scope(decided, best, float(odds[0]))

    def reject_negated(self, decided: Decided, best: Reading) -> Decided:
        """A negated command is out of scope, and a negated concept is in doubt, unless training showed it."""
        words, vocabulary = decided.lattice.words, self.frontend.vocabulary
        heard = [words.words[label - 1].word for label in best.heard]
        if best.intent.kind is not Kind.INTENT or negation_words(self.negation.language).cues.isdisjoint(
            heard
        ):
            return decided
        text, places = words.spell(best.heard)
        intent, common = (
            self.frontend.labels.intent_marks.get(best.intent, -1),
            negation_words(self.negation.language).common,
        )
        is_negated, doubted = self.negation.judge(
            text,
            [Token(word, *place) for word, place in zip(heard, places, strict=True)],
            best.intent.name,
            [(span.name, *extent) for span, extent in zip(best.spans, best.extents, strict=True)],
            lambda word: (
                (word not in common) * self.frontend.rejector.keyword(vocabulary.id_of(word), intent)
            ),
        )
        if is_negated and self.frontend.rejector.threshold:
            return self.out_of_scope(decided, best, _CERTAIN)
        return _doubted(decided, [best.spans[number] for number in doubted])

    def reject_refused(self, decided: Decided, best: Reading) -> Decided:
        """A grammar's `@reject` line is out of scope."""
        words = (decided.lattice.words.words[label - 1].word for label in best.heard)
        is_refused = self.refused and sentence_key(words, self.values.language) in self.refused
        return self.out_of_scope(decided, best) if is_refused else decided

    def doubt_repeated(self, decided: Decided, best: Reading) -> Decided:
        """A concept is in doubt if it is repeated at once, or comes again after a correction."""
        if len({span.name for span in best.spans}) == len(best.spans):
            return decided
        words, cues = decided.lattice.words.words, negation_words(self.negation.language).corrections
        heard, doubted = [words[label - 1].word for label in best.heard], []
        cued = [at for at, word in enumerate(heard) if word in cues]
        latest: dict[str, tuple[Span, int, int]] = {}
        for span, (first, last) in zip(best.spans, best.extents, strict=True):
            earlier, start, end = latest.get(span.name, (None, 0, 0))
            is_stutter = end == first and (
                heard[start:end] == heard[first:last] or span.name in self.values.types
            )
            # In `no ham no cheese` the word belongs to the concept.
            is_corrected = any(end <= at < first for at in cued) and start - 1 not in cued
            doubted += [earlier] if earlier and (is_stutter or is_corrected) else []
            latest[span.name] = span, first, last
        return _doubted(decided, doubted)

    def out_of_scope(self, decided: Decided, best: Reading, odds: float = _CERTAIN) -> Decided:
        """Raise the odds of out of scope against the best path's intent to `odds`."""
        intents = decided.evidence.intent_posteriors()
        gain = odds * intents.get(best.intent, 1.0) - intents.get(OUT_OF_SCOPE, 0.0)
        if gain < _NEGLIGIBLE_ODDS * (not self.with_rivals) or gain <= 0:
            return decided
        intents = {**intents, OUT_OF_SCOPE: intents.get(OUT_OF_SCOPE, 0.0) + gain}
        evidence = Posteriors(
            {intent: mass / (1 + gain) for intent, mass in intents.items()},
            {span: mass / (1 + gain) for span, mass in decided.evidence.span_posteriors().items()},
        )
        if self.with_rivals:
            return Decided(prefer_likeliest_intent(with_out_of_scope(decided.lattice, best, odds)), evidence)
        rejected = NbestLattice(decided.lattice.words, [Reading(best.heard, OUT_OF_SCOPE, [], [], [], 0.0)])
        return Decided(rejected if odds > 1 else decided.lattice, evidence)

    def _widened(self, lattice: ConceptLattice, reading: Reading, widened: dict[Span, Span]) -> Reading:
        """The reading itself if it splits no number. `widened` gets each span's new form."""
        types = self.values.types
        counting = [span.name in types and types[span.name].kinds[0] == "number" for span in reading.spans]
        if not any(counting):
            return reading
        words = [lattice.words.words[label - 1].word for label in reading.heard]
        found = value_finder(self.values.language).values(words, None)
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


def sentence_key(words: Iterable[str], language: str) -> str:
    """What two sayings of a sentence share: its letters, without hesitations and fillers."""
    small = function_words(language)
    return match_key(word for word in words if word not in small.hesitations and word not in small.fillers)


def flattened(posterior: float, label_noise: float) -> float:
    """Platt scaling, with a slope that falls as more of the training labels cannot be fitted."""
    slope, posterior = 1 / (1 + _FLATTENING * label_noise), min(max(posterior, 1e-9), 1 - 1e-4)
    return 1 / (1 + math.exp((slope - 1) / 2) * (1 / posterior - 1) ** slope)


def _doubted(decided: Decided, doubted: list[Span]) -> Decided:
    if not doubted:
        return decided
    words = decided.lattice.words.words
    keys = {_key(span, words) for span in doubted}
    spans = {
        span: posterior * (_DOUBTED if _key(span, words) in keys else 1)
        for span, posterior in decided.evidence.span_posteriors().items()
    }
    return Decided(decided.lattice, Posteriors(decided.evidence.intent_posteriors(), spans))


def _key(span: Span, words: Sequence[Word]) -> tuple[str, ...]:
    return span.name, *(words[label - 1].word for label in span.labels)
