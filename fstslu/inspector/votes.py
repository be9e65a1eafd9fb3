"""Who voted for what: each system's posterior for each intent and concept, beside the result's."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from fstslu.asr.pooling import Pool, Valuer, span_meaning
from fstslu.decode.pipeline import Decoder
from fstslu.decode.steps import Decoding
from fstslu.lattice import ConceptLattice, Kind, WordLattice
from fstslu.lattice.concepts import Evidence
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.lattice.nbest import NbestLattice
from fstslu.systems.base import ParseContext

_LEAST, _MOST_ROWS = 0.02, 30


@dataclass(frozen=True)
class _Candidate:
    """An intent, which has the place -1, or a concept. In a text its place and words tell it from others.

    Among a recogniser's hypotheses only its value does, as in the vote itself.
    """

    name: str
    place: int
    identity: Hashable = None
    words: str | None = field(default=None, compare=False)


def votes(
    decoder: Decoder, lattices: dict[str, ConceptLattice], decoding: Decoding, setting: ParseContext
) -> dict[str, Any]:
    """`lattices` are those of the systems, and of any grammar."""
    voters, words = decoder.voters, decoding.decided.words
    weights = dict(zip(voters.names, voters.weights, strict=True)) if voters else {}

    def shares(evidence: Evidence, words: WordLattice) -> dict[_Candidate, float]:
        return _shares(evidence, words, lambda span, text: decoder.values.of_span(span, text, setting))

    ballots = [shares(_ballot(decoder, name, lattice), lattice.words) for name, lattice in lattices.items()]
    result, chosen = shares(decoding.voted, words), shares(_best_only(decoding.decided), words)
    candidates = [it for cast in (result, *ballots) for it, share in cast.items() if share >= _LEAST]
    kept = list(dict.fromkeys([*chosen, *sorted(candidates, key=lambda it: -result.get(it, 0.0))]))
    rows = [
        {
            "name": it.name,
            "words": it.words,
            "shares": [round(ballot.get(it, 0.0), 4) for ballot in ballots],
            "result": round(result.get(it, 0.0), 4),
            "chosen": it in chosen,
        }
        for it in sorted(kept[:_MOST_ROWS], key=lambda it: it.place)
    ]
    systems = [
        {"name": name, "weight": weights.get(name), "abstains": not ballot}
        for name, ballot in zip(lattices, ballots, strict=True)
    ]
    note = _note(decoder, decoding)
    if decoder.systems and "grammar" in lattices and "grammar" not in weights:
        note += " The grammar has no vote; it decides alone, where it matches the likeliest words."
    return {"systems": systems, "rows": rows, "note": note}


def _ballot(decoder: Decoder, name: str, lattice: ConceptLattice) -> ConceptLattice:
    """What the system casts: ROVER hears only its best path, and the vote its scaled posteriors."""
    voters, best = decoder.voters, next(lattice.readings(), None)
    if name == "grammar" and decoder.systems and best and best.intent.kind is Kind.OUT_OF_SCOPE:
        return NbestLattice(lattice.words, [])  # Among trained systems, a grammar without a match abstains.
    if not voters or name not in voters.names:
        return lattice
    if decoder.combination != "vote":
        return _best_only(prefer_likeliest_intent(lattice))
    return lattice.scaled(voters.scales[voters.names.index(name)])


def _best_only(lattice: ConceptLattice) -> NbestLattice:
    return NbestLattice(lattice.words, islice(lattice.readings(), 1))


def _shares(evidence: Evidence, words: WordLattice, value_of: Valuer) -> dict[_Candidate, float]:
    shares: defaultdict[_Candidate, float] = defaultdict(float)
    for intent, share in evidence.intent_posteriors().items():
        if intent.kind:
            shares[_Candidate(intent.name or "out of scope", -1)] += share
    for span, share in evidence.span_posteriors().items():
        said = " ".join(words.words[label - 1].surface for label in span.labels)
        if words.text is not None and span.labels:
            shares[_Candidate(span.name, span.labels[0], span.labels, said)] += share
        else:
            meaning = span_meaning(span, words, value_of)
            shares[_Candidate(span.name, len(words.words) + 1, meaning, said or meaning[1])] += share
    return {candidate: min(share, 1.0) for candidate, share in shares.items()}


def _note(decoder: Decoder, decoding: Decoding) -> str:
    best = next(decoding.decided.readings(), None)
    if decoder.systems and best and best.origins[:1] == ["grammar"]:
        return "The grammar matches, so it has the last word. The trained readings come after its own."
    if isinstance(decoding.voted, Pool):
        return "The recogniser's hypotheses pool their posteriors for the same concept and value."
    if not decoder.voters:
        return "One system decides, so there is no vote."
    if decoder.combination != "vote":
        return "ROVER: each system votes with its best path alone, and the weighted majority wins."
    threshold = decoder.voters.threshold
    return f"Each system votes with its posteriors. A concept needs {threshold:.0%} under the winning intent."
