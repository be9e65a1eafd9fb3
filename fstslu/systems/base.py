"""What the rest of fstslu asks of a system."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from fstslu._io.storage import State
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.lattice import ConceptLattice, WordLattice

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
    """Its class also has `train(frontend, examples, seed, progress)` and `from_state(state, frontend)`."""

    name: str

    def lattice(self, words: WordLattice, setting: ParseContext, beam: float) -> ConceptLattice:
        """The readings of the words, with at least those that cost within `beam` of the best."""
        ...

    def state(self) -> State:
        """What a model file holds."""
        ...
