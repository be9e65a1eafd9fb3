"""A parse as Rasa's HTTP API gives it."""

from datetime import datetime
from typing import Any

from fstslu.corpus import Concept, Parse
from fstslu.corpus.rasa_marks import split_name
from fstslu.lattice import Kind, WordLattice
from fstslu.model import Model
from fstslu.text import tokenise

SURE = 0.999
"""Beyond this confidence, the lattice has pruned every rival intent, so it need not be built."""
_RANKED = 10


def intent_posteriors(model: Model, text: str, now: datetime | None) -> dict[str, float]:
    """The posterior of each intent that pruning leaves."""
    decoder, setting = model.internals(now)
    evidence = decoder.decode(WordLattice.of(text), setting, with_rivals=True).evidence
    return {it.name: min(1.0, p) for it, p in evidence.intent_posteriors().items() if it.kind is Kind.INTENT}


def rasa_result(parse: Parse, intents: list[str], posteriors: dict[str, float]) -> dict[str, Any]:
    """The reply to `/model/parse`. Intents without a posterior are ranked last, at 0."""
    intent = {"name": parse.intent, "confidence": 0.0 if parse.intent is None else parse.confidence}
    rivals = sorted((it for it in intents if it != parse.intent), key=lambda it: -posteriors.get(it, 0.0))
    ranking = [intent] * (parse.intent is not None)
    ranking += [{"name": name, "confidence": posteriors.get(name, 0.0)} for name in rivals[:_RANKED]]
    return {
        "text": parse.text,
        "intent": intent,
        "entities": list(map(_entity, parse.concepts)),
        "text_tokens": [[token.start, token.end] for token in tokenise(parse.text)],
        "intent_ranking": ranking[:_RANKED],
    }


def _entity(concept: Concept) -> dict[str, Any]:
    return {
        **split_name(concept.name),
        "start": concept.start,
        "end": concept.end,
        "value": concept.value,
        "confidence_entity": concept.confidence,
        "extractor": "fstslu",
    }
