from pathlib import Path

import pynini
import pytest
from support import line, shortest_path

import fstslu

CORPUS = [line(f"fly to [{city}](city)", "fly") for city in ("Lyon", "Oslo", "New York")] * 2


@pytest.fixture
def export(run):
    def export(*corpus, folder="out", **options):
        model = fstslu.train(*corpus, **options)
        model.save("m.fstslu")
        return run("export", "-m", "m.fstslu", "-o", folder)

    return export


@pytest.mark.parametrize(("system", "first", "second"), [("sfst", "w2c", "slm"), ("mt", "phrases", "target")])
def test_openfst_alone_can_tag_with_the_files(export, system, first, second):
    result = export(CORPUS, system=system, folder="out/new")
    assert result.lines == [
        f"out/new/{it}"
        for it in (f"{first}.fst", f"{second}.fst", f"{second}.0.fly.arpa", f"{second}.1.out-of-scope.arpa")
    ]
    lexicon, language_model = map(pynini.Fst.read, result.lines[:2])
    words = pynini.accep("<intent:fly> fly to new york </s>", token_type=lexicon.input_symbols())
    words.set_input_symbols(lexicon.input_symbols())
    _, tokens = shortest_path(words @ lexicon @ language_model)
    assert [it.split("/")[-1] for it in tokens[1:-1]] == ["O", "O", "B-city", "E-city"]
    arpa = Path(result.lines[2]).read_text(encoding="utf-8")
    assert arpa.startswith("\\data\\\n")
    assert "\\3-grams:" in arpa


def test_any_intent_name_gives_a_file_and_symbols_of_its_own(export):
    intents = ["faq", "faq/hours", "faq hours", "../up", "é" * 300]
    result = export([line("hours", intent) for intent in intents] * 3, system="sfst")
    assert sorted(result.lines) == sorted(map(str, Path("out").iterdir()))
    assert len(result.lines) == 2 + len([*intents, None])
    fst = pynini.Fst.read("out/slm.fst")
    assert all(fst.input_symbols().member(arc.ilabel) for state in fst.states() for arc in fst.arcs(state))


def test_a_grammar_is_written_as_grammar_export_writes_it(export, run, write):
    grammar = write("a.gram", "#JSGF V1.0;", "grammar a;", "public <greet> = hello [there];")
    assert export(grammars=[grammar]).lines == ["out/grammar.fst"]
    run("grammar", "export", grammar, "-o", "a.fst")
    assert str(pynini.Fst.read("out/grammar.fst")) == str(pynini.Fst.read("a.fst"))


def test_a_model_without_static_transducers(export):
    assert export(CORPUS, system="crf").error.startswith("the model has no static transducers, only crf")
    assert not Path("out").exists()


def test_a_file_in_place_of_the_folder(export, write):
    assert export(CORPUS, system="sfst", folder=write("taken")).error.startswith(
        "taken: cannot make the folder"
    )
