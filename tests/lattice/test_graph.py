import math
from random import Random

import numpy as np
import pynini
import pytest
from support import all_paths, random_graph

from fstslu import FstsluError
from fstslu.lattice import Graph


@pytest.fixture(params=range(20))
def graph(request):
    return random_graph(Random(request.param))


def labelled(graph):
    return sorted(
        ([[int(label) for label in side if label] for side in graph.arcs[arcs, 2:].T], round(cost, 3))
        for cost, arcs in all_paths(graph)
    )


def test_paths_come_cheapest_first(graph):
    found, expected = list(graph.paths()), sorted(all_paths(graph))
    assert [arcs for _, arcs in found] == [arcs for _, arcs in expected]
    assert [cost for cost, _ in found] == pytest.approx([cost for cost, _ in expected])


def test_posteriors_equal_brute_force(graph):
    expected, total = np.zeros(len(graph.costs)), 0.0
    for cost, arcs in all_paths(graph):
        expected[arcs] += math.exp(-cost)
        total += math.exp(-cost)
    assert graph.posteriors() == pytest.approx(expected / total)


def test_distances_of_a_large_graph_equal_openfsts():
    graph = random_graph(Random(0), states=100, arcs=600)
    for semiring, fst in (
        ("tropical", graph.to_fst()),
        ("log", pynini.arcmap(graph.to_fst(), map_type="to_log")),
    ):
        assert graph.forward(semiring) == pytest.approx(
            list(map(float, pynini.shortestdistance(fst))), abs=1e-3
        )


def test_crossing_to_openfst_and_back_keeps_every_path(graph):
    assert graph.to_fst().verify()
    assert labelled(Graph.from_fst(graph.to_fst())) == labelled(graph)


def test_pruning_keeps_the_paths_within_the_beam(graph):
    best = min(all_paths(graph))[0]
    kept = labelled(graph.pruned(1.5))
    assert all(path in kept for path in labelled(graph) if path[1] < best + 1.49)
    assert [cost for cost, _ in all_paths(graph.pruned(0.0))] == pytest.approx([best], abs=1e-5)
    assert len(graph.pruned(9.0, max_arcs=0).costs) == len(min(all_paths(graph))[1])


def test_composition_joins_outputs_to_inputs():
    first, second = random_graph(Random(1), 4, 8, 2), random_graph(Random(2), 4, 8, 2)
    expected = sorted(
        ([inputs, outputs], cost + more)
        for (inputs, middle), cost in labelled(first)
        for (same, outputs), more in labelled(second)
        if middle == same
    )
    found = labelled(first.compose(second.to_fst().arcsort()))
    assert expected
    assert [labels for labels, _ in found] == [labels for labels, _ in expected]
    assert [cost for _, cost in found] == pytest.approx([cost for _, cost in expected], abs=0.01)


def test_a_cycle_is_refused():
    with pytest.raises(FstsluError, match="cycle"):
        Graph.from_fst(pynini.accep("a").closure())
