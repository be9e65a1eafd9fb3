"""`sfst`: a word-to-concept transducer, composed with a back-off 3-gram model of word/concept pairs."""

import numpy as np

from fstslu.systems.basis import Basis
from fstslu.systems.examples import Examples
from fstslu.systems.protocol import Progress
from fstslu.systems.static import Static, Weights
from fstslu.systems.static.alphabet import Alphabet
from fstslu.systems.static.guesser import Guesser
from fstslu.systems.static.lexicon import AT_HOME, lexicon_fst, lexicon_links
from fstslu.systems.static.offers import NOVELTY
from fstslu.systems.static.tagged import Tagged, frequencies, split_keys, standing_keys
from fstslu.systems.static.targets import Targets

_ORDER = 3
# A rarer pair leaves only its tag in the language model. Values vary far more than the words around them.
_LEAST_IN_CONCEPT, _LEAST_OUTSIDE = 20, 2
# So that a token that no example has still has a frequency.
_TOKEN_PRIOR = 0.5


class Sfst(Static):
    """The language model gives `P(tokens | intent)`, and `w2c` gives `P(word | token) / P(word)`."""

    name = "sfst"
    transducer_names = ("w2c", "slm")

    @classmethod
    def train(cls, basis: Basis, examples: Examples, seed: int, progress: Progress) -> "Sfst":
        """Count the pairs of each intent."""
        progress(cls.name, 0, 1)
        alphabet = Alphabet(basis)
        tagged = Tagged.of(alphabet, examples)
        pairs = tagged.keys()
        hidden = frequencies(pairs) < np.where(tagged.tags, _LEAST_IN_CONCEPT, _LEAST_OUTSIDE)
        targets = Targets.train(tagged, hidden, _ORDER)
        keys = np.union1d(pairs, standing_keys(alphabet))
        groups, symbols, _ = split_keys(alphabet, keys)
        home = np.full(len(keys), AT_HOME)
        links = lexicon_links(targets, keys, home, home)
        counts, tokens = np.bincount(keys.searchsorted(pairs), minlength=len(keys)), links[:, 3]
        given_word = counts / (frequencies(groups * alphabet.size + symbols, counts) + NOVELTY)
        prior = (frequencies(tokens, counts) + _TOKEN_PRIOR) / (frequencies(groups, counts) + 1)
        costs = np.log(prior) - np.log(np.where(counts, given_word, 1.0))
        guesser = Guesser.train(tagged, seed)
        progress(cls.name, 1, 1)
        return cls(guesser, lexicon_fst(links, costs), targets, Weights(language=1.0, guesses=1.0))
