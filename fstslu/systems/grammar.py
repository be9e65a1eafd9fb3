"""`grammar`: the matches of the user's grammars, as a concept lattice."""

import json
import math

from fstslu._io.storage import State
from fstslu.grammar.matching import MAX_EDITS, Match
from fstslu.lattice import Kind, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import OUT_OF_SCOPE
from fstslu.systems.base import ParseContext
from fstslu.systems.match_masses import match_masses

_encode = json.JSONEncoder(ensure_ascii=False).encode


def grammar_lattice(
    words: WordLattice, setting: ParseContext, max_edits: int = MAX_EDITS
) -> tuple[NbestLattice, Match | None]:
    """The lattice, and its best match unless the grammar abstains.

    What the matches leave of the probability goes to one out-of-scope path.
    """
    assert setting.grammar
    weighed, left, lost_mass = match_masses(setting.grammar, words, setting.now, setting.context, max_edits)
    readings = [_reading(match, mass) for match, mass in weighed if mass > 1e-12]
    if left > 1e-6 or not readings:
        heard = next(iter(words.strings(1)), ([], 0.0))[0]
        readings.append(Reading(heard, OUT_OF_SCOPE, [], [], [], -math.log(max(left, 1e-6))))
    best, mass = max(weighed, key=lambda it: it[1], default=(None, 0.0))
    return NbestLattice(words, readings, lost_mass), best if mass > left else None


class GrammarVoter:
    """The grammar among trained systems. Where it has no match it has no path, and so abstains."""

    name = "grammar"

    @classmethod
    def train(cls, *_: object) -> "GrammarVoter":
        """There is nothing to learn."""
        return cls()

    from_state = train

    def lattice(self, words: WordLattice, setting: ParseContext, beam: float) -> NbestLattice:
        """The matches."""
        lattice, best = grammar_lattice(words, setting)
        return NbestLattice(words, [it for it in lattice.readings() if best and it.intent != OUT_OF_SCOPE])

    def state(self) -> State:
        """The model holds the grammar."""
        return {}


def _reading(match: Match, mass: float) -> Reading:
    labels = match.path.labels
    spans = [
        Span(name, labels[first:last], "null" if as_said else _encode(value))
        for name, first, last, value, as_said in match.concepts
    ]
    extents = [(concept.first, concept.last) for concept in match.concepts]
    intent = OutputLabel(Kind.INTENT, match.template.intent)
    return Reading(labels, intent, spans, extents, [match.template.place], -math.log(mass))
