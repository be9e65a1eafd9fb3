"""From links that each hold several tokens, or none, to a graph with one token on each arc."""

import math

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET, Graph

MAX_ARCS = 2_000_000


def check_size(arcs: int) -> None:
    """Refuse a lattice before it fills the memory."""
    if arcs > MAX_ARCS:
        raise FstsluError(f"the lattice has more than {MAX_ARCS:,} arcs")


def chained(
    sources: np.ndarray, targets: np.ndarray, lengths: np.ndarray, costs: np.ndarray, finals: np.ndarray
) -> Graph:
    """Each link as a chain of `lengths` arcs, or as an epsilon. Labels count the tokens from 1, in order.

    Links lead to higher nodes and are in the order of their sources. A chain's first arc has its cost.
    """
    sizes = np.maximum(lengths, 1)
    bounds = np.zeros(len(sizes) + 1, int)
    sizes.cumsum(out=bounds[1:])
    total, firsts, ranks = int(bounds[-1]), bounds[:-1], np.arange(len(bounds))
    check_size(total)
    # The states inside a chain are numbered right after the node that it leaves.
    nodes = np.arange(len(finals))
    nodes += (bounds - ranks).take(sources.searchsorted(nodes))
    starts = (sources - ranks[:-1]).repeat(sizes) + np.arange(total)
    ends = starts + 1
    starts[firsts] = nodes.take(sources)
    ends[bounds[1:] - 1] = nodes.take(targets)
    is_token = lengths.astype(bool).repeat(sizes)
    arcs = np.empty((total, 4), np.int32)
    arcs[:, SOURCE], arcs[:, TARGET] = starts, ends
    arcs[:, INPUT] = arcs[:, OUTPUT] = is_token.cumsum() * is_token
    arc_costs, final_costs = np.zeros(total), np.empty(len(finals) + total - len(sizes))
    arc_costs[firsts] = costs
    final_costs.fill(math.inf)
    final_costs[nodes] = finals
    return Graph.from_unsorted(arcs, arc_costs, final_costs)
