"""A labelled corpus from a grammar.

A sentence is drawn as plain text and labelled by the matcher, so spans and values are those of a parse.
"""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from random import Random
from typing import Any

from fstslu.corpus import Concept, Utterance
from fstslu.grammar.builtin.value_sampling import ValueSampler
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.expansion import forms_of
from fstslu.grammar.generation import Generator
from fstslu.grammar.matching import Match, find_matches
from fstslu.grammar.syntax import ANY_WORD, Class, Range, Syntax, Template
from fstslu.lattice import Reading, WordLattice
from fstslu.lattice.concepts import EPSILON
from fstslu.lattice.words import MAX_CHARACTERS

_TRIES = 100
_ENTRY_TRIES = 50
_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"


def sample(syntax: Syntax, grammar: Grammar, count: int, seed: int, now: datetime) -> list[Utterance]:
    """`count` sentences that parse back, the intents in turn. `grammar` is the compiled `syntax`.

    An intent that yields no such sentence leaves its turns to the others. If none does, the list is empty.
    """
    return list(islice(Sampler(syntax, grammar, seed, now).lines(), count))


class Sampler:
    """`drawn` counts the sentences tried, and `unmatched` those that no template took as they stood."""

    def __init__(self, syntax: Syntax, grammar: Grammar, seed: int, now: datetime) -> None:
        self._syntax, self._grammar, self._now, self._random = syntax, grammar, now, Random(seed)
        self._generator = Generator(syntax, self._random, self._fill)
        self._sayings = ValueSampler(grammar.language, self._random, now)
        self.drawn = self.unmatched = 0
        # What the sentence that is being drawn depends on.
        self._context: dict[str, Any] = {}
        self._lists: dict[str, list[Any]] = {}
        self._needs_now = False

    def lines(self) -> Iterator[Utterance]:
        """Sentences for as long as any intent yields them."""
        by_intent: dict[str, list[Template]] = {}
        for template in self._syntax.templates:
            if self._generator.can_say(template.body):
                by_intent.setdefault(template.intent, []).append(template)
        turns = deque(by_intent.values())
        while turns:
            templates = turns.popleft()
            tries = (self._line(self._random.choice(templates)) for _ in range(_TRIES))
            if line := next(filter(None, tries), None):
                turns.append(templates)
                yield line

    def _line(self, template: Template) -> Utterance | None:
        """A sentence of the template, unless the grammar reads it as another intent's."""
        self._context = {key: self._meeting(wanted) for key, wanted in template.requires.items()}
        self._lists, self._needs_now = {}, False
        text = self._generator.say(template.body)
        if not 0 < len(text) <= MAX_CHARACTERS:
            return None
        words = WordLattice.from_text(text)
        grammar = self._grammar.with_lists(self._lists) if self._lists else self._grammar
        weighed = find_matches(grammar, words, self._now, self._context)
        best = max(weighed, key=lambda it: it[1])[0] if weighed else None
        self.drawn += 1
        if best is None or best.edits:
            self.unmatched += 1
            return None
        if best.template.intent != template.intent:
            return None
        return Utterance(
            text,
            template.intent,
            _concepts(best, words),
            now=self._now if self._needs_now else None,
            context=self._context or None,
            lists=self._lists or None,
        )

    def _meeting(self, wanted: Any) -> Any:
        """A value of the context that meets a requirement."""
        if wanted is None:
            return self._made_up(2)
        return self._random.choice(wanted) if isinstance(wanted, list) and wanted else wanted

    def _fill(self, node: Class | Range) -> str:
        if node == ANY_WORD:
            return self._made_up(3)
        if isinstance(node, Class) and node.kind == "list":
            return self._entry(node.name)
        self._needs_now |= node in (Class("value", "date"), Class("value", "time"))
        return self._sayings.say(node)

    def _entry(self, name: str) -> str:
        if not (items := self._syntax.lists.get(name)):
            self._lists.setdefault(name, []).append(text := self._made_up(2))
            return text
        for _ in range(_ENTRY_TRIES):
            item = self._random.choice(items)
            # An entry's context overrides the line's, so look for one that agrees with it.
            if all(self._context.get(key, value) == value for key, value in (item.context or {}).items()):
                break
        return self._random.choice(forms_of(item, self._syntax) or [("", None)])[0]

    def _made_up(self, most_words: int) -> str:
        """Words of no language, so that a model trained on them learns from the words around."""
        choose, between = self._random.choice, self._random.randint
        return " ".join(
            "".join(choose(_CONSONANTS) + choose(_VOWELS) for _ in range(between(3, 4)))
            for _ in range(between(1, most_words))
        )


def _concepts(match: Match, words: WordLattice) -> tuple[Concept, ...]:
    extents = [(concept.first, concept.last) for concept in match.concepts]
    text, offsets = Reading(match.path.labels, EPSILON, [], extents, [], 0.0).placed(words)
    return tuple(
        Concept(it.name, text[start:end], start, end, text[start:end] if it.as_said else it.value)
        for it, (start, end) in zip(match.concepts, offsets, strict=True)
    )
