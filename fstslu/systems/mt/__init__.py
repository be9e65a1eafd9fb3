"""`mt`: phrase-based translation from words to tags."""

import numpy as np

from fstslu.features.examples import Examples
from fstslu.systems.base import Progress
from fstslu.systems.frontend import Frontend
from fstslu.systems.generative import Generative, InputFstBuilder, Scales
from fstslu.systems.generative.alphabet import Alphabet
from fstslu.systems.generative.lexicon import lexicon_fst
from fstslu.systems.generative.tag_lm import TagLm
from fstslu.systems.generative.tagged import Tagged
from fstslu.systems.generative.unknown_words import UnknownWordModel
from fstslu.systems.mt.phrases import Phrases, count_phrases

_ORDER = 3
# Those of the phrase table's scores, and then the language model's.
_FIRST_WEIGHTS = (0.3, 0.5, 0.1, 0.3, 0.0, 0.0, 0.8)
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.15, 30, 1_000


class Mt(Generative):
    """A phrase transducer, composed with an n-gram model of the tags of each intent."""

    name = "mt"
    transducer_names = ("phrases", "target")

    @classmethod
    def train(cls, frontend: Frontend, examples: Examples, seed: int, progress: Progress) -> "Mt":
        """Set the weights on held-out lines, then count the tables again on all lines."""
        from fstslu.systems.mt.tuning import Lattices, guess_weight, minimise_errors

        progress(cls.name, 0, 2)
        tagged, lines = Tagged.of(Alphabet(frontend), examples), len(examples.intent_ids)
        weights, count = np.array(_FIRST_WEIGHTS), min(int(_HELD_OUT_SHARE * lines), _MOST_HELD_OUT)
        if count >= _FEWEST_HELD_OUT:
            held_out = np.random.default_rng(seed).permutation(lines) < count
            unknown_words, phrases, tag_lm = _tables(tagged.part(~held_out), seed)
            lattices = Lattices(
                tagged.part(held_out), InputFstBuilder(tagged.alphabet, unknown_words), phrases, tag_lm
            )
            weights = minimise_errors(lattices, weights)
        progress(cls.name, 1, 2)
        unknown_words, phrases, tag_lm = _tables(tagged, seed)
        lexicon = lexicon_fst(phrases.arcs, phrases.scores @ weights[:-1])
        progress(cls.name, 2, 2)
        # Rounded as the file holds them, so that the saved model gives the same confidences.
        rounded = np.array([weights[-1], guess_weight(weights)], np.float32).tolist()
        return cls(unknown_words, lexicon, tag_lm, Scales(*rounded))


def _tables(tagged: Tagged, seed: int) -> tuple[UnknownWordModel, Phrases, TagLm]:
    tag_lm = TagLm.train(tagged, hidden=True, order=_ORDER)
    return UnknownWordModel.train(tagged, seed), count_phrases(tagged, tag_lm), tag_lm
