"""The intents and concepts of a corpus, as numbers.

Tag 0 is no concept. Concept `c` opens with tag `2c + 1` and continues with `2c + 2`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fstslu._io.storage import State, typed
from fstslu.corpus import Parse
from fstslu.lattice.output_labels import CLOSE, EPSILON, OUT_OF_SCOPE, Kind, OutputLabel, OutputLabels

# Output labels of every trained system. Concepts follow these, and intents follow the concepts.
OUT_OF_SCOPE_LABEL, CLOSE_LABEL, FIRST_OPEN_LABEL = 1, 2, 3
_FEW_LINES, _MANY_INTENTS = 30, 3


@dataclass(frozen=True)
class TagSet:
    """Intents, if there are any, end with None, which is out of scope.

    `allowed` gives each intent's concepts, then all of them. That last group serves a corpus without
    intents, and lines that lack one.
    """

    intents: list[str | None]
    concepts: list[str]
    allowed: list[list[int]]

    @classmethod
    def of(cls, corpus: Sequence[Parse]) -> "TagSet":
        """The labels that a corpus uses. A concept seen on a line without an intent is allowed in all.

        A few lines do not show all of an intent's concepts, so it also gets those that many others have.
        """
        seen: dict[str | None, set[str]] = {}
        anywhere: set[str] = set()
        for line in corpus:
            names = seen.setdefault(line.intent, set()) if line.has_intent_label else anywhere
            names.update([concept.name for concept in line.concepts])
        if seen:
            seen.setdefault(None, set())
        intents = sorted(seen, key=lambda intent: (intent is None, intent))
        concepts = sorted(anywhere.union(*seen.values()))
        spread = Counter(name for names in seen.values() for name in names)
        for intent, count in Counter(line.intent for line in corpus if line.intent is not None).items():
            if count < _FEW_LINES:
                seen[intent] |= {name for name in spread if spread[name] >= _MANY_INTENTS}
        intent_ids = [*(seen[i] if i is None else seen[i] | anywhere for i in intents), set(concepts)]
        return cls(
            intents, concepts, [[n for n, name in enumerate(concepts) if name in g] for g in intent_ids]
        )

    @property
    def tag_count(self) -> int:
        """How many tags there are."""
        return 1 + 2 * len(self.concepts)

    @cached_property
    def concept_numbers(self) -> dict[str, int]:
        """The number of each concept."""
        return {name: number for number, name in enumerate(self.concepts)}

    @cached_property
    def states(self) -> tuple[np.ndarray, np.ndarray]:
        """The allowed (group, tag) states: where each group's start, and their tags in rising order."""
        intent_ids = [
            [0, *(2 * concept + part for concept in intent_id for part in (1, 2))]
            for intent_id in self.allowed
        ]
        starts = np.cumsum([0, *map(len, intent_ids)], dtype=np.int32)
        return starts, np.concatenate(intent_ids).astype(np.int32)

    @cached_property
    def state_of(self) -> np.ndarray:
        """By tag and group, the tag's place among the group's states, or -1 where it is not allowed."""
        starts, tags = self.states
        intent_ids = np.arange(len(self.allowed)).repeat(np.diff(starts))
        table = np.full((self.tag_count, len(self.allowed)), -1, np.int32)
        table[tags, intent_ids] = np.arange(len(tags)) - starts[intent_ids]
        return table

    @cached_property
    def marks(self) -> OutputLabels:
        """What each output label means."""
        opens = [OutputLabel(Kind.OPEN, name) for name in self.concepts]
        intents = [OutputLabel(Kind.INTENT, name) for name in self.intents if name is not None]
        return OutputLabels((EPSILON, OUT_OF_SCOPE, CLOSE, *opens, *intents))

    @cached_property
    def intent_marks(self) -> dict[OutputLabel, int]:
        """The group of each intent's mark, in order."""
        return {
            self.marks[label]: intent_id for intent_id, label in enumerate(self.intent_labels[:-1].tolist())
        }

    @cached_property
    def allowed_names(self) -> list[frozenset[str]]:
        """The concepts that each group allows."""
        return [frozenset(self.concepts[concept] for concept in intent_id) for intent_id in self.allowed]

    @cached_property
    def intent_labels(self) -> np.ndarray:
        """The output label of each group. That of the last is epsilon."""
        first = FIRST_OPEN_LABEL + len(self.concepts)
        labels = [OUT_OF_SCOPE_LABEL if name is None else first + n for n, name in enumerate(self.intents)]
        return np.array([*labels, 0], np.int32)

    def state(self) -> State:
        """What a model file holds."""
        return {"intents": self.intents, "concepts": self.concepts, "allowed": self.allowed}

    @classmethod
    def from_state(cls, state: State) -> "TagSet":
        """The labels that gave `state`."""
        intents, concepts = typed(state["intents"], list[str | None]), typed(state["concepts"], list[str])
        labels = cls(intents, concepts, typed(state["allowed"], list[list[int]]))
        known = set(range(len(labels.concepts)))
        if (
            len(labels.allowed) != len(labels.intents) + 1
            or None in labels.intents[:-1]
            or labels.intents[-1:] not in ([], [None])
            or any(intent_id != sorted(known.intersection(intent_id)) for intent_id in labels.allowed)
        ):
            raise ValueError("intents and concepts do not agree")
        return labels
