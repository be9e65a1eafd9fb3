"""Finding a parse's path in any lattice, and where that path falls behind the best."""

from collections import defaultdict
from typing import Any

from fstslu.corpus import Parse
from fstslu.lattice import ConceptLattice, Kind, OutputLabel
from fstslu.lattice.picture import Picture
from fstslu.text import tokenise

_Token = tuple[str, str, bool]
"""A word, its concept or "", and whether it is that concept's first word."""
_Place = tuple[int, str, bool]
"""How many tokens are matched, the open concept, and whether it still waits for its first word."""
_TIE = 1e-6


def find_path(
    lattice: ConceptLattice, parse: Parse, *, words_only: bool = False, concepts_only: bool = False
) -> list[int] | None:
    """The arcs of the cheapest path that says what the parse does. Values play no part.

    With `concepts_only` any words may stand between the concepts, as a recogniser's errors there do no harm.
    """
    tokens = [it for it in _tokens(parse, words_only) if it[1] or not concepts_only]
    intents = (Kind.INTENT, Kind.OUT_OF_SCOPE) if parse.has_intent_label else ()
    graph, words = lattice.graph, lattice.words.words
    reached: defaultdict[int, dict[_Place, tuple[float, Any]]] = defaultdict(dict)
    reached[0][0, "", False] = 0.0, None

    def advance(place: _Place, label: int, mark: OutputLabel) -> _Place | None:
        at, concept, opens = place
        if mark.kind in (Kind.OPEN, Kind.CLOSE):
            concept, opens = mark.name, mark.kind is Kind.OPEN
        elif mark.kind in intents and mark.name != (parse.intent or ""):
            return None
        for word in lattice.word_labels(label) if concept or not concepts_only else ():
            if tokens[at : at + 1] != [(words[word - 1].word, concept, opens)]:
                return None
            at, opens = at + 1, False
        return at, concept, opens

    best, trail = float("inf"), None
    for state, final in enumerate(graph.finals.tolist()):
        for place, (cost, arcs) in reached.pop(state, {}).items():
            if place[0] == len(tokens) and cost + final < best:
                best, trail = cost + final, (arcs,)
            for arc in range(*graph.first_arcs[state : state + 2]):
                _, target, label, output = graph.arcs[arc].tolist()
                if following := advance(place, label, lattice.marks[output]):
                    through, known = cost + graph.costs[arc], reached[target].get(following)
                    if known is None or through < known[0]:
                        reached[target][following] = through, (arcs, arc)
    if trail is None:
        return None
    path = []
    while trail := trail[0]:
        path.append(trail[1])
    return path[::-1]


def losses(picture: Picture, path: list[int]) -> list[dict[str, Any]]:
    """Each fork at which a path does not take the best way on: the two ways, and what that costs.

    `arcs` and `rivals` go on at their best until they meet again. The costs add up to the path's distance
    from the best one.
    """
    remaining, forks = picture.graph.backward(semiring="tropical"), []

    def onward(arc: int) -> float:
        return picture.arcs[arc].cost + float(remaining[picture.arcs[arc].target])

    for arc in path:
        source = picture.arcs[arc].source
        rival = min(range(*picture.graph.first_arcs[source : source + 2]), key=onward)
        if (cost := onward(arc) - onward(rival)) > _TIE:
            arcs, rivals = _until_they_meet(picture, arc, rival)
            forks.append({"arcs": arcs, "rivals": rivals, "cost": round(cost, 4)})
    return forks


def _until_they_meet(picture: Picture, *forks: int) -> list[list[int]]:
    ways = [(path := picture.path_through(arc))[path.index(arc) :] for arc in forks]
    meeting = min(set.intersection(*({picture.arcs[arc].target for arc in way} for way in ways)))
    return [[arc for arc in way if picture.arcs[arc].target <= meeting] for way in ways]


def _tokens(parse: Parse, words_only: bool) -> list[_Token]:
    tokens, previous = [], None
    for word, start, end in tokenise(parse.text):
        holders = () if words_only else (it for it in parse.concepts if it.start < end and start < it.end)
        holder = next(iter(holders), None)
        tokens.append((word, holder.name, holder is not previous) if holder else (word, "", False))
        previous = holder
    return tokens
