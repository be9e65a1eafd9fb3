"""From a word lattice to the decided concept lattice: the systems, their combination, then each decision."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from fstslu._io.storage import State, typed
from fstslu.asr.pooling import Pool
from fstslu.combine.voted_lattice import best_voted, voted_lattice
from fstslu.combine.voting import NEGLIGIBLE, Vote, Voters
from fstslu.corpus import Concept, Parse
from fstslu.decode.decisions import Decided, Decisions, Posteriors, flattened
from fstslu.grammar.matching import MAX_EDITS, Match
from fstslu.grammar.slips import SAME_SOUND
from fstslu.lattice import ConceptLattice, Reading, Span, WordLattice
from fstslu.lattice.concepts import Evidence, union
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.lattice.nbest import NbestLattice
from fstslu.lattice.output_labels import EPSILON, OUT_OF_SCOPE
from fstslu.negation.scope import Negation
from fstslu.systems import system_class
from fstslu.systems.base import ParseContext
from fstslu.systems.grammar import grammar_lattice
from fstslu.text import closed_end
from fstslu.values import Values, doubt_reversed

if TYPE_CHECKING:
    from fstslu.asr.recalibration import Part
    from fstslu.asr.rescoring import Rescorer
    from fstslu.systems.frontend import Frontend

COMBINATIONS = ("vote", "rover", "weighted-rover")
BEAMS = (7.0, 14.0, 22.0, 40.0)
"""Tried in turn, until a lattice holds enough of the posterior or enough readings."""
VOTE_BEAM = 5.0
"""Of the lattices that vote. It never widens, so that the parse is the first of the n best."""
LARGE_LATTICE = 100_000
"""With more arcs than this, no wider beam is tried."""
# Puts a trained system's readings after those of a grammar that has the last word.
_OVERRULED = 14.0
_SURE = 0.8
_ALONE = replace(Voters.equal(["system"]), threshold=0.4)


class Stages(NamedTuple):
    """The parse is the shortest path of `decided`, and its confidences are posteriors in `evidence`.

    `voted` has the posteriors before any decision.
    """

    system: ConceptLattice
    voted: Evidence
    evidence: Evidence
    decided: ConceptLattice


@dataclass(frozen=True)
class Decoder:
    """A model's trained systems. The grammar comes with the setting, since its lists change.

    `grammar_intents` are the intents that the corpus lacks, on which a grammar is the better recalibrator.
    Several systems have `voters`, of which ROVER uses the weights alone.
    `refused` are the `sentence_key`s of the grammar's `@reject` lines. `label_noise` is the share of the
    concepts that a lone system finds in its own training lines which are not labelled so.
    """

    frontend: "Frontend | None" = None
    systems: list[Any] = field(default_factory=list)
    grammar_intents: list[str] = field(default_factory=list)
    voters: Voters | None = None
    combination: str = "vote"
    rescorer: "Rescorer | None" = None
    values: Values = field(default_factory=lambda: Values("en", {}, {}))
    negation: Negation = field(default_factory=lambda: Negation("en", {}))
    refused: Sequence[str] = ()
    label_noise: float = 0.0

    @property
    def has_shortcut(self) -> bool:
        """Whether `parse_texts` may stand in for the lattices."""
        return not self.voters and any(hasattr(system, "best_readings") for system in self.systems)

    @property
    def intents(self) -> list[str]:
        """The trained intents."""
        return [name for name in self.frontend.labels.intents if name is not None] if self.frontend else []

    @cached_property
    def concepts(self) -> list[str]:
        """The trained concepts."""
        return self.frontend.labels.concepts if self.frontend else []

    @property
    def stage_names(self) -> list[str]:
        """What `stage` takes, `grammar` aside."""
        return [*(it.name for it in self.systems if it.name != "grammar"), "system", "decided"]

    def only(self, name: str) -> "Decoder":
        """The decoder of one of the trained systems."""
        return replace(self, systems=[system for system in self.systems if system.name == name], voters=None)

    def with_threshold(self, threshold: float) -> "Decoder":
        """The decoder with another threshold for out of scope."""
        if not self.frontend:
            return self
        frontend = replace(self.frontend, rejector=self.frontend.rejector._replace(threshold=threshold))
        return replace(
            self, frontend=frontend, systems=[it.from_state(it.state(), frontend) for it in self.systems]
        )

    def stages(
        self, words: WordLattice, setting: ParseContext, beam: float, with_rivals: bool = False
    ) -> Stages:
        """Decode. Unless `with_rivals` asks for them, readings that cannot be the best may be left out."""
        words, expected = self._rescore(words)
        # Slips take long, so with a trained system they wait until it leaves a doubt.
        edits = MAX_EDITS if self.grammar_intents or not self.systems else 0
        ruled, match = self._matched(words, setting, edits)
        is_settled = match and (match.is_exact or match.template.intent in self.grammar_intents)
        if ruled and (not self.systems or (is_settled and not with_rivals)):
            return Stages(ruled, ruled, ruled, prefer_likeliest_intent(ruled))
        is_short = self.has_shortcut and words.text is not None and not with_rivals
        system, voted, lattice = (
            self._shortcut(words, setting)
            if is_short
            else self._trained(words, expected, setting, beam, with_rivals)
        )
        decided = Decided(lattice, voted)
        if self.frontend:
            noise = 0.0 if expected else self.label_noise
            steps = Decisions(
                self.frontend, self.negation, self.refused, self.values, noise, setting, with_rivals
            )
            decided = steps.apply(decided, skipped=int(is_short))
        if ruled and not (is_settled or edits or self._is_sure(decided)):
            ruled, match = self._matched(words, setting, MAX_EDITS)
        if not (ruled and match and (is_settled or self._prefers(match, decided.lattice))):
            return Stages(system, voted, decided.evidence, decided.lattice)
        if with_rivals:
            ruled = union([("grammar", 0.0, ruled), ("trained", _OVERRULED, decided.lattice)])
        return Stages(system, ruled, ruled, prefer_likeliest_intent(ruled))

    def stage(self, name: str, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """One lattice, by the name that `Model.stages` gives it."""
        if name in ("system", "decided"):
            return getattr(self.stages(words, setting, beam, with_rivals=True), name)
        words = self._rescore(words)[0]
        if name == "grammar":
            return grammar_lattice(words, setting)[0]
        return next(system for system in self.systems if system.name == name).lattice(words, setting, beam)

    def vote(self, words: WordLattice, setting: ParseContext) -> tuple[ConceptLattice, Vote]:
        """The systems' lattice and its posteriors, which a recogniser's strings pool."""
        lattices = [system.lattice(words, setting, VOTE_BEAM) for system in self.systems]
        united = self.voters.united(lattices) if self.voters else lattices[0]
        voters = self.voters or _ALONE
        tally = voters.tally(united) if self.voters else united.tally(0, NEGLIGIBLE)
        vote = voters.vote(tally)
        if words.text is None:
            vote = Pool.of(vote, words, lambda span, text: self.values.of_span(span, text, setting))
        return united, vote

    def _rescore(self, words: WordLattice) -> tuple[WordLattice, "list[Part]"]:
        return self.rescorer.rescore(words) if self.rescorer and words.text is None else (words, [])

    def _trained(
        self,
        words: WordLattice,
        expected: "list[Part]",
        setting: ParseContext,
        beam: float,
        with_rivals: bool,
    ) -> tuple[ConceptLattice, Evidence, ConceptLattice]:
        """The systems' lattice, the posteriors, and a lattice whose shortest path is the systems' choice."""
        if not self.voters and not expected and len(words.strings()) < 2:
            lattice = self.systems[0].lattice(words, setting, beam)
            return lattice, lattice, prefer_likeliest_intent(lattice)
        if self.voters and self.combination != "vote":
            from fstslu.combine.rover_lattice import rover_lattice

            lattices = [system.lattice(words, setting, beam) for system in self.systems]
            listed = rover_lattice(words, list(map(prefer_likeliest_intent, lattices)), self.voters.weights)
            return self.voters.united(lattices), listed, prefer_likeliest_intent(listed)
        united, vote = self.vote(words, setting)
        if not len(united.graph.costs):
            return united, united, NbestLattice(words, [])
        if expected and isinstance(vote, Pool):
            assert self.frontend and self.rescorer and self.rescorer.recalibrator
            vote = self.rescorer.recalibrator.revised(
                vote, expected, self.frontend.labels, beam * with_rivals, lambda it: self.vote(it, setting)[1]
            )
        threshold = self.voters.threshold if self.voters and not expected else _ALONE.threshold
        if not with_rivals:
            return united, vote, best_voted(words, vote, threshold)
        voted = voted_lattice(words, united.marks, vote, threshold, beam)
        voted.lost_mass = united.lost_mass
        return united, vote, prefer_likeliest_intent(voted)

    def _shortcut(
        self, words: WordLattice, setting: ParseContext
    ) -> tuple[ConceptLattice, Evidence, ConceptLattice]:
        """Like `_trained` and then rejection, for a text's best path alone."""
        assert self.frontend
        rows, confidences = (it.tolist() for it in self.systems[0].best_readings([words.text], setting))
        labels, starts = self.frontend.labels, [word.start for word in words.words]
        empty = OUT_OF_SCOPE if labels.intents else EPSILON
        intent = labels.marks[labels.intent_labels[rows[0][0]]] if words.words else empty
        extents = [(bisect_left(starts, start), bisect_left(starts, end)) for _, start, end in rows[1:]]
        spans = [
            Span(labels.concepts[row[0]], tuple(range(first + 1, last + 1)), None)
            for row, (first, last) in zip(rows[1:], extents, strict=True)
        ]
        best = NbestLattice(words, [Reading(range(1, len(starts) + 1), intent, spans, extents, [], 0.0)])
        return (
            best,
            Posteriors({intent: confidences[0]}, dict(zip(spans, confidences[1:], strict=True))),
            best,
        )

    def _matched(
        self, words: WordLattice, setting: ParseContext, edits: int
    ) -> tuple[ConceptLattice | None, Match | None]:
        """The grammar's lattice, if there is one, and its best match, if that has the likeliest words."""
        if self.systems and not (setting.grammar and setting.grammar.templates):
            return None, None
        lattice, match = grammar_lattice(words, setting, edits)
        return lattice, match if match and list(match.path.labels) == words.strings(1)[0].labels else None

    def _is_sure(self, decided: Decided) -> bool:
        """Whether the trained systems have a sure reading, in words that they know."""
        best, words = next(decided.lattice.readings(), None), decided.lattice.words.words
        if not (self.frontend and best and best.intent.name):
            return False
        spans = decided.evidence.span_posteriors()
        least = min(
            [
                decided.evidence.intent_posteriors().get(best.intent, 0.0),
                *(spans.get(it, 0.0) for it in best.spans),
            ]
        )
        return least > _SURE and all(self.frontend.vocabulary.knows(words[it - 1].word) for it in best.heard)

    def _prefers(self, match: Match, trained: ConceptLattice) -> bool:
        """Whether a match with a slip or a wildcard comes before the trained systems' best path.

        A tagger may find more than a wildcard does. A word was probably meant if the corpus has it, or if it
        is a value of a concept that takes others than the listed ones.
        """
        best, words = next(trained.readings(), None), trained.words.words
        if not (self.frontend and best and best.intent.name):
            return True
        slipped = {label for it in match.path.pieces if it.doubt > SAME_SOUND + 1e-9 for label in it.labels}
        open_concepts = (it for it in match.concepts if not self.values.is_closed(it.name))
        if match.path.wildcards or any(
            slipped.intersection(match.path.labels[it.first : it.last]) for it in open_concepts
        ):
            return False
        known = self.frontend.vocabulary.knows
        return best.intent.name == match.template.intent or not all(
            known(words[it - 1].word) for it in best.heard
        )

    def parse_texts(self, texts: Sequence[str], setting: ParseContext) -> list[Parse | None]:
        """The shortcut past the lattice, or None where a decision must follow. Tests hold the two equal."""
        assert self.frontend
        rows, confidences = self.systems[0].best_readings(texts, setting)
        found = zip(*rows.T.tolist(), confidences.tolist(), strict=True)
        names, intents, values = self.concepts, self.frontend.labels.intents, self.values
        valued, parses = names if setting.grammar else values.names, list[Parse | None]()
        for text in texts:
            group, count, needs_lattice, intent_confidence = next(found)
            concepts = []
            for _ in range(count):
                concept, start, end, confidence = next(found)
                if text[end : end + 1] not in " ":
                    end = closed_end(text, start, end)
                name, words = names[concept], text[start:end]
                value = values.value(name, words, setting) if name in valued else words
                confidence = flattened(confidence, self.label_noise) if self.label_noise else confidence
                concepts.append(Concept(name, words, start, end, value, confidence))
            if count > 1 and values.has_dates:
                doubt_reversed(text, concepts, values.language)
            intent = intents[group] if intents and group >= 0 else None
            parse = Parse(text, intent, tuple(concepts), intent_confidence, intent is None and bool(intents))
            parses.append(None if needs_lattice else parse)
        return parses

    def state(self) -> State:
        """What a model file holds."""
        return {
            "basis": self.frontend and self.frontend.state(),
            "systems": [{"name": system.name, "state": system.state()} for system in self.systems],
            "grammar_intents": self.grammar_intents,
            "voters": self.voters and self.voters.state(),
            "combination": self.combination,
            "listener": self.rescorer and self.rescorer.state(),
            "negation": self.negation.state(),
            "refused": list(self.refused),
            "label_noise": self.label_noise,
        }

    @classmethod
    def from_state(cls, state: State, values: Values) -> "Decoder":
        """The decoder that gave `state`. A grammar alone needs no kernel, so it does not load Numba."""
        if not state["systems"]:
            return cls(values=values)
        from fstslu.asr.rescoring import Rescorer
        from fstslu.systems.frontend import Frontend

        frontend = Frontend.from_state(state["basis"])
        systems = [system_class(it["name"]).from_state(it["state"], frontend) for it in state["systems"]]
        voters = state["voters"] and Voters.from_state(state["voters"], [system.name for system in systems])
        rescorer = Rescorer.from_state(
            state["listener"], frontend.vocabulary, len(frontend.labels.intents), values.language
        )
        untaught = typed(state["grammar_intents"], list[str])
        negation, refused = (
            Negation.from_state(state["negation"], values.language),
            typed(state["refused"], list[str]),
        )
        if not 0 <= (noise := typed(state["label_noise"], float)) <= 1:
            raise ValueError("the label noise is no share")
        return cls(
            frontend,
            systems,
            untaught,
            voters,
            state["combination"],
            rescorer,
            values,
            negation,
            refused,
            noise,
        )
