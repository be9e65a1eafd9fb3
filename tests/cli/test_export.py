import subprocess
from pathlib import Path

import pynini
import pytest
from support import line, shortest_path

import fstslu
from fstslu._export import export_model
from fstslu.errors import FstsluWarning
from fstslu.text import words_of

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
    ] + ["out/new/model.fst"]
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
    assert len(result.lines) == 3 + len([*intents, None])
    fst = pynini.Fst.read("out/slm.fst")
    assert all(fst.input_symbols().member(arc.ilabel) for state in fst.states() for arc in fst.arcs(state))


def test_a_grammar_is_written_as_grammar_export_writes_it(export, run, write):
    grammar = write("a.gram", "#JSGF V1.0;", "grammar a;", "public <greet> = hello [there];")
    assert export(grammars=[grammar]).lines == ["out/grammar.fst", "out/model.fst"]
    run("grammar", "export", grammar, "-o", "a.fst")
    assert str(pynini.Fst.read("out/grammar.fst")) == str(pynini.Fst.read("a.fst"))


def test_a_model_without_static_transducers(export):
    assert export(CORPUS, system="crf").error.startswith("the model has no static transducers, only crf")
    assert not Path("out").exists()


def test_a_file_in_place_of_the_folder(export, write):
    assert export(CORPUS, system="sfst", folder=write("taken")).error.startswith(
        "taken: cannot make the folder"
    )


def best_path(fst):
    """The output symbols of the shortest path, with `_` for each word, or None if there is no path."""
    paths = pynini.shortestpath(fst).paths()
    if paths.done():
        return None
    arcs = zip(paths.ilabels(), paths.olabels(), strict=True)
    return [
        it
        for word, mark in arcs
        for it in [fst.output_symbols().find(mark)] * bool(mark) + ["_"] * bool(word)
    ]


def exported(*corpus, **options):
    model = fstslu.train(*corpus, **options)
    export_model(model, "out")
    return model


def decoded(text):
    fst = pynini.Fst.read("out/model.fst")
    words = [it if fst.input_symbols().member(it) else "<unk>" for it in words_of(text)]
    return best_path(pynini.accep(" ".join(words), token_type=fst.input_symbols()) @ fst)


def assert_same_as_the_model(model, *texts):
    for text in texts:
        is_refused = model.systems == ["grammar"] and model.parse(text).out_of_scope
        assert decoded(text) == (None if is_refused else best_path(model.lattice(text).fst))


@pytest.mark.parametrize("system", ["sfst", "mt"])
def test_model_fst_chooses_the_intent_and_tags_unknown_words(system):
    songs = [line(f"play [{song}](song) now", "play") for song in ("blue", "let it be", "help", "hey you")]
    model = exported(
        (CORPUS + songs) * 3 + [fstslu.Parse("never mind", None, (), out_of_scope=True)] * 3, system=system
    )
    assert_same_as_the_model(
        model, "fly to new york", "play let it be now", "fly to bergen", "play oslo now", "never mind"
    )
    assert decoded("fly to bergen") == ["intent:fly", "_", "_", "open:city", "_", "close"]


def test_model_fst_of_a_model_without_intents():
    exported([line(f"to [{city}](city)") for city in ("Lyon", "Oslo", "Rome")], system="sfst")
    assert decoded("to oslo") == ["_", "open:city", "_", "close"]


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        ("public <a> = go [home]; public <b> = go away;", ["go", "go home", "go away", "jump"]),
        (
            "list <c> = New York | Oslo; public <a> = <c>{from} to <c>{to};",
            ["new york to oslo", "rome to rome"],
        ),
        ("public <a> = (red | dark blue{=navy blue}){colour} car;", ["red car", "dark blue car"]),
        ("public <a> = (big | large){size=L} [hot]{heat} <NULL>{n=1} tea;", ["large tea", "big hot tea"]),
        ("public <a> = set 1..150{n};", ["set 7", "set twenty one", "set a hundred and five", "set 151"]),
        ("public <a> = take <number>{n};", ["take 250", "take three hundred and five"]),
        ("public <a> = (1..3 (cups | mugs{=cups})){amount};", ["two cups", "3 mugs"]),
        (
            "public <a> = play <ANY>{song} [now]; public <b> = play it;",
            ["play it", "play it loud", "play abc now"],
        ),
        ("public <a> = add (salt | oil){item}+ (very+ hot){heat};", ["add salt oil salt very very hot"]),
        ("public <a> = paint ([red]{colour})+ it [1..3]{coats};", ["paint it", "paint red it two"]),
        ("<r> = tea{drink} | tea{drink} and <r>; public <a> = <r> now;", ["tea and tea now"]),
        ("public <a> = /1/ go{x} | /9/ go{y};", ["go"]),
        ("public <a> = ((big | small){size} tea){drink=tea};", ["big tea"]),
        ("list <names>; public <a> = call (<names>{who} | home);", ["call home", "call mia"]),
        ("list <names>; public <a> = call <names>{who};", ["call mia"]),
    ],
)
def test_model_fst_of_a_grammar_has_the_path_of_its_lattice(write, source, texts):
    model = exported(grammars=[write("a.gram", source)])
    assert_same_as_the_model(model, *texts)


def test_fixed_concepts_give_way_to_spoken_ones(write):
    source = "intents: {Dim: {data: [{sentences: ['dim [to {level}]'], slots: {level: 5, kind: lamp}}]}}"
    model = exported(
        grammars=[write("a.yaml", "language: en", source, "lists: {level: {range: {from: 1, to: 9}}}")]
    )
    assert_same_as_the_model(model, "dim", "dim to two")


@pytest.mark.parametrize(
    ("item", "text"),
    [
        ("<date>", "seventh of april"),
        ("<time>", "7:30 pm"),
        ("<number>", "two million"),
        ("1..9000000", "two million"),
    ],
)
def test_a_value_that_cannot_be_listed_is_left_out(write, item, text):
    exported(grammars=[write("a.gram", f"public <a> = say {item}{{x}};")])
    assert decoded(f"say {text}")[2:] == ["_", "open:x", *"_" * len(words_of(text)), "close"]


def test_too_large_a_grammar_gets_the_other_files(write, monkeypatch):
    monkeypatch.setattr("fstslu.grammar.flattening.MAX_ARCS", 100)
    with pytest.warns(FstsluWarning, match="model.fst is not written.*limit is 100;"):
        exported(grammars=[write("a.gram", "public <a> = set 1..99{n};")])
    assert list(Path("out").iterdir()) == [Path("out/grammar.fst")]


def test_the_programs_of_openfst_run_model_fst():
    exported(CORPUS, system="sfst")
    script = r"""
        fstprint --save_isymbols=words.txt out/model.fst /dev/null
        printf '0 1 fly\n1 2 to\n2 3 <unk>\n3\n' | fstcompile --acceptor --isymbols=words.txt |
            fstcompose - out/model.fst | fstshortestpath | fstproject --project_type=output |
            fstrmepsilon | fsttopsort | fstprint --acceptor | cut -s -f3"""
    printed = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["intent:fly", "open:city", "close"]
