"""A grammar ready to match: its transducers, its lists and its classes."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from fstslu._io.storage import State, typed
from fstslu.grammar.builtin import VALUE_KINDS, function_words
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.contractions import with_contractions
from fstslu.grammar.fst_classes import FstClass
from fstslu.grammar.lists import Lists
from fstslu.grammar.pieces import InputLattice, Piece
from fstslu.grammar.slips import Slips
from fstslu.grammar.sounds import NearWords
from fstslu.grammar.syntax import EMPTY, Class, Template
from fstslu.grammar.transducer import Path, Transducer
from fstslu.lattice import WordLattice
from fstslu.text.patterns import Patterns

_Slots = dict[str, Any]
_StoredTemplate = tuple[str, str, _Slots, _Slots, _Slots, dict[str, str]]


class RuleValue(NamedTuple):
    """A concept's words as a grammar reads them. `value` is None where that is their text."""

    value: Any
    trust: float


class Grammar:
    """`sentences` matches the `templates`. `phrases` matches what each concept may hold, for trained systems.

    `concepts` gives each concept's built-in value kinds, in the order of the templates of `phrases`.
    `lines` has what is written at each template's place. `patterns` are a corpus's regular expressions.
    """

    def __init__(
        self,
        language: str,
        templates: list[Template],
        sentences: Transducer,
        concepts: dict[str, list[str]],
        phrases: Transducer,
        lists: Lists,
        classes: list[FstClass],
        lines: dict[str, str],
        patterns: Patterns | None = None,
    ) -> None:
        self.lines, self.patterns = lines, patterns or Patterns({})
        self.language, self.templates, self.sentences = language, templates, sentences
        self.concepts, self.phrases, self.lists, self.classes = concepts, phrases, lists, classes
        self._concept_names = list(concepts)
        used = {kind for kind in VALUE_KINDS if Class("value", kind).symbol in sentences.labels}
        self._has_numbers, self._has_values = (
            bool(used or sentences.ranges),
            bool(used - {"number", "ordinal"}),
        )
        self._finder, self._hesitations = value_finder(language), function_words(language).hesitations
        # Lazy, and shared with the copies that `with_lists` makes.
        self._near_words = cache(
            lambda: NearWords((it for it in sentences.symbols if it[0] != "$"), language)
        )

    @property
    def intents(self) -> list[str]:
        """The names of the intents."""
        return list(dict.fromkeys(template.intent for template in self.templates))

    def with_lists(self, lists: Mapping[str, Iterable[Any]]) -> "Grammar":
        """The same transducers with these lists replaced."""
        changed = copy.copy(self)
        changed.lists = self.lists.replaced(lists)
        for cached in ("slips", "value_of"):
            changed.__dict__.pop(cached, None)
        return changed

    @cached_property
    def slips(self) -> Slips:
        """The slips that lead to the grammar's words and its lists'."""
        listed = [lexicon.near_words(self.language) for lexicon, _ in self.lists.layers]
        return Slips([self._near_words(), *listed], self.language)

    def hear(self, words: WordLattice) -> InputLattice:
        """The input, in which hesitations may be passed over."""
        heard = InputLattice.of(words)
        heard.allow_skipping(self._hesitations)
        return heard

    def hear_all_forms(self, words: WordLattice) -> InputLattice:
        """The input, with the other forms of its contractions."""
        return with_contractions(self.hear(words), self.language)

    def classes_in(
        self, heard: InputLattice, words: WordLattice, now: datetime, edits: int = 0
    ) -> list[Piece]:
        """The list entries, numbers, values and FST classes in the input."""
        pieces = self.lists.pieces(heard, self.language, edits)
        # Even a grammar without numbers must know them, so that no slip takes one apart.
        if self._has_numbers or edits:
            pieces += self._finder.pieces(heard, self.sentences.ranges, now if self._has_values else None)
        for fst_class in self.classes:
            pieces += fst_class.pieces(heard, words)
        return pieces

    def concept_phrases(self, words: WordLattice, now: datetime) -> Iterator[tuple[str, Path]]:
        """Each stretch of the input that a concept may hold, with the concept's name."""
        heard = self.hear(words)
        for path in self.phrases.scan(heard, self.classes_in(heard, words, now)):
            yield self._concept_names[path.template], path

    @cached_property
    def value_of(self) -> Callable[[str, str, datetime, int], RuleValue | None]:
        """From a concept's name, its text, the time and a number of slips to what its rules make of it."""
        return lru_cache(maxsize=1 << 12)(self._value_of)

    def _value_of(self, name: str, text: str, now: datetime, edits: int) -> RuleValue | None:
        words = WordLattice.from_text(text)
        heard = self.slips.beside(self.hear(words)) if edits else self.hear(words)
        found = []
        for path in self.phrases.match(heard, self.classes_in(heard, words, now, edits), edits):
            if self._concept_names[path.template] == name and path.concepts:
                value = None if path.concepts[-1].as_said else path.concepts[-1].value
                found.append(RuleValue(value, math.exp(-sum(piece.doubt for piece in path.pieces))))
        best = max(found, key=lambda it: (it.trust, it.value is not None), default=None)
        # A word that lies between two entries is neither.
        is_tied = best and edits and any(it.trust == best.trust and it != best for it in found)
        return None if is_tied else best

    def state(self) -> State:
        """What a model file holds."""
        return {
            "language": self.language,
            "templates": [(template.intent, *template[2:]) for template in self.templates],
            "sentences": self.sentences.state(),
            "concepts": self.concepts,
            "phrases": self.phrases.state(),
            "lists": self.lists.state(),
            "classes": [fst_class.state() for fst_class in self.classes],
            "lines": self.lines,
            "patterns": self.patterns.sources,
        }

    @classmethod
    def from_state(cls, state: State) -> "Grammar":
        """The grammar that gave `state`."""
        rows = typed(state["templates"], list[_StoredTemplate])
        templates = [Template(intent, EMPTY, *rest) for intent, *rest in rows]
        return cls(
            typed(state["language"], str),
            templates,
            Transducer.from_state(state["sentences"], len(templates)),
            typed(state["concepts"], dict[str, list[str]]),
            Transducer.from_state(state["phrases"], len(state["concepts"])),
            Lists.from_state(state["lists"]),
            [FstClass.from_state(stored) for stored in state["classes"]],
            typed(state.get("lines", {}), dict[str, str]),
            Patterns(typed(state.get("patterns", {}), dict[str, list[str]])),
        )
