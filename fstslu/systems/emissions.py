"""From intent scores and per-word tag scores to a concept lattice."""

import math
from collections.abc import Callable

import numpy as np

from fstslu.errors import FstsluError
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL, OUT_OF_SCOPE_LABEL, TagSet
from fstslu.lattice import ConceptLattice, Graph, WordLattice
from fstslu.lattice.graph import Arc

Scorer = Callable[[list[str]], tuple[np.ndarray, np.ndarray]]
"""From words to log scores: one for each of a tag set's intents, and a row of its tags' for each word."""


def emission_lattice(words: WordLattice, labels: TagSet, scorer: Scorer, beam: float) -> ConceptLattice:
    """A path costs `-log P(words) - log P(intent | words) - log P(tags | intent, words)`.

    The scores are normalised here, the tags' over the sequences that the intent allows.
    """
    arcs: list[Arc] = []
    finals, last = {}, 0
    for string, string_cost in words.strings():
        if not string:
            last += 1
            arcs.append((0, last, 0, OUT_OF_SCOPE_LABEL if labels.intents else 0, string_cost))
            finals[last] = 0.0
            continue
        intents, tags = map(np.asarray, scorer([words.words[label - 1].word for label in string]))
        if intents.shape != (len(labels.intents),) or tags.shape != (len(string), labels.tag_count):
            raise FstsluError("a system must score each intent, and each tag of each word")
        costs = np.logaddexp.reduce(intents) - intents if labels.intents else np.zeros(1)
        for intent in np.flatnonzero(costs <= costs.min() + beam).tolist():
            chain = _chain(string, tags, labels.allowed[intent], beam)
            total = Graph.from_arcs(chain, {chain[-1][1]: 0.0}).backward("log")[0]
            arcs.append((0, last + 1, 0, labels.intent_labels[intent], string_cost + costs[intent] - total))
            arcs += [(last + 1 + source, last + 1 + target, *rest) for source, target, *rest in chain]  # type: ignore[misc]
            last = arcs[-1][1]
            finals[last] = 0.0
    graph = Graph.from_arcs(arcs, finals).pruned(beam)
    return ConceptLattice(
        words, graph, labels.marks, lost_mass=max(-math.expm1(-graph.backward("log")[0]), 0.0)
    )


def _chain(string: list[int], scores: np.ndarray, concepts: list[int], beam: float) -> list[Arc]:
    """After each word come a state for each open concept, then one outside them. The last is final."""
    arcs: list[Arc] = []
    outside, inside = 0, dict[int, int]()
    for label, row in zip(string, scores.tolist(), strict=True):
        best = max(row[0], *(row[2 * it + part] for it in concepts for part in (1, 2)), -math.inf)
        likely = [it for it in concepts if max(row[2 * it + 1], row[2 * it + 2]) >= best - 2 * beam]
        before, inside = inside, {concept: outside + 1 + at for at, concept in enumerate(likely)}
        after = outside + len(likely) + 1
        for concept, state in inside.items():
            arcs.append((outside, state, label, FIRST_OPEN_LABEL + concept, best - row[2 * concept + 1]))
            arcs += (
                [(before[concept], state, label, 0, best - row[2 * concept + 2])] if concept in before else []
            )
            arcs.append((state, after, 0, CLOSE_LABEL, 0.0))
        arcs.append((outside, after, label, 0, best - row[0]))
        outside = after
    return arcs
