"""The steps from a word lattice to the systems' choice, and those that bring in a grammar."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from fstslu.asr.pooling import Pool
from fstslu.combine.voting import NEGLIGIBLE, Vote, Voters, best_voted, voted_lattice
from fstslu.grammar.matching import MAX_EDITS, Match
from fstslu.grammar.slips import SAME_SOUND
from fstslu.lattice import ConceptLattice, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.concepts import Evidence, union
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import EPSILON, OUT_OF_SCOPE
from fstslu.negation.scope import Negation
from fstslu.systems.base import ParseContext, System
from fstslu.systems.grammar import grammar_lattice
from fstslu.values import Values

if TYPE_CHECKING:
    from fstslu.asr.recalibration import Part
    from fstslu.asr.rescoring import Rescorer
    from fstslu.systems.frontend import Frontend

# Puts a trained system's readings after those of a grammar that has the last word.
_OVERRULED = 14.0
_SURE = 0.8
_ALONE = replace(Voters.equal(["system"]), threshold=0.4)


@dataclass(frozen=True)
class Components:
    """What training gives. The grammar comes with each input's `ParseContext`, since its lists change.

    `grammar_intents` are the intents that the corpus lacks, on which a grammar has the last word.
    Several systems have `voters`, of which ROVER uses the weights alone.
    `refused` are the `sentence_key`s of the grammar's `@reject` lines. `label_noise` is the share of the
    concepts that a lone system finds in its own training lines which are not labelled so.
    """

    frontend: "Frontend | None" = None
    systems: list[System] = field(default_factory=list)
    grammar_intents: list[str] = field(default_factory=list)
    voters: Voters | None = None
    combination: str = "vote"
    rescorer: "Rescorer | None" = None
    values: Values = field(default_factory=lambda: Values("en", {}, {}))
    negation: Negation = field(default_factory=lambda: Negation("en", {}))
    refused: Sequence[str] = ()
    label_noise: float = 0.0


class Posteriors(NamedTuple):
    """Confidences that are not those of a lattice's own paths."""

    intents: dict[OutputLabel, float]
    spans: dict[Span, float]

    def intent_posteriors(self) -> dict[OutputLabel, float]:
        """The probability of each intent."""
        return self.intents

    def span_posteriors(self) -> dict[Span, float]:
        """The probability of each concept over given words."""
        return self.spans


class Decoding:
    """One input on its way through the steps. Unless `with_rivals`, only the best path must be right.

    The parse is `best`, the shortest path of `decided`, and its confidences are posteriors in `evidence`.
    `system` is the systems' lattice, and `voted` has the posteriors before any decision.
    """

    system: ConceptLattice
    voted: Evidence
    decided: ConceptLattice
    evidence: Evidence
    best: Reading
    lattices: list[ConceptLattice]
    ruled: ConceptLattice

    def __init__(self, words: WordLattice, setting: ParseContext, beam: float, with_rivals: bool) -> None:
        self.words, self.setting, self.beam, self.with_rivals = words, setting, beam, with_rivals
        self.parts: list[Part] = []
        self.match: Match | None = None
        self.is_finished = False

    @property
    def heard(self) -> list[str]:
        """The words of the best path."""
        return [self.words.words[label - 1].word for label in self.best.heard]

    def decide(self, lattice: ConceptLattice, evidence: Evidence | None = None) -> None:
        """Take a step's lattice. One without a path leaves nothing to decide."""
        self.decided, self.evidence = lattice, lattice if evidence is None else evidence
        if best := next(lattice.readings(), None):
            self.best = best
        else:
            self.is_finished = True


def rescore(model: Components, it: Decoding) -> None:
    """Reduce a recogniser's lattice to the strings that were likeliest said in this domain."""
    assert model.rescorer
    it.words, it.parts = model.rescorer.rescore(it.words)


def match_grammar(model: Components, it: Decoding) -> None:
    """Slips take long, so beside a trained system they mostly wait for `forgive_slips`."""
    _match(it, MAX_EDITS if model.grammar_intents or not model.systems else 0)
    if not model.systems or (_is_settled(model, it.match) and not it.with_rivals):
        it.system = it.voted = it.ruled
        it.decide(prefer_likeliest_intent(it.ruled), it.ruled)
        it.is_finished = True


def take_shortcut(model: Components, it: Decoding) -> None:
    """In place of `run_systems` to `reject_unfamiliar`, read a text's best path from the arrays."""
    assert model.frontend
    found = model.systems[0].best_readings([it.words.text], it.setting)  # type: ignore[attr-defined]
    (rows, confidences), labels = (part.tolist() for part in found), model.frontend.labels
    starts = [word.start for word in it.words.words]
    empty = OUT_OF_SCOPE if labels.intents else EPSILON
    intent = labels.marks[labels.intent_labels[rows[0][0]]] if starts else empty
    extents = [(bisect_left(starts, start), bisect_left(starts, end)) for _, start, end in rows[1:]]
    spans = [
        Span(labels.concepts[row[0]], tuple(range(first + 1, last + 1)), None)
        for row, (first, last) in zip(rows[1:], extents, strict=True)
    ]
    it.system = NbestLattice(it.words, [Reading(range(1, len(starts) + 1), intent, spans, extents, [], 0.0)])
    it.voted = Posteriors({intent: confidences[0]}, dict(zip(spans, confidences[1:], strict=True)))
    it.decide(it.system, it.voted)


def run_systems(model: Components, it: Decoding) -> None:
    """Each system turns the words into a concept lattice."""
    beam = BEAMS.vote if _is_voted(model, it) else it.beam
    it.lattices = [system.lattice(it.words, it.setting, beam) for system in model.systems]
    it.system = it.lattices[0]


def unite(model: Components, it: Decoding) -> None:
    """The union of the systems' lattices, each branch with its weight."""
    assert model.voters
    it.system = model.voters.united(it.lattices)


def rover(model: Components, it: Decoding) -> None:
    """Vote on the systems' best paths."""
    from fstslu.combine.rover_lattice import rover_lattice

    assert model.voters
    it.voted = listed = rover_lattice(
        it.words, list(map(prefer_likeliest_intent, it.lattices)), model.voters.weights
    )
    it.decide(prefer_likeliest_intent(listed), listed)


def vote(model: Components, it: Decoding) -> None:
    """Sum each intent's and concept's posterior over the systems, and over a recogniser's strings."""
    it.voted = it.system
    if not _is_voted(model, it) or not len(it.system.graph.costs):
        return
    it.voted = _voted(model, it.words, it.system, it.setting)


def recalibrate(model: Components, it: Decoding) -> None:
    """Revise the posteriors by the n-grams that the recogniser expects."""
    assert model.frontend and model.rescorer and model.rescorer.recalibrator
    if it.parts and isinstance(it.voted, Pool):
        it.voted = model.rescorer.recalibrator.revised(
            it.voted,
            it.parts,
            model.frontend.labels,
            it.beam * it.with_rivals,
            lambda part: pooled(model, part, it.setting),
        )


def choose_intent(model: Components, it: Decoding) -> None:
    """Lay the posteriors out as a lattice whose shortest path has the likeliest intent."""
    if not isinstance(it.voted, Vote):
        return it.decide(prefer_likeliest_intent(it.system), it.system)
    threshold = model.voters.threshold if model.voters and not it.parts else _ALONE.threshold
    if not it.with_rivals:
        return it.decide(best_voted(it.words, it.voted, threshold), it.voted)
    lattice = voted_lattice(it.words, it.system.marks, it.voted, threshold, it.beam)
    lattice.lost_mass = it.system.lost_mass
    return it.decide(prefer_likeliest_intent(lattice), it.voted)


def forgive_slips(model: Components, it: Decoding) -> None:
    """Match the grammar again, with slips, unless the trained systems are sure and know every word."""
    if _is_settled(model, it.match) or model.grammar_intents:
        return
    spans, intent = it.evidence.span_posteriors(), it.evidence.intent_posteriors().get(it.best.intent, 0.0)
    least = min([intent, *(spans.get(span, 0.0) for span in it.best.spans)])
    if not (it.best.intent.name and least > _SURE and _knows_all(model, it)):
        _match(it, MAX_EDITS)


def prefer_grammar(model: Components, it: Decoding) -> None:
    """Put the grammar's match before the trained systems' readings, where it is the better evidence."""
    if not (it.match and (_is_settled(model, it.match) or _beats_trained(model, it, it.match))):
        return
    it.voted = both = (
        union([("grammar", 0.0, it.ruled), ("trained", _OVERRULED, it.decided)])
        if it.with_rivals
        else it.ruled
    )
    it.decide(prefer_likeliest_intent(both), both)


def pooled(model: Components, words: WordLattice, setting: ParseContext) -> Vote:
    """The systems' posteriors over a recogniser's strings, as the recalibrator gets them."""
    lattices = [system.lattice(words, setting, BEAMS.vote) for system in model.systems]
    return _voted(model, words, model.voters.united(lattices) if model.voters else lattices[0], setting)


def _voted(model: Components, words: WordLattice, united: ConceptLattice, setting: ParseContext) -> Vote:
    voters = model.voters or _ALONE
    voted = voters.vote(voters.tally(united) if model.voters else united.tally(0, NEGLIGIBLE))
    if words.text is not None:
        return voted
    return Pool.of(voted, words, lambda span, text: model.values.of_span(span, text, setting))


def _is_voted(model: Components, it: Decoding) -> bool:
    if model.voters:
        return model.combination == "vote"
    return bool(it.parts) or len(it.words.strings()) > 1


def _match(it: Decoding, edits: int) -> None:
    """Only a match of the likeliest words may overrule the trained systems."""
    it.ruled, match = grammar_lattice(it.words, it.setting, edits)
    it.match = match if match and list(match.path.labels) == it.words.strings(1)[0].labels else None


def _is_settled(model: Components, match: Match | None) -> bool:
    return bool(match and (match.is_exact or match.template.intent in model.grammar_intents))


def _knows_all(model: Components, it: Decoding) -> bool:
    return bool(model.frontend and all(map(model.frontend.vocabulary.knows, it.heard)))


def _beats_trained(model: Components, it: Decoding, match: Match) -> bool:
    """Of a match with a slip or a wildcard.

    A tagger may find more than a wildcard does. A word was probably meant if the corpus has it, or if it is a
    value of a concept that takes others than the listed ones.
    """
    if not it.best.intent.name:
        return True
    slipped = {
        label for piece in match.path.pieces if piece.doubt > SAME_SOUND + 1e-9 for label in piece.labels
    }
    is_open = (found for found in match.concepts if not model.values.is_closed(found.name))
    if match.path.wildcards or any(
        slipped.intersection(match.path.labels[found.first : found.last]) for found in is_open
    ):
        return False
    return it.best.intent.name == match.template.intent or not _knows_all(model, it)
