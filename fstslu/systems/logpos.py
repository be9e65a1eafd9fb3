"""`logpos`: the CRF's features and lattices, normalised at each position given the previous tag."""

from fstslu.systems.crf import Crf


class Logpos(Crf):
    """A maximum-entropy Markov model."""

    name = "logpos"
    params = Crf.params._replace(is_local=True)
