"""`grammar`: the matches of the user's grammars, as a concept lattice."""

import json
import math
import random
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import accumulate
from typing import Any, NamedTuple

from fstslu._io.storage import State
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.matching import MAX_EDITS, Match, find_matches
from fstslu.lattice import Graph, Kind, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import OUT_OF_SCOPE
from fstslu.negation.classes import negations_in
from fstslu.systems.base import ParseContext

_encode = json.JSONEncoder(ensure_ascii=False).encode
# How likely a speaker is to say what the grammar lacks, against what it has.
_UNGRAMMATICAL = 0.02
# A grammar lists only so many matches. With this many strings among them, it may have missed others.
_MANY_STRINGS = 100
_DRAWS, _MOST_DRAWN_WORDS = 500, 10_000
Path = tuple[int, ...]
_Weighed = list[tuple[Match, float]]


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


class Masses(NamedTuple):
    """The matches' masses, that of no match, and the share of the matching paths that are not listed."""

    weighed: _Weighed
    left: float
    lost_mass: float


def match_masses(
    grammar: Grammar, words: WordLattice, now: datetime, context: Mapping[str, Any], max_edits: int
) -> Masses:
    """The masses are in proportion to the posteriors."""
    found = find_matches(grammar, words, now, context, max_edits)
    strings = {match.path.labels: math.exp(-match.words_cost) for match, _ in found}
    weighed = [(match, math.exp(-match.words_cost) * share) for match, share in found]
    listed, lost_mass = len(weighed), 0.0
    if len(strings) >= _MANY_STRINGS:
        drawn = _drawn(words, strings, lambda path: find_matches(grammar, path, now, context, 0))
        strings |= {match.path.labels: mass for match, _, mass in drawn}
        weighed += [(match, mass * share) for match, share, mass in drawn]
        lost_mass = sum(mass for _, mass in weighed[listed:])
    class_of, shares, matched = dict.fromkeys(strings, 0), {0: 1.0}, dict[int, float]()
    if words.text is None and (negations := negations_in(grammar.language).within(words)):
        shares = negations.split(words, words.graph.at_most(BEAMS.rescored_arcs))[1]
        class_of = {path: negations.class_of(words.words[it - 1].word for it in path) for path in strings}
    for labels, mass in strings.items():
        matched[class_of[labels]] = matched.get(class_of[labels], 0.0) + mass
    # Within a class, the paths without a match keep little of their probability if another has one.
    kept = {
        it: (matched[it] + max(share - matched[it], 0.0) * _UNGRAMMATICAL) / share if matched.get(it) else 1.0
        for it, share in shares.items()
    }
    total = next(iter(kept.values()), 1.0)
    weighed = [(it, mass * total / kept.get(class_of[it.path.labels], math.inf)) for it, mass in weighed]
    if len(strings) >= _MANY_STRINGS:
        weighed = _pooled(weighed, listed)
    return Masses(weighed, total - sum(mass for _, mass in weighed), lost_mass)


def _drawn(
    words: WordLattice, listed: dict[Path, float], matches_of: Callable[[WordLattice], _Weighed]
) -> list[tuple[Match, float, float]]:
    """The matches of random paths that are not listed, each with its share and its path's mass."""
    graph, chance, unlisted = words.graph, random.Random(0), 1 - sum(listed.values())
    rest = graph.backward(semiring="log").tolist()
    links, costs, firsts = graph.arcs.tolist(), graph.costs.tolist(), graph.first_arcs
    bounds: dict[int, list[float]] = {}
    paths = Counter[Path]()
    for _ in range(min(_DRAWS, _MOST_DRAWN_WORDS // len(next(iter(listed))))):
        state, labels = 0, []
        while True:
            arcs = range(firsts[state], firsts[state + 1])
            if state not in bounds:
                shares = (math.exp(rest[state] - costs[arc] - rest[links[arc][1]]) for arc in arcs)
                bounds[state] = list(accumulate(shares))
            if (at := bisect(bounds[state], chance.random())) == len(arcs):
                break
            _, state, label, _ = links[arcs[at]]
            labels += [label] if label else []
        if tuple(labels) not in listed:
            paths[*labels,] += 1
    drawn = []
    for path, times in paths.items() if unlisted > 0 else ():
        chain = Graph.from_arcs([(at, at + 1, it, it, 0.0) for at, it in enumerate(path)], {len(path): 0.0})
        mass = unlisted * times / paths.total()
        drawn += [(match, share, mass) for match, share in matches_of(WordLattice(chain, words.words))]
    return drawn


def _pooled(weighed: _Weighed, listed: int) -> _Weighed:
    """A drawn path stands for many, so its mass goes to the best listed match with the same meaning."""
    pooled = sorted(weighed[:listed], key=lambda it: -it[1])
    places: dict[tuple[str, ...], int] = {}
    for place, (match, _) in enumerate(pooled):
        places.setdefault(match.meaning, place)
    for match, mass in weighed[listed:]:
        if (place := places.setdefault(match.meaning, len(pooled))) == len(pooled):
            pooled.append((match, 0.0))
        pooled[place] = pooled[place][0], pooled[place][1] + mass
    return pooled
