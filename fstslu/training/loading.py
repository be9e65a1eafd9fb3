"""`load`: a model file, or the built-in travel model, which is trained on first use and cached."""

import hashlib
import sys
from contextlib import suppress

from fstslu._io.files import FilePath, read_bytes
from fstslu._io.resources import PACKAGE, cache_folder, shipped
from fstslu.errors import FstsluError
from fstslu.model import Model, read_model


def load(path: FilePath | None = None) -> Model:
    """Read a model file. With no path, give the built-in travel model, which is trained on first use."""
    return _travel_model() if path is None else read_model(path)


def _travel_model() -> Model:
    """Hotels, restaurants and weather, in English, from the shipped corpus and grammar."""
    corpus, grammars = shipped("data") / "travel.train.jsonl", shipped("grammars")
    # Named after the data and the code, so that no upgrade meets a stale model.
    digest = hashlib.sha256()
    for source in [corpus, *sorted(grammars.rglob("*.*")), *sorted(PACKAGE.rglob("*.py"))]:
        digest.update(read_bytes(source))
    path = cache_folder() / f"travel-{digest.hexdigest()[:16]}.fstslu"
    with suppress(FstsluError):
        return read_model(path)
    from fstslu.corpus import read_corpus
    from fstslu.training import train

    print("fstslu: training the built-in travel model; later runs reuse it", file=sys.stderr)
    model = train(read_corpus(corpus), grammars=[grammars / "travel" / "en.gram"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # A damaged one has been read, so it could not be replaced.
        model.save(path)
    except (OSError, FstsluError) as error:
        print(
            f"fstslu: cannot cache the model ({error}); set FSTSLU_CACHE to a writable folder",
            file=sys.stderr,
        )
    return model
