"""From a word lattice to the decided concept lattice: the systems, then each decision in turn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fstslu.corpus import Concept, Parse
from fstslu.grammar.matching import MAX_EDITS
from fstslu.lattice import ConceptLattice, WordLattice
from fstslu.lattice.concepts import union
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.storage import State
from fstslu.systems import system_class
from fstslu.systems.grammar import grammar_lattice
from fstslu.systems.protocol import Setting
from fstslu.text import closed_end
from fstslu.values import Values

if TYPE_CHECKING:
    from fstslu.systems.basis import Basis

STAGES = ("system", "decided")
BEAMS = (10.0, 14.0, 22.0, 40.0)
"""Tried in turn, until a lattice holds enough of the posterior or enough readings."""
# Puts a trained system's readings after those of a grammar that has the last word.
_OVERRULED = 14.0


class Stages(NamedTuple):
    """The parse is the shortest path of `decided`, and its confidences are posteriors in `evidence`."""

    evidence: ConceptLattice
    decided: ConceptLattice


class Decoder:
    """A model's trained systems. The grammar comes with the setting, since its lists change.

    `grammar_intents` are the intents that the corpus lacks, on which a grammar is the better judge.
    """

    def __init__(self, basis: "Basis | None", systems: list[Any], grammar_intents: list[str]) -> None:
        self.basis, self.systems, self.grammar_intents = basis, systems, grammar_intents
        self.has_shortcut = len(systems) == 1 and hasattr(systems[0], "best_readings")
        self.intents = [name for name in basis.labels.intents if name is not None] if basis else []
        self.concepts = basis.labels.concepts if basis else []

    def stages(self, words: WordLattice, setting: Setting, beam: float, with_rivals: bool = False) -> Stages:
        """Decode. Where the grammar decides, the trained systems run only if `with_rivals` asks for them."""
        if not self.systems:
            lattice = grammar_lattice(words, setting)[0]
            return Stages(lattice, prefer_likeliest_intent(lattice))
        ruled = self._ruling(words, setting)
        if ruled and not with_rivals:
            return Stages(ruled, prefer_likeliest_intent(ruled))
        trained = self._trained(words, setting, beam)
        if ruled:
            trained = union([("grammar", 0.0, ruled), ("trained", _OVERRULED, trained)])
        return Stages(trained, prefer_likeliest_intent(trained))

    def stage(self, name: str, words: WordLattice, setting: Setting, beam: float) -> ConceptLattice:
        """One lattice, by the name that `Model.stages` gives it."""
        if name == "grammar":
            return grammar_lattice(words, setting)[0]
        if name in STAGES:
            return self.stages(words, setting, beam, with_rivals=True)[STAGES.index(name)]
        return next(system for system in self.systems if system.name == name).lattice(words, setting, beam)

    def _trained(self, words: WordLattice, setting: Setting, beam: float) -> ConceptLattice:
        return self.systems[0].lattice(words, setting, beam)

    def _ruling(self, words: WordLattice, setting: Setting) -> ConceptLattice | None:
        """The grammar's lattice, if it matches the likeliest words exactly, or with an intent of its own."""
        if not (setting.grammar and setting.grammar.templates):
            return None
        lattice, best = grammar_lattice(words, setting, MAX_EDITS if self.grammar_intents else 0)
        if best is None or list(best.path.labels) != words.strings(1)[0].labels:
            return None
        return lattice if best.is_exact or best.template.intent in self.grammar_intents else None

    def parse_texts(self, texts: Sequence[str], setting: Setting, values: Values) -> list[Parse]:
        """The shortcut past the lattice. Tests hold it equal to the lattice's shortest path."""
        assert self.basis
        rows, confidences = self.systems[0].best_readings(texts, setting)
        found = zip(*rows.T.tolist(), confidences.tolist(), strict=True)
        names, intents = self.concepts, self.basis.labels.intents
        valued, parses = names if setting.grammar else values.names, []
        for text in texts:
            group, count, _, intent_confidence = next(found)
            concepts = []
            for _ in range(count):
                concept, start, end, confidence = next(found)
                if text[end : end + 1] not in " ":
                    end = closed_end(text, start, end)
                name, words = names[concept], text[start:end]
                value = values.value(name, words, setting) if name in valued else words
                concepts.append(Concept(name, words, start, end, value, confidence))
            intent = intents[group] if intents and group >= 0 else None
            parses.append(
                Parse(text, intent, tuple(concepts), intent_confidence, intent is None and bool(intents))
            )
        return parses

    def state(self) -> State:
        """What a model file holds."""
        return {
            "basis": self.basis and self.basis.state(),
            "systems": [{"name": system.name, "state": system.state()} for system in self.systems],
            "grammar_intents": self.grammar_intents,
        }

    @classmethod
    def from_state(cls, state: State) -> "Decoder":
        """The decoder that gave `state`. A grammar alone needs no kernel, so it does not load Numba."""
        if not state["systems"]:
            return cls(None, [], [])
        from fstslu.systems.basis import Basis

        basis = Basis.from_state(state["basis"])
        systems = [
            system_class(stored["name"]).from_state(stored["state"], basis) for stored in state["systems"]
        ]
        return cls(basis, systems, state["grammar_intents"])
