"""From a corpus to a model."""

from collections.abc import Iterable

from fstslu.corpus import Parse, check_spans
from fstslu.errors import FstsluError, InputError
from fstslu.lattice import check_text
from fstslu.model import Model
from fstslu.systems import STRATEGIES, system_class
from fstslu.systems.basis import Basis
from fstslu.systems.protocol import Progress
from fstslu.values import Values

MAX_CONCEPTS = 2_000


def train(
    corpus: Iterable[Parse] | None = None,
    dev: Iterable[Parse] | None = None,
    *,
    system: str = "default",
    language: str = "en",
    strategy: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Model:
    """Train a model on labelled utterances. The same data and seed give the same model.

    `progress` is called with the name of a step, how much of it is done, and how much there is.
    """
    trainer = system_class(system)
    if strategy not in (None, *STRATEGIES):
        raise FstsluError(f"unknown strategy {strategy!r}; the strategies are {', '.join(STRATEGIES)}")
    if not isinstance(seed, int) or not 0 <= seed < 1 << 32:
        raise FstsluError(f"the seed must be a whole number from 0 to {(1 << 32) - 1}")
    lines = _checked(corpus)
    if not lines:
        raise FstsluError("there is nothing to train on: the corpus is empty")
    if len({concept.name for line in lines for concept in line.concepts}) > MAX_CONCEPTS:
        raise FstsluError(f"the corpus has more than {MAX_CONCEPTS:,} concept names")
    report = progress or (lambda step, done, total: None)
    report("intents", 0, 1)
    basis, examples = Basis.train(lines, seed)
    report("intents", 1, 1)
    return Model(language, basis, trainer.train(basis, examples, seed, report), Values.learn(lines))


def _checked(corpus: Iterable[Parse] | None) -> list[Parse]:
    lines = list(corpus or ())
    for number, line in enumerate(lines, 1):
        if not isinstance(line, Parse):
            raise FstsluError(
                f"a corpus is a list of utterances, as read_corpus gives, not of {type(line).__name__}"
            )
        place = getattr(line, "place", "") or f"utterance {number}"
        try:
            check_text(line.text)
        except FstsluError as error:
            raise InputError(place, str(error)) from None
        check_spans(line, place)
    return lines
