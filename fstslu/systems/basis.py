"""What the trained systems of one model share: its vocabulary, labels and intent classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fstslu.corpus import Parse
from fstslu.features.hints import Hint, Hinter, word_categories
from fstslu.features.lexicon import checked_lexicon, directory_of
from fstslu.features.templates import Index, unpack
from fstslu.features.vocabulary import Vocabulary
from fstslu.lattice import WordLattice
from fstslu.lattice.words import WordString
from fstslu.storage import State, array, offsets, typed
from fstslu.systems.examples import Examples
from fstslu.systems.labels import Labels
from fstslu.systems.maxent import MaxEnt
from fstslu.systems.maxent.rejection import Rejector
from fstslu.systems.maxent.trainer import train_maxent
from fstslu.systems.protocol import Setting


@dataclass(frozen=True)
class Basis:
    """Learned once and stored once, however many systems a model has."""

    vocabulary: Vocabulary
    index: Index
    labels: Labels
    maxent: MaxEnt
    rejector: Rejector
    hinter: Hinter

    @classmethod
    def train(
        cls,
        corpus: Sequence[Parse],
        settings: Sequence[Setting],
        language: str,
        finds_values: bool,
        seed: int,
        spoken: int | None = None,
        written: int | None = None,
    ) -> tuple["Basis", Examples]:
        """The basis of a corpus, each line of which has its setting, and the corpus in its terms.

        Lines after the first `spoken` are a recogniser's copies, from which only the taggers learn.
        Those after the first `written` were made up.
        """
        texts = [line.text for line in corpus]
        vocabulary, labels = Vocabulary.of(texts, word_categories(language), language), Labels.of(corpus)
        hinter = Hinter(language, labels.concept_numbers, finds_values, vocabulary.knows)
        records = b"".join(
            _encode(vocabulary, hinter, [text], it) for text, it in zip(texts, settings, strict=True)
        )
        examples = Examples.of(corpus, labels, *unpack(records))
        said = examples.first(spoken)
        index = Index.of(
            said.tokens, said.tags, vocabulary.word_count, vocabulary.trait_count, hinter.class_count
        )
        maxent, rejector = train_maxent(said, index, labels.intents, seed, written)
        return cls(vocabulary, index, labels, maxent, rejector, hinter), examples

    @cached_property
    def arrays(self) -> tuple[Any, ...]:
        """The basis as plain tuples, which Numba receives faster than named ones."""
        return (
            tuple(self.index),
            tuple(self.maxent),
            tuple(self.rejector),
            *self.labels.states,
            self.labels.state_of,
        )

    def encode(self, texts: Sequence[str], setting: Setting) -> bytes:
        """The records of texts, for the kernels."""
        return _encode(self.vocabulary, self.hinter, texts, setting)

    def encode_strings(self, words: WordLattice, strings: Sequence[WordString], setting: Setting) -> bytes:
        """The records of paths through a word lattice. They are kept with it for the next system."""
        key = (self.vocabulary, setting, list(strings))
        if (known := vars(words).get("_records")) and known[0] == key:
            return known[1]
        records = []
        for labels, _ in strings:
            hints: list[Hint] = []
            if setting.grammar or self.hinter.finds_values:
                hints = self.hinter.hints(words.path(labels), setting.grammar, setting.now)
            records.append(self.vocabulary.encode_path(words.words, labels, hints))
        vars(words)["_records"] = key, b"".join(records)
        return b"".join(records)

    def state(self) -> State:
        """What a model file holds."""
        return {
            "vocabulary": self.vocabulary.state(),
            "pair_starts": self.index.pair_starts,
            "pair_seconds": self.index.pair_seconds,
            "lexicon": self.index.lexicon,
            "labels": self.labels.state(),
            "maxent": self.maxent.state(),
            "rejector": self.rejector.state(),
            "language": self.hinter.language,
            "finds_values": self.hinter.finds_values,
        }

    @classmethod
    def from_state(cls, state: State) -> "Basis":
        """The basis that gave `state`."""
        language = typed(state["language"], str)
        vocabulary, labels = (
            Vocabulary.from_state(state["vocabulary"], language),
            Labels.from_state(state["labels"]),
        )
        seconds = array(state["pair_seconds"], np.int32, (None,))
        starts = offsets(state["pair_starts"], vocabulary.word_count, len(seconds))
        hinter = Hinter(language, labels.concept_numbers, state["finds_values"], vocabulary.knows)
        lexicon = checked_lexicon(state["lexicon"], len(labels.concepts))
        index = Index(
            starts, seconds, vocabulary.trait_count, hinter.class_count, lexicon, directory_of(lexicon)
        )
        maxent = MaxEnt.from_state(state["maxent"], index, len(labels.intents))
        rejector = Rejector.from_state(
            state["rejector"], vocabulary.word_count, max(len(labels.intents) - 1, 0)
        )
        return cls(vocabulary, index, labels, maxent, rejector, hinter)


def _encode(vocabulary: Vocabulary, hinter: Hinter, texts: Sequence[str], setting: Setting) -> bytes:
    if not setting.grammar and not hinter.finds_values:
        return vocabulary.encode(texts)
    now = setting.now
    hints = (hinter.text_hints(text, setting.grammar, now) for text in texts)
    return b"".join(map(vocabulary.encode_hinted, texts, hints))
