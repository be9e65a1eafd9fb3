"""`sfst`: a word-to-concept transducer, composed with a back-off 3-gram model of word/concept pairs."""

import numpy as np

from fstslu.features.examples import Examples
from fstslu.systems.base import Progress
from fstslu.systems.frontend import Frontend
from fstslu.systems.generative import Generative, Scales
from fstslu.systems.generative.alphabet import Alphabet
from fstslu.systems.generative.input_fst import NOVELTY
from fstslu.systems.generative.tag_lm import AT_HOME, TagLm, lexicon_fst, lexicon_links
from fstslu.systems.generative.tagged import Tagged, frequencies, split_keys, standing_keys
from fstslu.systems.generative.unknown_words import UnknownWordModel

_ORDER = 3
# A rarer pair leaves only its tag in the language model. Values vary far more than the words around them.
_LEAST_IN_CONCEPT, _LEAST_OUTSIDE = 20, 2
# So that a token that no example has still has a frequency.
_TOKEN_PRIOR = 0.5


class Sfst(Generative):
    """The language model gives `P(tokens | intent)`, and `w2c` gives `P(word | token) / P(word)`."""

    name = "sfst"
    transducer_names = ("w2c", "slm")

    @classmethod
    def train(cls, frontend: Frontend, examples: Examples, seed: int, progress: Progress) -> "Sfst":
        """Count the pairs of each intent."""
        progress(cls.name, 0, 1)
        alphabet = Alphabet(frontend)
        tagged = Tagged.of(alphabet, examples)
        pairs = tagged.keys()
        hidden = frequencies(pairs) < np.where(tagged.tags, _LEAST_IN_CONCEPT, _LEAST_OUTSIDE)
        tag_lm = TagLm.train(tagged, hidden, _ORDER)
        keys = np.union1d(pairs, standing_keys(alphabet))
        intent_ids, symbols, _ = split_keys(alphabet, keys)
        home = np.full(len(keys), AT_HOME)
        arcs = lexicon_links(tag_lm, keys, home, home)
        counts, tokens = np.bincount(keys.searchsorted(pairs), minlength=len(keys)), arcs[:, 3]
        given_word = counts / (frequencies(intent_ids * alphabet.size + symbols, counts) + NOVELTY)
        prior = (frequencies(tokens, counts) + _TOKEN_PRIOR) / (frequencies(intent_ids, counts) + 1)
        costs = np.log(prior) - np.log(np.where(counts, given_word, 1.0))
        unknown_words = UnknownWordModel.train(tagged, seed)
        progress(cls.name, 1, 1)
        return cls(unknown_words, lexicon_fst(arcs, costs), tag_lm, Scales(language=1.0, guesses=1.0))
