"""Model files of format 1 still open. Commit e429d0e wrote those in `models/format-1`, and their parses."""

import gzip
import json
from pathlib import Path

import pytest

import fstslu

FOLDER = Path(__file__).with_name("models") / "format-1"
PARSES = [json.loads(row) for row in (FOLDER / "parses.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", ["grammar", "default", "five", "asr"])
def test_an_old_model_parses_as_it_did_and_saves_again(name, tmp_path):
    (path := tmp_path / "old").write_bytes(gzip.decompress((FOLDER / f"{name}.model.gz").read_bytes()))
    (old := fstslu.load(path)).save(tmp_path / "new")
    for model in (old, fstslu.load(tmp_path / "new")):
        for row in (row for row in PARSES if row["model"] == name):
            given = row["input"]
            parse = model.parse(given if isinstance(given, str) else fstslu.from_nbest(given))
            assert [parse.intent, [[it.name, it.value] for it in parse.concepts]] == [
                row["intent"],
                row["values"],
            ]
        assert model.parse("don't turn on the kitchen light").out_of_scope
        # That of `default` has an intent for free text, and took this sentence for one.
        assert model.parse("purple elephants dream quietly").out_of_scope == (name != "default")
