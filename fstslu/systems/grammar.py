"""`grammar`: the matches of the user's grammars, as a concept lattice."""

import json
import math

from fstslu.grammar.matching import MAX_EDITS, Match, find_matches
from fstslu.lattice import Kind, Mark, Reading, Span, WordLattice
from fstslu.lattice.listed import ListedLattice
from fstslu.lattice.marks import OUT_OF_SCOPE
from fstslu.storage import State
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


class GrammarVoter:
    """The grammar among trained systems. Where it has no match it has no path, and so abstains."""

    name = "grammar"

    @classmethod
    def train(cls, *_: object) -> "GrammarVoter":
        """There is nothing to learn."""
        return cls()

    from_state = train

    def lattice(self, words: WordLattice, setting: Setting, beam: float) -> ListedLattice:
        """The matches."""
        lattice, best = grammar_lattice(words, setting)
        return ListedLattice(words, [it for it in lattice.readings() if best and it.intent != OUT_OF_SCOPE])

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
    intent = Mark(Kind.INTENT, match.template.intent)
    return Reading(labels, intent, spans, extents, [match.template.place], -math.log(mass))
