"""Where labelling pays most, by a model's posteriors: uncertain utterances, and lines likely mislabelled."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from fstslu.corpus import Concept, Parse
from fstslu.experiments.folds import Round, Trainer, make_folds, readings, run_rounds
from fstslu.model import Model
from fstslu.systems.base import Progress
from fstslu.text import words_of

READINGS = 5
"""How many readings are enough to show a parse's serious rivals."""

Extent = tuple[str, int, int]

T = TypeVar("T")
Words = tuple[str, ...]

# Choosing takes time in the square of the number of candidates.
_SHORTLIST = 3_000
# A model cannot tell what is out of scope from a phrasing that it has never met, however sure it is.
_DOUBT_OF_A_REJECTION = 0.5

# A model often finds nothing in words that are new to it, so its silence counts for less than a rival label.
_WEIGHT_OF_SILENCE = 0.5


def _span_of(concept: Concept) -> Extent:
    return concept.name, concept.start, concept.end


def labels_only(parse: Parse) -> Parse:
    """The intent and the spans. Values and confidences would go stale when someone corrects these."""
    concepts = tuple(Concept(it.name, it.text, it.start, it.end) for it in parse.concepts)
    return Parse(parse.text, parse.intent, concepts, None, parse.out_of_scope)


class Beliefs(NamedTuple):
    """An intent or a span that is in none of the readings is taken to have no chance."""

    best: Parse
    intents: dict[str | None, float]
    spans: dict[Extent, float]

    @classmethod
    def of(cls, readings: Sequence[Parse]) -> "Beliefs":
        """The beliefs behind some readings, best first. A recogniser's other words cannot be compared."""
        best = readings[0]
        same_words = [it for it in reversed(readings) if it.text == best.text]
        return cls(
            best,
            {it.intent: it.confidence or 0.0 for it in reversed(readings) if it.has_intent_label},
            {_span_of(concept): concept.confidence or 0.0 for it in same_words for concept in it.concepts},
        )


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
    for source, nbest in pool:
        if (words := _words(nbest[0])) not in known:
            distinct.setdefault(words, Candidate(source, nbest[0], _uncertainty(Beliefs.of(nbest))))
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


class Suspect(NamedTuple):
    """A line, the parse of a model that never saw it, and how strongly they disagree, from 0 to 1."""

    line: Parse
    suggestion: Parse
    doubt: float

    @property
    def place(self) -> str:
        """The line's file and number, if it was read from a file."""
        return getattr(self.line, "place", "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "place": self.place,
            "doubt": self.doubt,
            "line": self.line.to_dict(),
            "suggestion": self.suggestion.to_dict(),
        }


def find_suspects(
    corpus: Sequence[Parse],
    train: Trainer,
    folds: int = 5,
    *,
    seed: int = 0,
    now: datetime | None = None,
    jobs: int = 1,
    progress: Progress = lambda step, done, total: None,
) -> list[Suspect]:
    """The lines whose intent or spans a model of the other folds disputes, the most doubtful first."""
    clock = now or datetime.now()

    def judge(model: Model, line: Parse) -> tuple[Parse, float]:
        # Most lines are agreed on, and need no search for rival readings.
        (best,) = readings(model, line, clock)
        if _spans(best) == _spans(line) and not _intents_differ(line, best):
            return best, 0.0
        beliefs = Beliefs.of(readings(model, line, clock, READINGS))
        return beliefs.best, _doubt(line, beliefs)

    rounds = [
        Round(train, [corpus[at] for at in fold.training], [corpus[at] for at in fold.held_out])
        for fold in make_folds(corpus, folds, seed)
    ]
    suspects = (
        Suspect(line, suggestion, doubt)
        for one, verdicts in zip(rounds, run_rounds(rounds, judge, jobs, progress), strict=True)
        for line, (suggestion, doubt) in zip(one.held_out, verdicts, strict=True)
        if doubt > 0
    )
    return sorted(suspects, key=lambda it: -it.doubt)


def _doubt(line: Parse, beliefs: Beliefs) -> float:
    """The widest margin by which the model prefers a label of its own to the line's."""
    best, margins = beliefs.best, [0.0]
    given, found = _spans(line), _spans(best)
    if _intents_differ(line, best):
        margin = beliefs.intents[best.intent] - beliefs.intents.get(line.intent, 0.0)
        margins.append(margin * (_WEIGHT_OF_SILENCE if best.out_of_scope else 1))
    for span in found - given:
        rivals = (beliefs.spans.get(it, 0.0) for it in given if _overlap(it, span))
        margins.append(beliefs.spans[span] - max(rivals, default=0.0))
    for span in given - found:
        if not any(_overlap(it, span) for it in found):
            absent = beliefs.intents.get(best.intent, 1.0) * (1 - beliefs.spans.get(span, 0.0))
            margins.append(_WEIGHT_OF_SILENCE * absent)
    return max(margins)


def _intents_differ(line: Parse, best: Parse) -> bool:
    return line.has_intent_label and best.has_intent_label and line.intent != best.intent


def _spans(line: Parse) -> set[Extent]:
    # Where a wordless concept stands is arbitrary.
    return {_span_of(concept) for concept in line.concepts if concept.start < concept.end}


def _overlap(first: Extent, second: Extent) -> bool:
    return first[1] < second[2] and second[1] < first[2]
