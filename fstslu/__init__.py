"""Spoken language understanding on weighted finite-state transducers.

Names are imported when first used, so that a program pays only for the parts that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fstslu.errors import FstsluError, FstsluWarning

if TYPE_CHECKING:
    from fstslu.corpus import Concept, Parse, Utterance, read_corpus, write_corpus
    from fstslu.corpus.recognised import read_lattices
    from fstslu.grammar.builtin.search import find_values
    from fstslu.lattice import ConceptLattice, WordLattice, from_nbest, from_sausage
    from fstslu.lattice.formats.output import write_lattices
    from fstslu.model import Model
    from fstslu.scoring import score
    from fstslu.training import train
    from fstslu.training.loading import load

_MODULES = {
    "corpus": ("Concept", "Parse", "Utterance", "read_corpus", "write_corpus"),
    "corpus.recognised": ("read_lattices",),
    "grammar.builtin.search": ("find_values",),
    "lattice": ("ConceptLattice", "WordLattice", "from_nbest", "from_sausage"),
    "lattice.formats.output": ("write_lattices",),
    "training.loading": ("load",),
    "model": ("Model",),
    "scoring": ("score",),
    "training": ("train",),
}

__all__ = [
    "Concept",
    "ConceptLattice",
    "FstsluError",
    "FstsluWarning",
    "Model",
    "Parse",
    "Utterance",
    "WordLattice",
    "find_values",
    "from_nbest",
    "from_sausage",
    "load",
    "read_corpus",
    "read_lattices",
    "score",
    "train",
    "write_corpus",
    "write_lattices",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"fstslu.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'fstslu' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
