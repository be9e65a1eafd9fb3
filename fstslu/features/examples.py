"""A labelled corpus as the integer arrays that trainers read."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fstslu.corpus import Parse
from fstslu.errors import FstsluWarning
from fstslu.features.tagset import TagSet
from fstslu.features.vocabulary import END, START


@dataclass(frozen=True)
class Examples:
    """Sentence `n` has rows `starts[n]` up to `starts[n + 1]` of `tokens` and `tags`, the last a boundary."""

    tokens: np.ndarray
    starts: np.ndarray
    tags: np.ndarray
    intent_ids: np.ndarray
    utterances: Sequence[Parse] = ()

    @classmethod
    def of(
        cls, corpus: Sequence[Parse], labels: TagSet, tokens: np.ndarray, starts: np.ndarray
    ) -> "Examples":
        """Tag the unpacked texts of a corpus. A concept takes every token that it touches."""
        group_of = {intent: intent_id for intent_id, intent in enumerate(labels.intents)}
        intent_ids = [group_of[line.intent] if line.has_intent_label else len(group_of) for line in corpus]
        return cls(
            tokens, starts, _tags(corpus, labels, tokens, starts), np.array(intent_ids, np.int32), corpus
        )

    def __iter__(self) -> Iterator[tuple[Parse, int, np.ndarray]]:
        """Each utterance, its intent's number, and its words' tags. No label counts past the last."""
        for number, utterance in enumerate(self.utterances):
            yield (
                utterance,
                int(self.intent_ids[number]),
                self.tags[self.starts[number] : self.starts[number + 1] - 1],
            )

    def first(self, count: int | None) -> "Examples":
        """The first sentences, or with None all."""
        starts = self.starts if count is None else self.starts[: count + 1]
        return Examples(
            self.tokens[: starts[-1]],
            starts,
            self.tags[: starts[-1]],
            self.intent_ids[:count],
            self.utterances[:count],
        )


def _tags(corpus: Sequence[Parse], labels: TagSet, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    opening = {name: 2 * number + 1 for number, name in enumerate(labels.concepts)}
    spans = [
        (number, concept.start, concept.end, opening[concept.name])
        for number, line in enumerate(corpus)
        for concept in line.concepts
        if concept.start < concept.end
    ]
    lines, begins, ends, opens = np.array(spans, np.int64).reshape(-1, 4).T
    # Lay the texts end to end, so that one search places every span.
    stride = int(tokens[:, END].max(initial=0)) + 1
    bases = np.arange(len(corpus)).repeat(np.diff(starts)) * stride
    firsts = (bases + tokens[:, END]).searchsorted(lines * stride + begins, "right")
    lasts = np.minimum((bases + tokens[:, START]).searchsorted(lines * stride + ends), starts[lines + 1] - 1)
    touched = firsts.copy()
    firsts[1:] = np.maximum(firsts[1:], lasts[:-1])
    kept = firsts < lasts
    tags = np.zeros(len(tokens), np.int32)
    lengths = (lasts - firsts)[kept]
    inside = np.arange(lengths.sum()) + (firsts[kept] - (lengths.cumsum() - lengths)).repeat(lengths)
    tags[inside] = (opens[kept] + 1).repeat(lengths)
    tags[firsts[kept]] = opens[kept]
    cut = ~kept | (touched < firsts) | (tokens[touched, START] < begins) | (tokens[lasts - 1, END] > ends)
    if cut.any():
        first = int(cut.argmax())
        line = corpus[lines[first]]
        place = getattr(line, "place", "") or f"utterance {lines[first] + 1}"
        warnings.warn(
            f"{cut.sum()} concepts do not lie on word boundaries, and are learned as the whole words that"
            f" they touch, if any; the first is {line.text[begins[first] : ends[first]]!r} at {place}",
            FstsluWarning,
            stacklevel=2,
        )
    return tags
