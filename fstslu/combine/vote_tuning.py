"""Learning a vote's scales, weights and threshold from labelled utterances and the systems' lattices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fstslu.combine.voting import Voters
from fstslu.corpus import Parse
from fstslu.lattice import ConceptLattice, Span

_SCALES = (0.4, 0.6, 0.8, 1.1, 1.5)
_THRESHOLDS = (0.33, 0.28, 0.38, 0.23, 0.43, 0.5)
# Moving the threshold from the first by 0.05 must save ten errors, or it would follow noise.
_THRESHOLD_SHRINKAGE = 200
_LEAST_WEIGHT = 0.01
# How many concepts' worth of evidence it takes to move a weight halfway from its prior.
_SYSTEM_SHRINKAGE, _CONCEPT_SHRINKAGE = 1.0, 40.0


def tune_voters(
    names: Sequence[str], references: Sequence[Parse], lattices: Sequence[Sequence[ConceptLattice]]
) -> Voters:
    """`lattices` has, for each reference, each system's lattice of its text. Squared errors are minimised."""
    equal = Voters.equal(names)
    rows: dict[tuple[int, Span], int] = {}
    found = []
    for place, scale in enumerate(_SCALES):
        voters = replace(equal, scales=[scale] * len(names))
        for number, of_line in enumerate(lattices):
            for (_, span), masses in voters.tally(voters.united(of_line)):
                if span and span.labels:
                    found.append((place, rows.setdefault((number, Span(*span[:2], None)), len(rows)), masses))
    if not rows:
        return equal
    by_scale = np.zeros((len(_SCALES), len(rows), len(names)))
    places, numbers, shares = zip(*found, strict=True)
    np.add.at(by_scale, (places, numbers), shares)
    # A system that abstains leaves its share to the others.
    present = np.array([sum(len(it.graph.costs) > 0 for it in of_line) for of_line in lattices])
    by_scale *= present[[number for number, _ in rows]][:, None]
    is_right = np.array([_is_right(span, references[at], lattices[at][0]) for at, span in rows], float)

    chosen = np.square(by_scale - is_right[:, None]).sum(1).argmin(0)
    posteriors = by_scale[chosen, :, np.arange(len(names))].T
    weights = _fitted(posteriors, is_right, np.array(equal.weights), _SYSTEM_SHRINKAGE).clip(_LEAST_WEIGHT)
    weights /= weights.sum()
    concepts, votes, factors = np.array([span.name for _, span in rows]), np.zeros(len(rows)), {}
    for name in np.unique(concepts).tolist():
        own = concepts == name
        fitted = _fitted(posteriors[own], is_right[own], weights, _CONCEPT_SHRINKAGE)
        votes[own], factors[name] = posteriors[own] @ fitted, (fitted / weights).tolist()
    threshold = min(
        _THRESHOLDS,
        key=lambda threshold: (
            _errors(list(rows), votes, is_right, threshold, references)
            + _THRESHOLD_SHRINKAGE * abs(threshold - _THRESHOLDS[0])
        ),
    )
    return Voters(names, [_SCALES[place] for place in chosen], weights.tolist(), factors, threshold)


def _is_right(span: Span, reference: Parse, lattice: ConceptLattice) -> bool:
    first, last = (lattice.words.words[span.labels[side] - 1] for side in (0, -1))
    return any(
        it.name == span.name and it.start == first.start and last.end <= it.end <= last.end + 1
        for it in reference.concepts
    )


def _fitted(posteriors: np.ndarray, is_right: np.ndarray, prior: np.ndarray, shrinkage: float) -> np.ndarray:
    from scipy.optimize import nnls

    pull = np.sqrt(shrinkage)
    return nnls(np.vstack([posteriors, pull * np.eye(len(prior))]), np.append(is_right, pull * prior))[0]


def _errors(
    spans: list[tuple[int, Span]],
    votes: np.ndarray,
    is_right: np.ndarray,
    threshold: float,
    references: Sequence[Parse],
) -> int:
    """Nearly the CVER's count: in each utterance, a wrong concept and a missed one make one substitution."""
    taken: list[set[int]] = [set() for _ in references]
    given, right = np.zeros((2, len(references)), int)
    for row in np.argsort(-votes)[: np.count_nonzero(votes > threshold)].tolist():
        number, span = spans[row]
        if taken[number].isdisjoint(span.labels):
            taken[number].update(span.labels)
            given[number] += 1
            right[number] += is_right[row]
    return int((np.maximum(given, [len(line.concepts) for line in references]) - right).sum())
