"""Hints: the stretches of an input that a list, a grammar rule, a regex or a built-in value covers.

They are the class arcs of the grammar, offered to the trained systems as features.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from fstslu.grammar.builtin import VALUE_KINDS, function_words, language_folder
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.compiled import Grammar
from fstslu.lattice import WordLattice
from fstslu.text import words_of

ClassSpan = tuple[int, int, int]
"""A class, and the tokens from the first up to the last."""
FIRST_CONCEPT_CLASS = 2 * len(VALUE_KINDS)
"""Each kind of value has a class, and another for its loose readings. Each concept's class follows."""


class ClassFinder(NamedTuple):
    """`concepts` numbers the trained concepts. Built-in values cost time, and are found only if wanted.

    A word that training did not see, and so is not `known`, may be a slip for one of a grammar's lists.
    """

    language: str
    concepts: dict[str, int]
    finds_values: bool
    known: Callable[[str], bool]

    @property
    def class_count(self) -> int:
        """How many classes there are."""
        return FIRST_CONCEPT_CLASS + len(self.concepts)

    def class_spans(self, words: WordLattice, grammar: Grammar | None, now: datetime) -> list[ClassSpan]:
        """The class spans of a lattice that has one path. Of nested ones of a class, the longest counts."""
        found = set(self._values([word.word for word in words.words], now) if self.finds_values else ())
        meant = words
        if grammar and grammar.templates and not all(self.known(it.word) for it in words.words):
            near = grammar.slips.listed_word
            meant = replace(
                words,
                words=[it if self.known(it.word) else it._replace(word=near(it.word)) for it in words.words],
            )
        for name, path in grammar.concept_phrases(meant, now) if grammar else ():
            if name in self.concepts:
                found.add((FIRST_CONCEPT_CLASS + self.concepts[name], path.labels[0] - 1, path.labels[-1]))
        for name, first, last in grammar.patterns.find(words.text or "") if grammar else ():
            if name in self.concepts and last <= len(words.words):
                found.add((FIRST_CONCEPT_CLASS + self.concepts[name], first, last))
        return _longest(found)

    def text_spans(self, text: str, grammar: Grammar | None, now: datetime) -> list[ClassSpan]:
        """The class spans of a text. Only a grammar needs its lattice."""
        if grammar:
            return self.class_spans(WordLattice.from_text(text), grammar, now)
        return _longest(self._values(words_of(text), now)) if self.finds_values else []

    def _values(self, words: Sequence[str], now: datetime) -> Iterator[ClassSpan]:
        for first, last, kind, _, loose in value_finder(self.language).values(words, now):
            yield 2 * VALUE_KINDS.index(kind) + loose, first, last


def _longest(found: Iterable[ClassSpan]) -> list[ClassSpan]:
    longest: list[ClassSpan] = []
    for class_span in sorted(found, key=lambda class_span: (class_span[0], class_span[1], -class_span[2])):
        if not longest or longest[-1][0] != class_span[0] or longest[-1][2] < class_span[2]:
            longest.append(class_span)
    return longest


def word_categories(language: str) -> dict[str, str]:
    """The built-in category of each word that has one, such as `weekday`."""
    folder = language_folder(language)
    if folder is None:
        return {}
    from fstslu.grammar.expansion import forms_of
    from fstslu.grammar.loading import read_grammars
    from fstslu.grammar.syntax import ListItem

    syntax, finder = (
        read_grammars([folder / "categories.gram"], language, categories=False),
        value_finder(language),
    )
    small = function_words(language)
    categories: dict[str, str] = {}
    for word in sorted(finder.number_layer.words):
        for value in finder.values([word], None):
            if not value.loose:
                categories.setdefault(word, value.kind)
    phrases = [
        (words_of(text), template.intent)
        for template in syntax.templates
        for text, _ in forms_of(ListItem(template.body, template.place), syntax)
    ]
    for words, category in phrases:
        if len(words) == 1 and words[0] not in small.articles | small.linking:
            categories.setdefault(words[0], category)
    return categories
