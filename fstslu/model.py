"""The model: what users hold, parse with, save and load."""

import os
import warnings
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any, Union

from fstslu._io.storage import FORMAT_VERSION, State, load_state, save_state
from fstslu._migration import MIGRATIONS
from fstslu.corpus import Parse
from fstslu.decode import readout
from fstslu.decode.pipeline import Decoder
from fstslu.decode.steps import Posteriors
from fstslu.errors import FstsluError, FstsluWarning, suggestion
from fstslu.grammar.builtin.finder import local_time
from fstslu.grammar.compiled import Grammar
from fstslu.lattice import ConceptLattice, WordLattice
from fstslu.lattice.beams import BEAMS
from fstslu.lattice.words import MAX_CHARACTERS
from fstslu.systems.base import ParseContext
from fstslu.values import Values

if TYPE_CHECKING:
    import pynini

Input = Union[str, WordLattice, "pynini.Fst"]
Context = Mapping[str, Any]

MAX_READINGS = 1_000
_BATCH = 512


class Model:
    """A trained parser. It never changes, so threads can share it, and it pickles for process pools."""

    def __init__(self, decoder: Decoder, grammar: Grammar | None) -> None:
        self.language = decoder.values.language
        self._decoder, self._grammar, self._values = decoder, grammar, decoder.values
        self._plain = ParseContext(grammar, {}, None)
        self._has_shortcut = decoder.has_shortcut and not (grammar and grammar.templates)

    @property
    def intents(self) -> list[str]:
        """The names of the intents."""
        return sorted({*self._decoder.intents, *(self._grammar.intents if self._grammar else ())})

    @property
    def concepts(self) -> list[str]:
        """The names of the concepts."""
        return sorted({*self._decoder.concepts, *(self._grammar.concepts if self._grammar else ())})

    @property
    def systems(self) -> list[str]:
        """The names of the systems."""
        return [system.name for system in self._decoder.systems] or ["grammar"]

    def only(self, system: str) -> "Model":
        """A new model with one of the systems. Nothing is retrained."""
        if system not in self.systems:
            raise FstsluError(f"the model has no system {system!r}; it has {', '.join(self.systems)}")
        return Model(
            Decoder(values=self._values) if system == "grammar" else self._decoder.only(system), self._grammar
        )

    def parse(self, text: Input, *, now: datetime | None = None, context: Context | None = None) -> Parse:
        """The best reading of a text, a word lattice, or an OpenFst acceptor with an input symbol table."""
        setting = self._plain if now is None and context is None else self._setting(now, context)
        if self._has_shortcut and isinstance(text, str) and len(text) <= MAX_CHARACTERS:
            return self._decoder.parse_texts((text,), setting)[0] or self._best(text, setting)
        return self._best(text, setting)

    def parse_batch(
        self, texts: Iterable[Input], *, now: datetime | None = None, context: Context | None = None
    ) -> list[Parse]:
        """The best reading of each input, in order. Faster than `parse` on each."""
        if isinstance(texts, str):
            raise FstsluError("parse_batch takes a list of texts; for one text, call parse")
        inputs, setting = list(texts), self._setting(now, context)
        setting = setting._replace(given_time=setting.now)
        plain = (
            [it for it in inputs if isinstance(it, str) and len(it) <= MAX_CHARACTERS]
            if self._has_shortcut
            else []
        )
        parses: list[Parse | None] = []
        for at in range(0, len(plain), _BATCH):
            parses += self._decoder.parse_texts(plain[at : at + _BATCH], setting)
        if len(plain) == len(inputs):
            return [parse or self._best(text, setting) for text, parse in zip(plain, parses, strict=True)]
        by_text: dict[Any, Parse | None] = dict(zip(plain, parses, strict=True))
        return [(isinstance(it, str) and by_text.get(it)) or self._best(it, setting) for it in inputs]

    def nbest(
        self, text: Input, n: int = 5, *, now: datetime | None = None, context: Context | None = None
    ) -> list[Parse]:
        """Up to `n` distinct readings, best first."""
        if not isinstance(n, int) or not 1 <= n <= MAX_READINGS:
            raise FstsluError(f"the number of readings must be from 1 to {MAX_READINGS:,}, not {n!r}")
        words, setting = WordLattice.of_utterance(text), self._setting(now, context)
        if n == 1:
            return [self.parse(text, now=now, context=context)]
        decoding = self._decoder.decode(words, setting)
        best = readout.best_parse(decoding.decided, decoding.evidence, self._values, setting)
        # A confidence must not depend on how wide the search was.
        intents, spans = decoding.evidence.intent_posteriors(), decoding.evidence.span_posteriors()
        for beam in BEAMS.lattice:
            decoding = self._decoder.decode(words, setting, beam, with_rivals=True)
            evidence = decoding.evidence
            if words.text is not None:
                evidence = Posteriors(
                    evidence.intent_posteriors() | intents, evidence.span_posteriors() | spans
                )
            found = list(islice(readout.parses(decoding.decided, evidence, self._values, setting, n), n))
            complete = len(found) == n and found[-1][1] <= found[0][1] + beam
            if (
                complete
                or not self._decoder.systems
                or len(decoding.decided.graph.costs) > BEAMS.large_lattice
            ):
                break
        others = [parse for parse, _ in found if _meaning(parse) != _meaning(best)]
        return [best, *others][:n]

    def lattice(
        self,
        text: Input,
        *,
        stage: str = "decided",
        now: datetime | None = None,
        context: Context | None = None,
    ) -> ConceptLattice:
        """The lattice whose shortest path is the parse, or an earlier one: see `stages`."""
        words, setting = WordLattice.of_utterance(text), self._setting(now, context)
        if stage not in self.stages:
            raise FstsluError(f"unknown stage {stage!r}; this model's stages are {', '.join(self.stages)}")
        for beam in BEAMS.lattice[:-1]:
            lattice = self._decoder.stage(stage, words, setting, beam)
            if lattice.lost_mass <= BEAMS.accepted_loss or len(lattice.graph.costs) > BEAMS.large_lattice:
                break
        return lattice

    @property
    def stages(self) -> list[str]:
        """What `lattice` takes as `stage`: each system's name, `system` for all together, and `decided`."""
        has_rules = bool(self._grammar and self._grammar.templates)
        return [*["grammar"] * has_rules, *self._decoder.stage_names]

    def with_lists(self, lists: Mapping[str, Iterable[Any]]) -> "Model":
        """A new model with these lists replaced. Nothing is retrained or recompiled.

        A list is one of the grammar's, or is named after a trained concept. An entry is a text,
        or has a `text` and perhaps a `value` and a `context`.
        """
        if not isinstance(lists, Mapping) or not all(isinstance(name, str) and name for name in lists):
            raise FstsluError("with_lists takes a mapping from names to lists")
        grammar = self._grammar or self._concept_lists
        known = grammar.lists.names
        for name in lists:
            if name not in known and lists[name]:
                cause = (
                    f"the model has no list {name!r}, so its entries are not used{suggestion(name, known)}"
                )
                warnings.warn(cause, FstsluWarning, stacklevel=2)
        return Model(self._decoder, grammar.with_lists({it: lists[it] for it in lists if it in known}))

    def with_threshold(self, threshold: float) -> "Model":
        """A new model that is readier, or less ready, to call a sentence out of scope. Nothing is retrained.

        The default is 0.5. At 0 only what is like the null examples is rejected, and at 1 all is. What a
        grammar matches is never rejected.
        """
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
            raise FstsluError(f"the threshold must be a number from 0 to 1, not {threshold!r}")
        return Model(self._decoder.with_threshold(float(threshold)), self._grammar)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, replacing any that is there only once the new one is whole."""
        save_state(self._state(), path)

    def internals(
        self, now: datetime | None = None, context: Context | None = None
    ) -> tuple[Decoder, ParseContext]:
        """The decoder, and the setting that holds the grammar. For fstslu's own tools: not a stable API."""
        return self._decoder, self._setting(now, context)

    @cached_property
    def _concept_lists(self) -> Grammar:
        """For a model without a grammar, one that has only an empty list for each concept."""
        from fstslu.grammar.building import build_grammar
        from fstslu.grammar.syntax import Syntax

        return build_grammar(Syntax(self.language), concepts=self.concepts)

    def _setting(self, now: datetime | None, context: Context | None) -> ParseContext:
        if not isinstance(context, dict | Mapping | None):
            raise FstsluError(f"context must be a mapping, not a {type(context).__name__}")
        return ParseContext(self._grammar, context or {}, local_time(now))

    def _best(self, text: Input, setting: ParseContext) -> Parse:
        words = WordLattice.of_utterance(text)
        decoding = self._decoder.decode(words, setting)
        return readout.best_parse(decoding.decided, decoding.evidence, self._values, setting)

    def _state(self) -> State:
        return {
            "language": self.language,
            "decoder": self._decoder.state(),
            "grammar": self._grammar and self._grammar.state(),
            "values": self._values.state(),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_state, (self._state(),)

    def __repr__(self) -> str:
        systems = ", ".join(self.systems)
        return f"<fstslu.Model {systems}: {len(self.intents)} intents, {len(self.concepts)} concepts>"


def _meaning(parse: Parse) -> tuple[Any, ...]:
    return parse.text, parse.intent, *((it.name, it.start, it.end, it.value) for it in parse.concepts)


def grammar_model(grammar: Grammar) -> Model:
    """The model that parses by a grammar alone."""
    return Model(Decoder(values=Values(grammar.language, {}, {})), grammar)


def _from_state(state: State, version: int = FORMAT_VERSION) -> Model:
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](state)
    grammar = state["grammar"] and Grammar.from_state(state["grammar"])
    values = Values.from_state(state["values"], state["language"])
    model = Model(Decoder.from_state(state["decoder"], values), grammar)
    if not isinstance(grammar, Grammar) and (grammar is not None or "grammar" in model.systems):
        raise ValueError("the grammar is missing")
    return model


def read_model(path: str | os.PathLike[str]) -> Model:
    """The model that `Model.save` wrote."""
    return load_state(path, _from_state)
