"""The tags and the input symbols of the static transducers.

Tag 0 is no concept. Concept `c` has the tags `1 + 4c + place`, for a word that is all of it, or its first,
a middle or its last. Knowing where a value ends is worth much to a model that only looks back.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fstslu.grammar.export import unspaced
from fstslu.systems.frontend import Frontend

PARTS = 4
_PREFIXES = "SBIE"


@dataclass(frozen=True)
class Alphabet:
    """The input symbols are epsilon, the sentence's end, the words, a guess of each tag, and the groups."""

    frontend: Frontend

    @property
    def tag_count(self) -> int:
        """How many tags there are."""
        return 1 + PARTS * len(self.frontend.labels.concepts)

    @property
    def group_count(self) -> int:
        """One group for each intent, or a single one where there are none."""
        return max(1, len(self.frontend.labels.intents))

    @property
    def first_guess(self) -> int:
        """The symbol of any word that is guessed to have tag 0."""
        return self.frontend.vocabulary.word_count

    @property
    def first_group(self) -> int:
        """The symbol that starts a sentence of group 0."""
        return self.first_guess + self.tag_count

    @property
    def size(self) -> int:
        """One more than the highest symbol."""
        return self.first_group + self.group_count

    @cached_property
    def allowed(self) -> np.ndarray:
        """By group and tag, whether the group may have the tag."""
        concepts = self.frontend.labels.state_of[1::2, : self.group_count].T >= 0
        return np.ascontiguousarray(np.insert(concepts.repeat(PARTS, axis=1), 0, True, axis=1))

    @cached_property
    def tag_names(self) -> list[str]:
        """`O`, and names such as `B-city`."""
        return [
            "O",
            *(f"{it}-{unspaced(name)}" for name in self.frontend.labels.concepts for it in _PREFIXES),
        ]

    @cached_property
    def group_names(self) -> list[str]:
        """What each group's first output label is called."""
        labels = self.frontend.labels
        marks = [labels.marks[label] for label in labels.intent_labels[: len(labels.intents)]]
        return [unspaced(mark.symbol) for mark in marks] or ["any"]

    @cached_property
    def names(self) -> list[str]:
        """The name of each symbol."""
        others = [*(f"guess:{tag}" for tag in self.tag_names), *self.group_names]
        return ["<eps>", "</s>", *self.frontend.vocabulary.words, *(f"<{name}>" for name in others)]
