import json
from pathlib import Path

import pytest


@pytest.fixture
def write(tmp_path):
    """Write lines, given as strings or JSON data, and return the file's path."""

    def write(name, *lines):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def samples():
    """The folder of small corpora in other tools' formats."""
    return Path(__file__).parent / "samples"
