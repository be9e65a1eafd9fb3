from datetime import datetime

import pytest

from fstslu import FstsluError
from fstslu.corpus import Concept, Utterance, read_corpus
from fstslu.corpus.conversion import FORMATS, convert_corpus


def labels(lines):
    return sorted((line.intent, [(it.name, it.text) for it in line.concepts]) for line in lines)


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("name", ["nlu.yml", "snips.yaml", "snips.json"])
def test_every_format_keeps_the_labels(samples, tmp_path, name, to):
    lines = read_corpus(samples / name)
    report = convert_corpus(lines, tmp_path / "out", to)
    is_same = labels(read_corpus(tmp_path / "out")) == labels(lines)
    assert is_same == (not any("names" in loss for loss in report))
    assert is_same or (name, to) == ("nlu.yml", "snips-yaml")


@pytest.mark.parametrize(
    ("name", "output", "lost"),
    [
        ("nlu.yml", "a.yml", []),
        ("nlu.yml", "a.jsonl", []),
        ("snips.json", "a.json", []),
        ("nlu.yml", "a.json", ["regexes"]),
        ("nlu.yml", "a.csv", ["list entries", "regexes", "synonyms"]),
        ("snips.json", "a.yml", ["built-in types", "the language"]),
        ("sheet.csv", "a.conll", ["null or missing intents", "concepts' values"]),
    ],
)
def test_what_is_lost(samples, tmp_path, name, output, lost):
    lines = read_corpus(samples / name)
    assert [it.partition(" (")[0] for it in convert_corpus(lines, tmp_path / output)] == lost
    assert lost or read_corpus(tmp_path / output)[-1].definitions == lines[0].definitions


def test_a_table_holds_any_text_and_value(tmp_path):
    concepts = Concept("a", "[x]", 0, 3, {"amount": 1, "unit": ")"}), Concept("b", "", 3, 3, "12")
    lines = [Utterance('[x](y) \\ "z"\nend', "i", concepts, id="u1", now=datetime(2027, 1, 2))]
    assert convert_corpus(lines, tmp_path / "a.tsv") == []
    assert read_corpus(tmp_path / "a.tsv") == lines


@pytest.mark.parametrize(("name", "to"), [("a.xml", None), ("a", None), ("a.csv", "cvs")])
def test_unknown_formats(tmp_path, name, to):
    with pytest.raises(FstsluError, match="format"):
        convert_corpus([Utterance("a")], tmp_path / name, to)
