"""What the trained systems of one model share: its vocabulary, labels and intent classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fstslu.corpus import Parse
from fstslu.features.templates import Index, unpack
from fstslu.features.vocabulary import Vocabulary
from fstslu.storage import State, array, offsets
from fstslu.systems.examples import Examples
from fstslu.systems.labels import Labels
from fstslu.systems.maxent import MaxEnt, train_maxent


@dataclass(frozen=True)
class Basis:
    """Learned once and stored once, however many systems a model has."""

    vocabulary: Vocabulary
    index: Index
    labels: Labels
    maxent: MaxEnt

    @classmethod
    def train(cls, corpus: Sequence[Parse], seed: int) -> tuple["Basis", Examples]:
        """The basis of a corpus, and the corpus in its terms."""
        texts = [line.text for line in corpus]
        vocabulary, labels = Vocabulary.of(texts), Labels.of(corpus)
        examples = Examples.of(corpus, labels, *unpack(vocabulary.encode(texts)))
        index = Index.of(examples.tokens, vocabulary.word_count, vocabulary.trait_count)
        return cls(
            vocabulary, index, labels, train_maxent(examples, index, len(labels.intents), seed)
        ), examples

    def state(self) -> State:
        """What a model file holds."""
        return {
            "vocabulary": self.vocabulary.state(),
            "pair_starts": self.index.pair_starts,
            "pair_seconds": self.index.pair_seconds,
            "labels": self.labels.state(),
            "maxent": self.maxent.state(),
        }

    @classmethod
    def from_state(cls, state: State) -> "Basis":
        """The basis that gave `state`."""
        vocabulary, labels = Vocabulary.from_state(state["vocabulary"]), Labels.from_state(state["labels"])
        seconds = array(state["pair_seconds"], np.int32, (None,))
        starts = offsets(state["pair_starts"], vocabulary.word_count, len(seconds))
        index = Index(starts, seconds, vocabulary.trait_count)
        return cls(vocabulary, index, labels, MaxEnt.from_state(state["maxent"], index, len(labels.intents)))
