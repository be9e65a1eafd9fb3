"""Where the files that ship with fstslu are, and where it keeps what it builds from them."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def shipped(folder: str) -> Path:
    """`data` or `grammars`: inside the package once installed, and beside it in a checkout."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def cache_folder() -> Path:
    """The user's cache for fstslu, unless `FSTSLU_CACHE` names another."""
    if folder := os.environ.get("FSTSLU_CACHE"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("fstslu")
