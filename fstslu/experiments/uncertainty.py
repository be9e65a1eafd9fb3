"""What a model believes about one utterance: the posterior of each intent and span that it considers."""

from collections.abc import Sequence
from typing import NamedTuple

from fstslu.corpus import Concept, Parse

READINGS = 5
"""How many readings are enough to show a parse's serious rivals."""

Extent = tuple[str, int, int]


def span_of(concept: Concept) -> Extent:
    return concept.name, concept.start, concept.end


def labels_only(parse: Parse) -> Parse:
    """The intent and the spans. Values and confidences would go stale when someone corrects these."""
    concepts = tuple(Concept(it.name, it.text, it.start, it.end) for it in parse.concepts)
    return Parse(parse.text, parse.intent, concepts, None, parse.out_of_scope)


class Beliefs(NamedTuple):
    """An intent or a span that is in none of the readings is taken to have no chance."""

    best: Parse
    intents: dict[str | None, float]
    spans: dict[Extent, float]

    @classmethod
    def of(cls, readings: Sequence[Parse]) -> "Beliefs":
        """The beliefs behind some readings, best first. A recogniser's other words cannot be compared."""
        best = readings[0]
        same_words = [it for it in reversed(readings) if it.text == best.text]
        return cls(
            best,
            {it.intent: it.confidence or 0.0 for it in reversed(readings) if it.has_intent_label},
            {span_of(concept): concept.confidence or 0.0 for it in same_words for concept in it.concepts},
        )
