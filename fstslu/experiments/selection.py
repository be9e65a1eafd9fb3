"""Choosing the unlabelled utterances whose labels would help most."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from fstslu.corpus import Parse
from fstslu.experiments.uncertainty import Beliefs
from fstslu.text import words_of

T = TypeVar("T")
Words = tuple[str, ...]

# Choosing takes time in the square of the number of candidates.
_SHORTLIST = 3_000
# A model cannot tell what is out of scope from a phrasing that it has never met, however sure it is.
_DOUBT_OF_A_REJECTION = 0.5


class Candidate(NamedTuple, Generic[T]):
    """`source` is the caller's own. `uncertainty` is how many errors the model expects in `parse`."""

    source: T
    parse: Parse
    uncertainty: float


def most_useful(
    pool: Iterable[tuple[T, Sequence[Parse]]], count: int, labelled: Iterable[Parse] = ()
) -> list[Candidate[T]]:
    """Up to `count` of the pool, which pairs anything with its best readings. The most useful come first.

    No two have the same words, and none has those of a line that is `labelled` already.
    """
    known = {(), *(_words(line) for line in labelled)}
    distinct: dict[Words, Candidate[T]] = {}
    repeats: Counter[Words] = Counter()
    for source, readings in pool:
        if (words := _words(readings[0])) not in known:
            distinct.setdefault(words, Candidate(source, readings[0], _uncertainty(Beliefs.of(readings))))
            repeats[words] += 1
    worth = {words: it.uncertainty * (1 + math.log(repeats[words])) for words, it in distinct.items()}
    shortlist = heapq.nlargest(max(_SHORTLIST, 2 * count), worth, key=worth.__getitem__)
    if not shortlist:
        return []
    chosen = _cover(_vectors(shortlist), np.array([worth[words] for words in shortlist]), count)
    return [distinct[shortlist[at]] for at in chosen]


def _words(line: Parse) -> Words:
    return tuple(word for word in words_of(line.text) if any(map(str.isalnum, word)))


def _uncertainty(beliefs: Beliefs) -> float:
    best = beliefs.best
    errors = 1 - beliefs.intents.get(best.intent, 1.0) + sum(min(it, 1 - it) for it in beliefs.spans.values())
    return max(errors, _DOUBT_OF_A_REJECTION * best.out_of_scope)


def _vectors(sentences: Sequence[Words]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    grams = TfidfVectorizer(analyzer=lambda words: [*words, *map(" ".join, pairwise(words))])
    return grams.fit_transform(sentences)


def _cover(vectors: Any, worth: np.ndarray, count: int) -> list[int]:
    """Greedy facility location: a chosen row settles each row's worth, in the measure that they are alike."""
    by_gram, settled = vectors.T.tocsr(), np.zeros(len(worth))
    # A gain can only fall, so a stale one is a bound, and most rows need no second look.
    queue, chosen = [(-math.inf, at) for at in range(len(worth))], list[int]()
    while queue and len(chosen) < count:
        _, at = heapq.heappop(queue)
        # Squared, or the many faint likenesses of common words would outweigh the few real ones.
        alike = (vectors[at] @ by_gram).toarray()[0] ** 2
        entry = (-float(np.maximum(alike - settled, 0) @ worth), at)
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(at)
            settled = np.maximum(settled, alike)
    return chosen
