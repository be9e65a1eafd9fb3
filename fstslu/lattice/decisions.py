"""Decisions, each a step from one concept lattice to another."""

import math
from dataclasses import replace

import numpy as np

from fstslu.lattice.concepts import ConceptLattice, Reading
from fstslu.lattice.graph import OUTPUT, SOURCE, Graph
from fstslu.lattice.output_labels import OUT_OF_SCOPE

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
    is_chosen = graph.arcs[:, OUTPUT] == lattice.marks.labels[chosen]
    is_rival = np.array([mark in posteriors for mark in lattice.marks])[graph.arcs[:, OUTPUT]] & ~is_chosen
    excess = graph.costs_through(semiring="tropical")
    handicap = excess[is_chosen].min() + _LEAD - excess[is_rival].min()
    if handicap <= 0:
        return lattice
    return lattice.with_graph(replace(graph, costs=graph.costs + handicap * is_rival))


def with_out_of_scope(lattice: ConceptLattice, best: Reading, odds: float) -> ConceptLattice:
    """Add a path over the words of `best`, so that out of scope has these odds against its intent."""
    graph, posteriors = lattice.graph, lattice.intent_posteriors()
    gain = odds * posteriors.get(best.intent, 1.0) - posteriors.get(OUT_OF_SCOPE, 0.0)
    if gain <= 0:
        return lattice
    marks, states = lattice.marks.with_more([OUT_OF_SCOPE]), len(graph.finals)
    chain = [(0, states, 0, marks.labels[OUT_OF_SCOPE])]
    chain += [(states + at, states + at + 1, label, 0) for at, label in enumerate(best.heard)]
    arcs, costs = np.vstack([graph.arcs, np.array(chain, np.int32)]), np.pad(graph.costs, (0, len(chain)))
    costs[len(graph.costs)] = graph.backward(semiring="log")[0] - math.log(gain)
    costs[arcs[:, SOURCE] == 0] += math.log1p(gain)
    finals = np.concatenate([graph.finals, np.full(len(best.heard), math.inf), [0.0]])
    graph = Graph.from_unsorted(arcs, costs, finals)
    return ConceptLattice(lattice.words, graph, marks, lattice.phrases, lattice.lost_mass)
