"""From the paths of a concept lattice to parses, with values and confidences."""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

from fstslu.asr.pooling import Pool, span_meaning
from fstslu.corpus import Concept, Parse
from fstslu.lattice import ConceptLattice, Kind, Span
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.concepts import Evidence
from fstslu.systems.base import ParseContext
from fstslu.values import Values, doubt_reversed


def best_parse(decided: ConceptLattice, evidence: Evidence, values: Values, setting: ParseContext) -> Parse:
    """The first of `parses`. A lattice without a path gives one that says nothing."""
    for parse, _ in parses(decided, evidence, values, setting, 1):
        return parse
    return Parse(decided.words.text or "")


def parses(
    decided: ConceptLattice, evidence: Evidence, values: Values, setting: ParseContext, count: int
) -> Iterator[tuple[Parse, float]]:
    """Distinct readings of `decided` with their costs, enough for `count`. Confidences come from `evidence`.

    In a text, a concept is told from another by its place. Among a recogniser's hypotheses, places
    cannot be compared, so concepts with the same name and value are the same.
    """
    words = decided.words

    def value_of(span: Span, text: str) -> Any:
        return values.of_span(span, text, setting)

    known = evidence.meanings if isinstance(evidence, Pool) else {}

    def identity(span: Span) -> Hashable:
        # A grammar's span carries its value and a trained system's does not, yet they may be one concept.
        if words.text is not None:
            return span[:2] if span.labels else span
        return known.get(span) or span_meaning(span, words, value_of)

    intents = evidence.intent_posteriors()
    expected: dict[Hashable, float] = {}
    for span, posterior in evidence.span_posteriors().items():
        same = identity(span)
        expected[same] = expected.get(same, 0.0) + posterior

    seen = set()
    for reading in islice(decided.readings(), count * BEAMS.paths_a_reading):
        identities = [identity(span) for span in reading.spans]
        if (key := (reading.intent, *identities)) in seen:
            continue
        seen.add(key)
        (said, offsets), concepts = reading.placed(words), []
        for span, (start, end), same in zip(reading.spans, offsets, identities, strict=True):
            text, confidence = said[start:end], min(1.0, expected.get(same, 0.0) / identities.count(same))
            confidence *= values.trust(span, text, setting)
            times = words.times(span.labels)
            concepts.append(Concept(span.name, text, start, end, value_of(span, text), confidence, *times))
        doubt_reversed(said, concepts, values.language)
        kind, name = reading.intent
        confidence = 1.0 if kind == Kind.NOTHING else min(1.0, float(intents.get(reading.intent, 0.0)))
        intent = name if kind == Kind.INTENT else None
        yield Parse(said, intent, tuple(concepts), confidence, kind == Kind.OUT_OF_SCOPE), reading.cost
