"""What the rest of fstslu asks of a system."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from fstslu._io.storage import State
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.lattice import ConceptLattice, WordLattice

if TYPE_CHECKING:
    from fstslu.features.examples import Examples
    from fstslu.systems.frontend import Frontend

Progress = Callable[[str, int, int], None]
"""Called with the name of a step of training, how much of it is done, and how much there is."""


class ParseContext(NamedTuple):
    """What an input is understood against: the grammar with its present lists, the context, and the time."""

    grammar: Grammar | None
    context: Mapping[str, Any]
    given_time: datetime | None

    @property
    def now(self) -> datetime:
        """The speaker's local time."""
        return self.given_time or this_minute()


PLAIN = ParseContext(None, {}, None)


class System(Protocol):
    """A source of concept lattices. `emission_lattice` makes one from intent and tag scores.

    It may also have `best_readings`, the shortcut of `Discriminative`.
    """

    name: ClassVar[str]

    @classmethod
    def train(cls, frontend: "Frontend", examples: "Examples", seed: int, progress: Progress) -> Self:
        """Learn from the examples. `frontend.labels` numbers the intents and the tags."""
        ...

    def lattice(self, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """The readings of the words, with at least those that cost within `beam` of the best."""
        ...

    def state(self) -> State:
        """What a model file holds: JSON data and NumPy arrays."""
        ...

    @classmethod
    def from_state(cls, state: State, frontend: "Frontend") -> Self:
        """The system that gave `state`."""
        ...
