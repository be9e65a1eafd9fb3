"""The kernel that sums, over all paths of a concept lattice, the posterior of each intent and concept.

Along a path, an intent, a concept's opening, its words and its value spell a key. Keys are nodes of a trie.
"""

import math

import numpy as np

from fstslu._jit import kernel
from fstslu.lattice.output_labels import Kind

_INTENT, _OUT_OF_SCOPE, _VALUE, _CLOSE = map(int, (Kind.INTENT, Kind.OUT_OF_SCOPE, Kind.VALUE, Kind.CLOSE))
_NEGLIGIBLE = 1e-7
# A node's parent, its symbol (an input label, or minus an output label), the node outside its concept, and
# the links that list a node's children.
PARENT, SYMBOL, _OUTSIDE, _CHILD, _SIBLING = range(5)


@kernel
def tally(
    arcs: np.ndarray, costs: np.ndarray, backward: np.ndarray, kinds: np.ndarray, voters: int, room: int
) -> tuple[np.ndarray, np.ndarray]:
    """The trie, and by node and voter the posterior of the intent or the closed concept that ends there.

    `backward` holds summed costs, and `kinds` each output label's kind. Output labels from 1 to `voters` name
    the voters. Node 0 is the root. The trie is empty if the work needed more `room`.
    """
    nodes, masses = np.zeros((room, 5), np.int32), np.zeros((room, max(voters, 1)))
    # The keys that reach each state are listed as (node, voter, next), each with its posterior.
    tokens, shares = np.zeros((room, 3), np.int32), np.zeros(room)
    heads = np.zeros(len(backward), np.int32)
    heads[0], shares[1] = 1, 1.0
    node_count, token_count = 1, 2
    for arc in range(len(costs)):
        source, target, label, mark = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2], arcs[arc, 3]
        token, kind = heads[source], kinds[mark]
        taken = math.exp(backward[source] - costs[arc] - backward[target])
        while token:
            node, voter, mass = tokens[token, 0], tokens[token, 1], shares[token] * taken
            token = tokens[token, 2]
            if not mass > _NEGLIGIBLE:
                continue
            if max(node_count + 2, token_count + 1) > room:
                return nodes[:0], masses[:0]
            if 0 < mark <= voters:
                voter = mark - 1
            if kind == _CLOSE:
                masses[node, voter] += mass
                node = nodes[node, _OUTSIDE]
            is_intent = _INTENT <= kind <= _OUT_OF_SCOPE
            for is_mark in (True, False):
                is_inside = nodes[node, _OUTSIDE] != node
                if not (_INTENT <= kind <= _VALUE if is_mark else label and is_inside):
                    continue
                symbol, child = -mark if is_mark else label, nodes[node, _CHILD]
                while child and nodes[child, SYMBOL] != symbol:
                    child = nodes[child, _SIBLING]
                if not child:
                    child, node_count = node_count, node_count + 1
                    nodes[child, PARENT], nodes[child, SYMBOL] = node, symbol
                    nodes[child, _OUTSIDE] = child if is_mark and is_intent else nodes[node, _OUTSIDE]
                    nodes[child, _SIBLING], nodes[node, _CHILD] = nodes[node, _CHILD], child
                node = child
                if is_mark and is_intent:
                    masses[node, voter] += mass
            same = heads[target]
            while same and (tokens[same, 0] != node or tokens[same, 1] != voter):
                same = tokens[same, 2]
            if not same:
                same, token_count = token_count, token_count + 1
                tokens[same, 0], tokens[same, 1], tokens[same, 2] = node, voter, heads[target]
                heads[target] = same
            shares[same] += mass
    return nodes[:node_count, :2], masses[:node_count]
