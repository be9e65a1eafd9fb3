"""The built-in travel model: trained from the shipped corpus and grammar on first use, and cached."""

import hashlib
import sys
from contextlib import suppress

from fstslu.corpus import read_corpus
from fstslu.errors import FstsluError
from fstslu.model import Model, load
from fstslu.resources import PACKAGE, cache_folder, shipped
from fstslu.training import train


def travel_model() -> Model:
    """Hotels, restaurants and weather, in English."""
    corpus, grammars = shipped("data") / "travel.train.jsonl", shipped("grammars")
    # Named after the data and the code, so that no upgrade meets a stale model.
    digest = hashlib.sha256()
    for source in [corpus, *sorted(grammars.rglob("*.*")), *sorted(PACKAGE.rglob("*.py"))]:
        digest.update(source.read_bytes())
    path = cache_folder() / f"travel-{digest.hexdigest()[:16]}.fstslu"
    with suppress(FstsluError):
        return load(path)
    print("fstslu: training the built-in travel model; later runs reuse it", file=sys.stderr)
    model = train(read_corpus(corpus), grammars=[grammars / "travel" / "en.gram"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
    except (OSError, FstsluError) as error:
        print(
            f"fstslu: cannot cache the model ({error}); set FSTSLU_CACHE to a writable folder",
            file=sys.stderr,
        )
    return model
