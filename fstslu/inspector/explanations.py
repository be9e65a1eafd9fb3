"""What stands behind an arc's weight: features, a grammar line, or at least a plain account."""

from typing import TYPE_CHECKING, Any

from fstslu.decode.pipeline import Decoder
from fstslu.lattice import Kind
from fstslu.lattice.picture import Picture
from fstslu.systems.base import ParseContext

if TYPE_CHECKING:
    from fstslu.inspector.terms import Terms

_MOST_TERMS = 12
_PUSHED = "An arc costs −log P(arc | the path so far), which also weighs what can follow it."
_ABOUT = {
    "words": "The input. An arc's cost is the recogniser's, and a typed text costs nothing.",
    "rescored": "The input once the model has rescored and corrected it. This is what the systems read.",
    "grammar": "Each path is one match. Its first arc carries the whole cost: that of the words, "
    "of any slips, and of its rank among the matches. What they leave goes to out of scope.",
    "semicrf": f"A concept is one arc, scored as a whole. Words outside concepts score 0. {_PUSHED}",
    "crf": f"Each word's tag is scored by its features and the tag before it. {_PUSHED}",
    "logpos": "Each word's tag is scored by its features and the tag before it, and normalised on the spot.",
    "svm": "Each pair of tags has a linear SVM. Their votes, normalised at each word, are the arcs' costs.",
    "sfst": "A cost joins two terms: the word-to-concept table's P(word | token) / P(word), and the intent's "
    "3-gram model of word/concept pairs. `fstslu export` writes both.",
    "mt": "A cost joins the phrase table's weighted scores and the intent's 3-gram model of tags. "
    "`fstslu export` writes both.",
}
_DECIDED = "The shortest path is the parse. "
_VOTED = "A concept's arc gains by how far the odds of its vote pass the threshold, and other words are free."
_ROVER = "It has each winner of ROVER's vote. The other paths hold the losers, with their shares."
_RULED = (
    "A grammar's exact match comes first, and then the trained system's likeliest intent. "
    "A recogniser's hypotheses vote on each concept and value."
)


class Explainer:
    """For the arcs of one stage. `about` holds for them all."""

    def __init__(self, decoder: Decoder, stage: str, setting: ParseContext) -> None:
        decision = _RULED if not decoder.voters else _VOTED if decoder.combination == "vote" else _ROVER
        self.about = (
            _DECIDED + decision if stage == "decided" else _ABOUT.get(stage, _PUSHED * (stage != "system"))
        )
        self._terms: Terms | None = None
        self._lines = setting.grammar.lines if setting.grammar else {}
        for system in decoder.systems:
            if system.name == stage and stage in _ABOUT and stage != "grammar":
                # Not at the top, since a grammar alone never loads Numba.
                from fstslu.inspector import terms

                self._terms = terms.Terms(system, setting)

    def explain(self, picture: Picture, number: int) -> dict[str, Any]:
        """An arc's heaviest `terms` and their whole `score`, or its grammar `rule`, or nothing."""
        path = picture.path_through(number)
        arcs = [picture.arcs[arc] for arc in path]
        for place in (origin for arc in arcs for origin in arc.named(Kind.ORIGIN) if ":" in origin):
            return {"rule": {"place": place, "line": self._lines.get(place, "")}}
        terms = self._terms and self._terms.of(picture.lattice.words, arcs, path.index(number))
        if not terms:
            return {}
        ranked = sorted(terms.items(), key=lambda term: -abs(term[1]))
        if len(rest := ranked[_MOST_TERMS:]) > 1:
            ranked[_MOST_TERMS:] = [(f"{len(rest)} smaller features", sum(weight for _, weight in rest))]
        return {
            "terms": [[name, round(weight, 3)] for name, weight in ranked],
            "score": round(sum(terms.values()), 4),
        }
