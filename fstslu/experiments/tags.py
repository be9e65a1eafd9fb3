"""Two systems' tags, compared word by word."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fstslu.corpus import Parse
from fstslu.scoring.spans import word_tags
from fstslu.text import tokenise

_WORDS_KEPT = 5


@dataclass(frozen=True)
class Disagreement:
    """Words that the two systems tag differently in the same way, with the commonest of them."""

    reference: str
    first: str
    second: str
    count: int
    words: tuple[str, ...]


@dataclass(frozen=True)
class TagComparison:
    """How many words each of two systems tags rightly. Disagreements come commonest first."""

    systems: tuple[str, str]
    both_right: int
    only_first_right: int
    only_second_right: int
    both_wrong: int
    disagreements: tuple[Disagreement, ...]


def compare_tags(references: Sequence[Parse], hypotheses: Mapping[str, Sequence[Parse]]) -> TagComparison:
    """Compare exactly two systems, whose hypotheses must have the references' texts."""
    first_name, second_name = hypotheses
    right: Counter[tuple[bool, bool]] = Counter()
    disputed: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for parses in zip(references, *hypotheses.values(), strict=True):
        tokens = tokenise(parses[0].text)
        for token, meant, first, second in zip(
            tokens, *(word_tags(it, tokens) for it in parses), strict=True
        ):
            right[first == meant, second == meant] += 1
            if first != second:
                disputed[meant, first, second][token.word] += 1
    disagreements = (
        Disagreement(*tags, words.total(), tuple(word for word, _ in words.most_common(_WORDS_KEPT)))
        for tags, words in disputed.items()
    )
    return TagComparison(
        (first_name, second_name),
        both_right=right[True, True],
        only_first_right=right[True, False],
        only_second_right=right[False, True],
        both_wrong=right[False, False],
        disagreements=tuple(sorted(disagreements, key=lambda it: -it.count)),
    )
