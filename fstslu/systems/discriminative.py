"""The adapter that lets a system which must see whole sentences read a word lattice."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from fstslu.lattice import ConceptLattice, Graph, WordLattice
from fstslu.systems.basis import Basis
from fstslu.systems.protocol import Setting

STRINGS = 32


class Discriminative(ABC):
    """A system with one normaliser for each word string. It gets the best distinct strings as a batch."""

    basis: Basis

    def lattice(self, words: WordLattice, setting: Setting, beam: float) -> ConceptLattice:
        """A path costs `-log P(words) - log P(intent, concepts | words)`."""
        strings = words.strings(STRINGS)
        records = self.basis.encode_strings(words, strings, setting)
        graph = self.graph(records, np.array([string.cost for string in strings]), beam)
        lost_mass = max(0.0, 1 - math.exp(-graph.backward(summed=True)[0]))
        return ConceptLattice(words, graph, self.basis.labels.marks, lost_mass=lost_mass)

    @abstractmethod
    def graph(self, records: bytes, costs: np.ndarray, beam: float) -> Graph:
        """The union of the strings' readings, labelled as `basis.labels` says."""

    @abstractmethod
    def best_readings(self, texts: Sequence[str], setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """The shortcut for texts: what the lattice's shortest path would say, straight from the arrays.

        Each text has a row (intent, concept count, 0), and then a row (concept, start, end) for each
        concept. The second array holds the rows' confidences. The intent is -1 for a text without words.
        """
