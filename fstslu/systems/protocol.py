"""What the rest of fstslu asks of a system."""

from collections.abc import Callable
from typing import Protocol

from fstslu.lattice import ConceptLattice, WordLattice
from fstslu.storage import State

Progress = Callable[[str, int, int], None]
"""Called with the name of a step of training, how much of it is done, and how much there is."""


class System(Protocol):
    """Its class also has `train(basis, examples, seed, progress)` and `from_state(state, basis)`."""

    name: str

    def lattice(self, words: WordLattice, beam: float) -> ConceptLattice:
        """The readings of the words, with at least those that cost within `beam` of the best."""
        ...

    def state(self) -> State:
        """What a model file holds."""
        ...
