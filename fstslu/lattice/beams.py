"""The beams and caps of decoding. Only a tagger's kernel has further ones, for its own search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Beams:
    """A beam is a cost above that of the best path, in natural logarithms."""

    lattice: tuple[float, ...] = (7.0, 14.0, 22.0, 40.0)
    """Tried in turn, until a concept lattice holds enough of the posterior or enough readings."""
    accepted_loss: float = 0.01
    """The share of the posterior that an exported lattice may lack."""
    large_lattice: int = 100_000
    """With more arcs than this, no wider beam is tried."""
    vote: float = 5.0
    """Of the lattices that vote. It never widens, so that the parse is the first of the n best."""
    strings: int = 32
    """How many distinct word strings a system that must see whole sentences is given."""
    rescoring_width: int = 12
    """The hypotheses that rescoring keeps at a state."""
    rescored_strings: int = 6
    """The best strings that rescoring passes on, beside those that stand in for the rest."""
    rescored_arcs: int = 20_000
    """A larger word lattice is pruned first."""
    grammar: float = 9.0
    """Of the word lattice that a grammar is composed with."""
    grammar_arcs: int = 300
    edited_readings: int = 100
    """The readings that are left once a decision has changed a concept's words."""
    paths_a_reading: int = 200
    """Many paths can spell one reading. The search for further readings gives up after this many for each."""


BEAMS = Beams()
