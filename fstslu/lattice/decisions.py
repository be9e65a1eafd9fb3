"""Decisions, each a step from one concept lattice to another."""

from dataclasses import replace

import numpy as np

from fstslu.lattice.concepts import ConceptLattice
from fstslu.lattice.graph import OUTPUT

# Wide enough to survive OpenFst's 32-bit weights.
_LEAD = 1e-3


def prefer_likeliest_intent(lattice: ConceptLattice) -> ConceptLattice:
    """Make the shortest path one of the intent that has the most mass over all its paths.

    Other intents stay for the n best. They are made dearer only where one of them had the shortest path.
    """
    posteriors = lattice.intent_posteriors()
    if len(posteriors) < 2:
        return lattice
    chosen = max(posteriors, key=posteriors.__getitem__)
    if next(lattice.readings()).intent == chosen:
        return lattice
    graph = lattice.graph
    is_chosen = graph.links[:, OUTPUT] == lattice.marks.labels[chosen]
    is_rival = np.array([mark in posteriors for mark in lattice.marks])[graph.links[:, OUTPUT]] & ~is_chosen
    excess = graph.costs_through(summed=False)
    handicap = excess[is_chosen].min() + _LEAD - excess[is_rival].min()
    if handicap <= 0:
        return lattice
    return lattice.with_graph(replace(graph, costs=graph.costs + handicap * is_rival))
