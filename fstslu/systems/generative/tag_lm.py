"""The target language: its tokens, the lexicons that write them, and the n-gram model that reads them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fstslu._io.storage import State, array
from fstslu.features.templates import FIRST, LAST, MIDDLE
from fstslu.features.vocabulary import BOUNDARY
from fstslu.lattice import Graph
from fstslu.lm.ngram import AFTER_SENTENCE, BEFORE_SENTENCE, Ngrams
from fstslu.systems.generative.alphabet import PARTS, Alphabet
from fstslu.systems.generative.tagged import Tagged, pair_key, split_keys, standing_keys

if TYPE_CHECKING:
    import pynini
AT_HOME = -1
_START, _END, _FIRST_HOME = range(3)


@dataclass(frozen=True)
class TagLm:
    """Token `n` is the pair `keys[n]`, and has the label `n + 1`. One with a guess stands for a bare tag."""

    alphabet: Alphabet
    keys: np.ndarray
    ngrams: Ngrams

    @classmethod
    def train(cls, tagged: Tagged, hidden: np.ndarray | bool, order: int) -> "TagLm":
        """The model of a corpus's pairs, in which the `hidden` words leave only their tags."""
        alphabet, text = tagged.alphabet, tagged.keys(hidden)
        keys = np.union1d(text, standing_keys(alphabet))
        intent_ids, symbols, tags = split_keys(alphabet, keys)
        # Within a sentence, a situation is a group and the concept that is open, if any.
        concepts, places = (tags + PARTS - 1) // PARTS, (tags - 1) % PARTS
        opened = [concepts * np.isin(places, it) for it in ((MIDDLE, LAST), (FIRST, MIDDLE))]
        lm_classes = np.unique(intent_ids * alphabet.tag_count + np.array(opened), return_inverse=True)[1]
        said_in, leads_to = lm_classes.reshape(2, -1) + AFTER_SENTENCE + 1
        said_in[symbols >= alphabet.first_group] = BEFORE_SENTENCE
        leads_to[symbols == BOUNDARY] = AFTER_SENTENCE
        ngrams = Ngrams.train(keys.searchsorted(text), tagged.places, said_in, leads_to, order)
        return cls(alphabet, keys, ngrams)

    def labels_of(self, keys: np.ndarray) -> np.ndarray:
        """The label of each pair: its own token's, or else its tag's."""
        intent_ids, _, tags = split_keys(self.alphabet, keys)
        bare = pair_key(self.alphabet, intent_ids, self.alphabet.first_guess + tags, tags)
        return self.keys.searchsorted(np.where(np.isin(keys, self.keys), keys, bare)) + 1

    @cached_property
    def tags(self) -> np.ndarray:
        """The tag of each label."""
        return np.append(0, split_keys(self.alphabet, self.keys)[2]).astype(np.int32)

    def names(self) -> list[str]:
        """The name of each token, such as `intent:book/to/O` or `intent:book/S-city`."""
        intent_ids = split_keys(self.alphabet, self.keys)[0].tolist()
        # Or the intent `faq/hours` would share names with the word `hours` of the intent `faq`.
        names = [name.replace("/", "%2F") for name in self.alphabet.group_names]
        return [
            f"{names[intent_id]}/{name}"
            for intent_id, name in zip(intent_ids, self._names_in_group, strict=True)
        ]

    def arpa(self, intent_id: int) -> Iterator[str]:
        """The lines of one group's language model."""
        return self.ngrams.arpa(self._names_in_group, split_keys(self.alphabet, self.keys)[0] == intent_id)

    @cached_property
    def _names_in_group(self) -> list[str]:
        alphabet = self.alphabet

        def name(symbol: int, tag: int) -> str:
            if symbol == BOUNDARY or symbol >= alphabet.first_group:
                return "</s>" if symbol == BOUNDARY else "<s>"
            word = f"{alphabet.names[symbol]}/" if symbol < alphabet.first_guess else ""
            return word + alphabet.tag_names[tag]

        _, symbols, tags = split_keys(alphabet, self.keys)
        return list(map(name, symbols.tolist(), tags.tolist()))

    def state(self) -> State:
        """What a model file holds."""
        return {"keys": self.keys, "ngrams": self.ngrams.state()}

    @classmethod
    def from_state(cls, state: State, alphabet: Alphabet) -> "TagLm":
        """The language that gave `state`."""
        bound = alphabet.group_count * alphabet.size * alphabet.tag_count
        keys = array(state["keys"], np.int64, (None,), below=bound)
        return cls(alphabet, keys, Ngrams.from_state(state["ngrams"], len(keys)))


def lexicon_links(tag_lm: TagLm, keys: np.ndarray, sources: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An arc for each pair. Its states are `AT_HOME`, between a group's phrases, or number a state in one."""
    alphabet = tag_lm.alphabet
    intent_ids, symbols, _ = split_keys(alphabet, keys)
    inner = _FIRST_HOME + alphabet.group_count
    before = np.where(symbols >= alphabet.first_group, _START, _FIRST_HOME + intent_ids)
    after = np.where(symbols == BOUNDARY, _END, _FIRST_HOME + intent_ids)
    states = [np.where(it == AT_HOME, home, inner + it) for it, home in ((sources, before), (ends, after))]
    return np.column_stack([*states, symbols, tag_lm.labels_of(keys)])


def lexicon_fst(arcs: np.ndarray, costs: np.ndarray) -> "pynini.Fst":
    """The transducer of those arcs, sorted by input."""
    finals = np.full(arcs[:, :2].max() + 1, math.inf)
    finals[_END] = 0.0
    return Graph.from_unsorted(arcs, costs, finals).to_fst().arcsort("ilabel")
