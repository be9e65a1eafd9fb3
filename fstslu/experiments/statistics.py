"""How large a corpus is, and how much of it training has not seen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fstslu.corpus import Parse
from fstslu.text import words_of


@dataclass(frozen=True)
class Statistics:
    """One split's counts. A singleton occurs once in the split; an unknown word is not in `train`."""

    sentences: int
    tokens: int
    vocabulary: int
    singletons: int
    unknown_words: int
    unknown_tokens: int
    concepts: int
    concept_names: int
    intents: int


def corpus_statistics(splits: Mapping[str, Sequence[Parse]]) -> dict[str, Statistics]:
    """The counts of each split, of which one must be `train`. Words are counted in normal form."""
    words = {
        name: Counter(word for line in lines for word in words_of(line.text))
        for name, lines in splits.items()
    }
    return {name: _statistics(lines, words[name], words["train"]) for name, lines in splits.items()}


def _statistics(lines: Sequence[Parse], words: Counter[str], known: Counter[str]) -> Statistics:
    unknown = [count for word, count in words.items() if word not in known]
    concepts = [concept.name for line in lines for concept in line.concepts]
    return Statistics(
        sentences=len(lines),
        tokens=words.total(),
        vocabulary=len(words),
        singletons=sum(count == 1 for count in words.values()),
        unknown_words=len(unknown),
        unknown_tokens=sum(unknown),
        concepts=len(concepts),
        concept_names=len(set(concepts)),
        intents=len({line.intent for line in lines} - {None}),
    )
