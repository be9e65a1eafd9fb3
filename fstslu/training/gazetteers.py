"""Putting a corpus's lists, synonyms, patterns and built-in types to work in a model."""

import json
import random
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from fstslu.corpus import Parse
from fstslu.corpus.definitions import BUILT_IN_KINDS, definitions_of, entries_by_type, key_of
from fstslu.errors import FstsluWarning, InputError
from fstslu.grammar.builtin import language_folder
from fstslu.grammar.builtin.value_sampling import ValueSampler
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.syntax import Class
from fstslu.text.patterns import Patterns, compile_pattern, matches
from fstslu.training.augmentation import with_texts
from fstslu.values import Values
from fstslu.values.kinds import ConceptType

_COPIES_A_CONCEPT = 30


class Gazetteers:
    """What the lines' files define for each concept that the lines mark."""

    def __init__(self, lines: Sequence[Parse], concepts: Sequence[str]) -> None:
        self._lines, self._definitions = lines, definitions_of(lines)
        self._concepts = concepts if self._definitions else []
        for place, cause in self._definitions.unused(concepts):
            warnings.warn(str(InputError(place, cause)), FstsluWarning, stacklevel=4)
        self._lists = self._entries(with_marked=False)
        self._patterns = self._by_concept(self._definitions.patterns)
        self._refuse_slow_patterns()

    @property
    def needs_grammar(self) -> bool:
        """Whether there is anything to look for in the input. Built-in types alone need no grammar."""
        return bool(self._lists or self._patterns)

    def grammar(self, grammar: Grammar) -> Grammar:
        """The grammar with the patterns, and with the entries after those that its own lists have."""
        if not self.needs_grammar:
            return grammar
        lists: dict[str, list[Any]] = {name: [] for name in self._lists}
        for name, words, value, context in grammar.lists:
            if name in lists:
                lists[name].append({"text": words, "value": value, "context": context})
        for name, entries in self._lists.items():
            lists[name] += (
                text if value == text else {"text": text, "value": value} for text, value in entries.items()
            )
        changed = grammar.with_lists(lists)
        changed.patterns = Patterns(self._patterns)
        return changed

    def values(self, learned: Values) -> Values:
        """The learned rules with the stated types, and with the synonyms that no list holds."""
        if not self._definitions:
            return learned
        # What a pattern matches is a code, such as a postcode, whose leading zeros matter.
        types = {name: it for name, it in learned.types.items() if name not in self._patterns}
        for name, kinds in self._by_concept(BUILT_IN_KINDS).items():
            types[name] = ConceptType(kinds, True)
        listed = {text for entries in self._lists.values() for text in entries}
        untyped = self._definitions.synonyms.get("", {}).items()
        homeless = {
            text: value for value, texts in untyped if value not in listed for text in (value, *texts)
        }
        known, shared = dict(learned.known), self._entries(with_marked=True)
        for name in self._concepts:
            given = homeless | ({} if name in types else shared.get(name, {}))
            keyed = {
                key_of(text): json.dumps(value)
                for text, value in given.items()
                if text not in self._lists.get(name, ())
            }
            if keyed:
                known[name] = keyed | known.get(name, {})
        return Values(learned.language, known, types)

    def copies(self, lines: Sequence[Parse], language: str, now: datetime, seed: int) -> Iterator[Parse]:
        """Some lines again with listed texts or built-in values, which teaches a tagger to trust those."""
        chance = random.Random(seed)
        say, offered = (
            ValueSampler(language, chance, now).say,
            {name: list(it) for name, it in self._lists.items()},
        )
        for name, kinds in self._by_concept(BUILT_IN_KINDS).items() if language_folder(language) else ():
            offered[name] = [say(Class("value", kind)) for kind in chance.choices(kinds, k=_COPIES_A_CONCEPT)]
        for name, entries in offered.items():
            marking = [line for line in lines if any(it.name == name and it.text for it in line.concepts)]
            texts = [text for text in entries if key_of(text)]
            count = min(_COPIES_A_CONCEPT, len(marking) * len(texts))
            for line in chance.choices(marking, k=count) if count else ():
                words = [
                    chance.choice(texts) if it.name == name and it.text else it.text for it in line.concepts
                ]
                yield with_texts(line, words)

    def _entries(self, with_marked: bool) -> dict[str, dict[str, Any]]:
        by_type = entries_by_type(self._lines, self._definitions, with_marked) if self._concepts else {}
        pairs = {name: entries.items() for name, entries in by_type.items()}
        return {name: dict(entries) for name, entries in self._by_concept(pairs).items()}

    def _by_concept(self, by_type: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
        found = {
            concept: [it for name in self._definitions.types_of(concept) for it in by_type.get(name, ())]
            for concept in self._concepts
        }
        return {concept: items for concept, items in found.items() if items}

    def _refuse_slow_patterns(self) -> None:
        """Or training would wait for the time limit on line after line."""
        for name, patterns in self._definitions.patterns.items():
            for pattern in map(compile_pattern, patterns):
                for line in self._lines:
                    # Twice, since a busy machine can spoil one try.
                    if matches(pattern, line.text) is None and matches(pattern, line.text) is None:
                        cause = f"the regex {pattern.pattern[:60]!r} takes too long on {line.text[:60]!r}"
                        raise InputError(self._definitions.places.get(("patterns", name), ""), cause)
