"""`grammar`: the matches of the user's grammars, as a concept lattice."""

import json
import math

from fstslu.grammar.matching import MAX_EDITS, Match, find_matches
from fstslu.lattice import Kind, Mark, Reading, Span, WordLattice
from fstslu.lattice.concepts import OUT_OF_SCOPE
from fstslu.lattice.listed import ListedLattice
from fstslu.systems.protocol import Setting

# How likely a speaker is to say what the grammar lacks, against what it has.
_UNGRAMMATICAL = 0.02
_encode = json.JSONEncoder(ensure_ascii=False).encode


def grammar_lattice(
    words: WordLattice, setting: Setting, max_edits: int = MAX_EDITS
) -> tuple[ListedLattice, Match | None]:
    """The lattice, and its best match unless the grammar abstains.

    What the matches leave of the probability goes to one out-of-scope path.
    """
    assert setting.grammar
    weighed = find_matches(setting.grammar, words, setting.now, setting.context, max_edits)
    masses = [math.exp(-match.words_cost) * share for match, share in weighed]
    readings = [
        _reading(match, mass) for (match, _), mass in zip(weighed, masses, strict=True) if mass > 1e-12
    ]
    matched = sum({match.path.labels: math.exp(-match.words_cost) for match, _ in weighed}.values())
    left = matched - sum(masses) + (1 - matched) * (_UNGRAMMATICAL if readings else 1.0)
    if left > 1e-6 or not readings:
        heard = next(iter(words.strings(1)), ([], 0.0))[0]
        readings.append(Reading(heard, OUT_OF_SCOPE, [], [], [], -math.log(max(left, 1e-6))))
    best = max(masses, default=0.0)
    return ListedLattice(words, readings), weighed[masses.index(best)][0] if best > left else None


def _reading(match: Match, mass: float) -> Reading:
    labels = match.path.labels
    spans = [
        Span(name, labels[first:last], "null" if as_said else _encode(value))
        for name, first, last, value, as_said in match.concepts
    ]
    extents = [(concept.first, concept.last) for concept in match.concepts]
    intent = Mark(Kind.INTENT, match.template.intent)
    return Reading(labels, intent, spans, extents, [match.template.place], -math.log(mass))
