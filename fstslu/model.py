"""The model: what users hold, parse with, save and load."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from fstslu import readout
from fstslu.corpus import Concept, Parse
from fstslu.errors import FstsluError
from fstslu.lattice import ConceptLattice, WordLattice, check_text
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.lattice.words import MAX_CHARACTERS
from fstslu.storage import State, load_state, save_state
from fstslu.systems import system_class
from fstslu.systems.basis import Basis
from fstslu.text import closed_end
from fstslu.values import Values

Input = str | WordLattice
Context = dict[str, Any]

MAX_READINGS = 1_000
STAGES = ("system", "decided")
# Tried in turn, until a lattice holds enough of the posterior or enough readings.
_BEAMS = (10.0, 14.0, 22.0, 40.0)
_ACCEPTED_LOSS = 0.01
_LARGE_LATTICE = 100_000
_BATCH = 512


class Model:
    """A trained parser. It never changes, so threads can share it, and it pickles for process pools."""

    def __init__(self, language: str, basis: Basis, system: Any, values: Values) -> None:
        self.language = language
        self._basis, self._system, self._values = basis, system, values

    @property
    def intents(self) -> list[str]:
        """The names of the intents."""
        return [intent for intent in self._basis.labels.intents if intent is not None]

    @property
    def concepts(self) -> list[str]:
        """The names of the concepts."""
        return list(self._basis.labels.concepts)

    def parse(self, text: Input, *, now: datetime | None = None, context: Context | None = None) -> Parse:
        """The best reading of a text or a word lattice."""
        if isinstance(text, str) and len(text) <= MAX_CHARACTERS:
            return self._parse_texts((text,))[0]
        words = _word_lattice(text)
        return self._readings(self._system.lattice(words, _BEAMS[0]), 1)[0][0]

    def parse_batch(
        self, texts: Iterable[Input], *, now: datetime | None = None, context: Context | None = None
    ) -> list[Parse]:
        """The best reading of each input, in order. Faster than `parse` on each."""
        if isinstance(texts, str):
            raise FstsluError("parse_batch takes a list of texts; for one text, call parse")
        inputs = list(texts)
        plain = [text for text in inputs if isinstance(text, str) and len(text) <= MAX_CHARACTERS]
        parsed = [
            p for at in range(0, len(plain), _BATCH) for p in self._parse_texts(plain[at : at + _BATCH])
        ]
        if len(plain) == len(inputs):
            return parsed
        by_text = dict(zip(plain, parsed, strict=True))
        return [
            by_text[text]
            if isinstance(text, str) and text in by_text
            else self.parse(text, now=now, context=context)
            for text in inputs
        ]

    def nbest(
        self, text: Input, n: int = 5, *, now: datetime | None = None, context: Context | None = None
    ) -> list[Parse]:
        """Up to `n` distinct readings, best first."""
        if not isinstance(n, int) or not 1 <= n <= MAX_READINGS:
            raise FstsluError(f"the number of readings must be from 1 to {MAX_READINGS:,}, not {n!r}")
        words = _word_lattice(text)
        for beam in _BEAMS:
            lattice = self._system.lattice(words, beam)
            found = self._readings(lattice, n)
            complete = len(found) == n and found[-1][1] <= found[0][1] + beam
            if complete or len(lattice.graph.costs) > _LARGE_LATTICE:
                break
        return [parse for parse, _ in found]

    def lattice(
        self,
        text: Input,
        *,
        stage: str = "decided",
        now: datetime | None = None,
        context: Context | None = None,
    ) -> ConceptLattice:
        """The lattice whose shortest path is the parse, or with `stage="system"` the one before decisions."""
        if stage not in STAGES:
            raise FstsluError(f"unknown stage {stage!r}; the stages are {', '.join(STAGES)}")
        words = _word_lattice(text)
        for beam in _BEAMS[:-1]:
            lattice = self._system.lattice(words, beam)
            if lattice.lost_mass <= _ACCEPTED_LOSS or len(lattice.graph.costs) > _LARGE_LATTICE:
                break
        return lattice if stage == "system" else prefer_likeliest_intent(lattice)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, replacing any that is there only once the new one is whole."""
        save_state(self._state(), path)

    def _readings(self, lattice: ConceptLattice, count: int) -> list[tuple[Parse, float]]:
        return readout.parses(prefer_likeliest_intent(lattice), lattice, self._values, count)

    def _parse_texts(self, texts: Sequence[str]) -> list[Parse]:
        """The shortcut past the lattice. Tests hold it equal to the lattice's shortest path."""
        rows, confidences = self._system.best_readings(texts)
        found = zip(rows.tolist(), confidences.tolist(), strict=True)
        names, intents = self._basis.labels.concepts, self._basis.labels.intents
        valued, parses = self._values.known, []
        for text in texts:
            (group, count, _), intent_confidence = next(found)
            concepts = []
            for _ in range(count):
                (concept, start, end), confidence = next(found)
                if end < len(text) and text[end] != " ":
                    end = closed_end(text, start, end)
                name, words = names[concept], text[start:end]
                value = self._values.value(name, words) if name in valued else words
                concepts.append(Concept(name, words, start, end, value, confidence))
            intent = intents[group] if intents and group >= 0 else None
            parses.append(
                Parse(text, intent, tuple(concepts), intent_confidence, intent is None and bool(intents))
            )
        return parses

    def _state(self) -> State:
        return {
            "language": self.language,
            "basis": self._basis.state(),
            "systems": [{"name": self._system.name, "state": self._system.state()}],
            "values": self._values.state(),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_state, (self._state(),)

    def __repr__(self) -> str:
        return (
            f"<fstslu.Model {self._system.name}: {len(self.intents)} intents, {len(self.concepts)} concepts>"
        )


def _word_lattice(text: Input) -> WordLattice:
    if isinstance(text, WordLattice):
        return text
    check_text(text)
    return WordLattice.from_text(text)


def _from_state(state: State) -> Model:
    basis = Basis.from_state(state["basis"])
    (stored,) = state["systems"]
    system = system_class(stored["name"]).from_state(stored["state"], basis)
    return Model(state["language"], basis, system, Values.from_state(state["values"]))


def load(path: str | os.PathLike[str] | None = None) -> Model:
    """Read a model file. With no path, give the built-in travel model, which is trained on first use."""
    if path is None:
        from fstslu.builtin import travel_model

        return travel_model()
    return load_state(path, _from_state)
