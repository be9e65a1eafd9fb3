"""Word lattices and concept lattices: arc arrays, their OpenFst form, and search."""

from fstslu.lattice.concepts import ConceptLattice, Reading, Span
from fstslu.lattice.graph import Graph
from fstslu.lattice.inputs import from_nbest, from_sausage, read_input
from fstslu.lattice.marks import Kind, Mark
from fstslu.lattice.words import Word, WordLattice, check_text

__all__ = [
    "ConceptLattice",
    "Graph",
    "Kind",
    "Mark",
    "Reading",
    "Span",
    "Word",
    "WordLattice",
    "check_text",
    "from_nbest",
    "from_sausage",
    "read_input",
]
