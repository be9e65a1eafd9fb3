from pathlib import Path

import pytest

from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Write a grammar in the current folder, and give its name in a list."""
    monkeypatch.chdir(tmp_path)

    def saved(text, name="a.gram"):
        Path(name).write_text(text, encoding="utf-8")
        return [name]

    return saved


@pytest.fixture
def compiled(saved):
    return lambda *arguments: build_grammar(read_grammars(saved(*arguments)))


@pytest.fixture
def lights(compiled):
    return compiled(
        "skip please; list <room> = kitchen | living room;\n"
        "public <switch> = turn (on | off){state} the <room>{room} light;\n"
        "public <dim> = dim the <room>{room} light to 1..100{level};\n"
    )
