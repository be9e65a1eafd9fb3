"""What the trained systems of one model share: its vocabulary, labels and intent classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fstslu._io.storage import State, array, offsets, typed
from fstslu.corpus import Parse
from fstslu.features.class_spans import ClassFinder, ClassSpan, word_categories
from fstslu.features.examples import Examples
from fstslu.features.lexicon import checked_lexicon, directory_of
from fstslu.features.tagset import TagSet
from fstslu.features.templates import Index, unpack
from fstslu.features.vocabulary import Vocabulary
from fstslu.intent import Classifier
from fstslu.intent.rejection import Rejector
from fstslu.intent.trainer import train_classifier
from fstslu.lattice import WordLattice
from fstslu.lattice.words import WordString
from fstslu.systems.base import ParseContext


@dataclass(frozen=True)
class Frontend:
    """Learned once and stored once, however many systems a model has."""

    vocabulary: Vocabulary
    index: Index
    labels: TagSet
    classifier: Classifier
    rejector: Rejector
    class_finder: ClassFinder

    @classmethod
    def train(
        cls,
        corpus: Sequence[Parse],
        settings: Sequence[ParseContext],
        language: str,
        finds_values: bool,
        seed: int,
        spoken: int | None = None,
        written: int | None = None,
    ) -> tuple["Frontend", Examples]:
        """The frontend of a corpus, each line of which has its setting, and the corpus in its terms.

        Lines after the first `spoken` are a recogniser's copies, from which only the taggers learn.
        Those after the first `written` were made up.
        """
        texts = [line.text for line in corpus]
        vocabulary, labels = Vocabulary.of(texts, word_categories(language), language), TagSet.of(corpus)
        class_finder = ClassFinder(language, labels.concept_numbers, finds_values, vocabulary.knows)
        records = b"".join(
            _encode(vocabulary, class_finder, [text], it) for text, it in zip(texts, settings, strict=True)
        )
        examples = Examples.of(corpus, labels, *unpack(records))
        said = examples.first(spoken)
        index = Index.of(
            said.tokens,
            said.tags,
            vocabulary.word_count,
            vocabulary.attribute_count,
            class_finder.class_count,
        )
        classifier, rejector = train_classifier(said, index, labels.intents, seed, written)
        return cls(vocabulary, index, labels, classifier, rejector, class_finder), examples

    @cached_property
    def arrays(self) -> tuple[Any, ...]:
        """The frontend as plain tuples, which Numba receives faster than named ones."""
        return (
            tuple(self.index),
            tuple(self.classifier),
            tuple(self.rejector),
            *self.labels.states,
            self.labels.state_of,
        )

    def encode(self, texts: Sequence[str], setting: ParseContext) -> bytes:
        """The records of texts, for the kernels."""
        return _encode(self.vocabulary, self.class_finder, texts, setting)

    def encode_strings(
        self, words: WordLattice, strings: Sequence[WordString], setting: ParseContext
    ) -> bytes:
        """The records of paths through a word lattice. They are kept with it for the next system."""
        key = (self.vocabulary, setting, list(strings))
        if (known := vars(words).get("_records")) and known[0] == key:
            return known[1]
        records = []
        for labels, _ in strings:
            class_spans: list[ClassSpan] = []
            if setting.grammar or self.class_finder.finds_values:
                class_spans = self.class_finder.class_spans(words.path(labels), setting.grammar, setting.now)
            records.append(self.vocabulary.encode_path(words.words, labels, class_spans))
        joined = b"".join(records)
        vars(words)["_records"] = key, joined
        return joined

    def state(self) -> State:
        """What a model file holds."""
        return {
            "vocabulary": self.vocabulary.state(),
            "pair_starts": self.index.pair_starts,
            "pair_seconds": self.index.pair_seconds,
            "lexicon": self.index.lexicon,
            "labels": self.labels.state(),
            "maxent": self.classifier.state(),
            "rejector": self.rejector.state(),
            "language": self.class_finder.language,
            "finds_values": self.class_finder.finds_values,
        }

    @classmethod
    def from_state(cls, state: State) -> "Frontend":
        """The frontend that gave `state`."""
        language = typed(state["language"], str)
        vocabulary, labels = (
            Vocabulary.from_state(state["vocabulary"], language),
            TagSet.from_state(state["labels"]),
        )
        seconds = array(state["pair_seconds"], np.int32, (None,))
        starts = offsets(state["pair_starts"], vocabulary.word_count, len(seconds))
        class_finder = ClassFinder(language, labels.concept_numbers, state["finds_values"], vocabulary.knows)
        lexicon = checked_lexicon(state["lexicon"], len(labels.concepts))
        index = Index(
            starts,
            seconds,
            vocabulary.attribute_count,
            class_finder.class_count,
            lexicon,
            directory_of(lexicon),
        )
        classifier = Classifier.from_state(state["maxent"], index, len(labels.intents))
        rejector = Rejector.from_state(
            state["rejector"], vocabulary.word_count, max(len(labels.intents) - 1, 0)
        )
        return cls(vocabulary, index, labels, classifier, rejector, class_finder)


def _encode(
    vocabulary: Vocabulary, class_finder: ClassFinder, texts: Sequence[str], setting: ParseContext
) -> bytes:
    if not setting.grammar and not class_finder.finds_values:
        return vocabulary.encode(texts)
    now = setting.now
    class_spans = (class_finder.text_spans(text, setting.grammar, now) for text in texts)
    return b"".join(map(vocabulary.encode_with_classes, texts, class_spans))
