"""`mt`: phrase-based translation from words to tags."""

import numpy as np

from fstslu.systems.basis import Basis
from fstslu.systems.examples import Examples
from fstslu.systems.mt.phrases import Phrases, count_phrases
from fstslu.systems.protocol import Progress
from fstslu.systems.static import Offerer, Static, Weights
from fstslu.systems.static.alphabet import Alphabet
from fstslu.systems.static.guesser import Guesser
from fstslu.systems.static.lexicon import lexicon_fst
from fstslu.systems.static.tagged import Tagged
from fstslu.systems.static.targets import Targets

_ORDER = 3
# Those of the phrase table's scores, and then the language model's.
_FIRST_WEIGHTS = (0.3, 0.5, 0.1, 0.3, 0.0, 0.0, 0.8)
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 30, 1_000


class Mt(Static):
    """A phrase transducer, composed with an n-gram model of the tags of each intent."""

    name = "mt"
    transducer_names = ("phrases", "target")

    @classmethod
    def train(cls, basis: Basis, examples: Examples, seed: int, progress: Progress) -> "Mt":
        """Set the weights on held-out lines, then count the tables again on all lines."""
        from fstslu.systems.mt.tuning import Lattices, guess_weight, minimise_errors

        progress(cls.name, 0, 2)
        tagged, lines = Tagged.of(Alphabet(basis), examples), len(examples.groups)
        weights, count = np.array(_FIRST_WEIGHTS), min(int(_HELD_OUT_SHARE * lines), _MOST_HELD_OUT)
        if count >= _FEWEST_HELD_OUT:
            held_out = np.random.default_rng(seed).permutation(lines) < count
            guesser, phrases, targets = _tables(tagged.part(~held_out), seed)
            lattices = Lattices(tagged.part(held_out), Offerer(tagged.alphabet, guesser), phrases, targets)
            weights = minimise_errors(lattices, weights)
        progress(cls.name, 1, 2)
        guesser, phrases, targets = _tables(tagged, seed)
        lexicon = lexicon_fst(phrases.links, phrases.scores @ weights[:-1])
        progress(cls.name, 2, 2)
        # Rounded as the file holds them, so that the saved model gives the same confidences.
        rounded = np.array([weights[-1], guess_weight(weights)], np.float32).tolist()
        return cls(guesser, lexicon, targets, Weights(*rounded))


def _tables(tagged: Tagged, seed: int) -> tuple[Guesser, Phrases, Targets]:
    targets = Targets.train(tagged, hidden=True, order=_ORDER)
    return Guesser.train(tagged, seed), count_phrases(tagged, targets), targets
