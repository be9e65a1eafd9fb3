"""A recogniser's usual confusions, as a transducer from what it writes to what was said.

The transducer copies any word for free. Each rule is a further path from its one state back to it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstslu._io.storage import State, array
from fstslu.features.vocabulary import FIRST_WORD
from fstslu.lattice.openfst import from_packed, pack_arc
from fstslu.scoring import Edit, align

if TYPE_CHECKING:
    import pynini

MOST_HEARD, MOST_SAID = 2, 3
_LEAST_SHARE, _RULES_A_PHRASE = 0.05, 3
Phrase = tuple[int, ...]
Alignment = tuple[set[Phrase], set[tuple[Phrase, Phrase]]]
"""The short phrases of one utterance's hypotheses, and each stretch of errors beside what was said."""


class Confusions(NamedTuple):
    """A rule has the ids of the words heard and then of those said, padded with -1. Rules are sorted."""

    rules: np.ndarray
    costs: np.ndarray

    @classmethod
    def learn(cls, utterances: Iterable[Alignment], word_count: int) -> "Confusions":
        """Keep what happened in several utterances, among words that the model knows."""
        heard_counts, counts = Counter[Phrase](), Counter[tuple[Phrase, Phrase]]()
        for phrases, confusions in utterances:
            heard_counts.update(phrases)
            counts.update(confusions)
        kept, rules = Counter[Phrase](), []
        for (heard, said), count in counts.most_common():
            share = (count - 1) / (heard_counts[heard] + 2)
            if share >= _LEAST_SHARE and max(heard + said) < word_count and kept[heard] < _RULES_A_PHRASE:
                kept[heard] += 1
                rules.append((*(*heard, -1)[:MOST_HEARD], *(*said, -1, -1, -1)[:MOST_SAID], -math.log(share)))
        table = np.array(sorted(rules)).reshape(-1, MOST_HEARD + MOST_SAID + 1)
        return cls(table[:, :-1].astype(np.int32), table[:, -1].astype(np.float32))

    def fst(self, word_count: int) -> "pynini.Fst":
        """The transducer in OpenFst. A word's label is its id, and 0 is epsilon."""
        arcs = [[pack_arc(word, word, 0.0, 0) for word in range(FIRST_WORD, word_count)]]
        for rule, cost in zip(self.rules.clip(0).tolist(), self.costs.tolist(), strict=True):
            state, steps = 0, list(zip_longest(rule[:MOST_HEARD], rule[MOST_HEARD:], fillvalue=0))
            for step in filter(any, steps):
                arcs[state].append(pack_arc(*step, 0.0, state := len(arcs)))
                arcs.append([])
            arcs[state].append(pack_arc(0, 0, cost, 0))
        return from_packed(arcs, [0.0, *[math.inf] * (len(arcs) - 1)]).rmepsilon().arcsort("ilabel")

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, word_count: int) -> "Confusions":
        """The rules that gave `state`."""
        rules = array(state["rules"], np.int32, (None, MOST_HEARD + MOST_SAID))
        array(rules + 1, np.int32, (None, None), below=word_count + 1)
        return cls(rules, array(state["costs"], np.float32, (len(rules),)))


def evidence_of(said: Sequence[int], hypotheses: Iterable[Phrase]) -> Alignment:
    """What one utterance shows."""
    phrases: set[Phrase] = set()
    confusions: set[tuple[Phrase, Phrase]] = set()
    for heard in hypotheses:
        phrases.update(heard[at : at + size] for at in range(len(heard)) for size in (1, MOST_HEARD))
        for wrong, right in _errors(said, heard):
            if 0 < len(wrong) <= MOST_HEARD and len(right) <= MOST_SAID:
                confusions.add((wrong, right))
            if len(wrong) == len(right):
                confusions.update(zip(zip(wrong), zip(right), strict=True))
    return phrases, confusions


def _errors(said: Sequence[int], heard: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    after_said = after_heard = 0
    matches = [step[1:] for step in align(said, heard) if step.edit is Edit.CORRECT]
    for in_said, in_heard in [*matches, (len(said), len(heard))]:
        assert in_said is not None and in_heard is not None
        yield heard[after_heard:in_heard], tuple(said[after_said:in_said])
        after_said, after_heard = in_said + 1, in_heard + 1
