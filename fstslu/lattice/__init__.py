"""Word lattices and concept lattices: arc arrays, their OpenFst form, and search."""

from fstslu.lattice.concepts import ConceptLattice, Reading, Span
from fstslu.lattice.graph import Graph
from fstslu.lattice.inputs import from_nbest, from_sausage, read_input
from fstslu.lattice.output_labels import Kind, OutputLabel
from fstslu.lattice.words import Word, WordLattice, check_text

__all__ = [
    "ConceptLattice",
    "Graph",
    "Kind",
    "OutputLabel",
    "Reading",
    "Span",
    "Word",
    "WordLattice",
    "check_text",
    "from_nbest",
    "from_sausage",
    "read_input",
]
