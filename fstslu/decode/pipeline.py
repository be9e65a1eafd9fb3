"""Decoding is a list of steps from lattice to lattice, which `Decoder.steps` chooses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

from fstslu._io.storage import State, typed
from fstslu.combine.voting import Voters
from fstslu.corpus import Concept, Parse
from fstslu.decode import decisions, steps
from fstslu.decode.decisions import flattened
from fstslu.decode.steps import Components, Decoding
from fstslu.lattice import ConceptLattice, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.negation.scope import Negation
from fstslu.systems import system_class
from fstslu.systems.base import ParseContext
from fstslu.systems.grammar import grammar_lattice
from fstslu.text import closed_end
from fstslu.values import Values, doubt_reversed

COMBINATIONS = ("vote", "rover", "weighted-rover")
Step = Callable[[Components, Decoding], None]


class Decoder(Components):
    """A model's components, and the steps that use them."""

    def steps(self, is_text: bool, has_rules: bool, with_rivals: bool) -> list[Step]:
        """The steps for a text or a recogniser's lattice, with or without a grammar's templates."""
        frontend, is_trained, is_rover = (
            self.frontend,
            bool(self.systems),
            bool(self.voters) and self.combination != "vote",
        )
        is_short = self.has_shortcut and is_text and not with_rivals
        is_recalibrated = not is_text and self.rescorer and self.rescorer.recalibrator and not is_rover
        conditions: list[tuple[Step, object]] = [
            (steps.rescore, not is_text and self.rescorer),
            (steps.match_grammar, has_rules or not is_trained),
            (steps.take_shortcut, is_short),
            (steps.run_systems, is_trained and not is_short),
            (steps.unite, self.voters),
            (steps.rover, is_rover),
            (steps.vote, is_trained and not is_short and not is_rover),
            (steps.recalibrate, is_recalibrated),
            (steps.choose_intent, is_trained and not is_short and not is_rover),
            (decisions.reject_unfamiliar, frontend and frontend.rejector.threshold and not is_short),
            (decisions.allow_for_noise, self.label_noise and not is_recalibrated),
            (decisions.keep_numbers_whole, self.values.types),
            (decisions.reject_negated, frontend),
            (decisions.reject_refused, self.refused),
            (decisions.doubt_repeated, frontend),
            (steps.forgive_slips, has_rules and is_trained),
            (steps.prefer_grammar, has_rules and is_trained),
        ]
        return [step for step, is_taken in conditions if is_taken]

    def decode(
        self,
        words: WordLattice,
        setting: ParseContext,
        beam: float = BEAMS.lattice[0],
        with_rivals: bool = False,
    ) -> Decoding:
        """Take the steps. Unless `with_rivals`, readings that cannot be the best may be left out."""
        decoding, has_rules = (
            Decoding(words, setting, beam, with_rivals),
            bool(setting.grammar and setting.grammar.templates),
        )
        for step in self._steps[words.text is not None, has_rules, with_rivals]:
            step(self, decoding)
            if decoding.is_finished:
                break
        return decoding

    @cached_property
    def _steps(self) -> dict[tuple[bool, ...], list[Step]]:
        return {kind: self.steps(*kind) for kind in product((False, True), repeat=3)}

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

    def stage(self, name: str, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """One lattice, by the name that `Model.stages` gives it."""
        if name in ("system", "decided"):
            return getattr(self.decode(words, setting, beam, with_rivals=True), name)
        words = self.rescorer.rescore(words)[0] if self.rescorer and words.text is None else words
        if name == "grammar":
            return grammar_lattice(words, setting)[0]
        return next(system for system in self.systems if system.name == name).lattice(words, setting, beam)

    def parse_texts(self, texts: Sequence[str], setting: ParseContext) -> list[Parse | None]:
        """The shortcut past the lattice, or None where a decision must follow. Tests hold the two equal."""
        assert self.frontend
        rows, confidences = self.systems[0].best_readings(texts, setting)  # type: ignore[attr-defined]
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
