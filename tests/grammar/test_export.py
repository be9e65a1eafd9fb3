import subprocess
import sys
import warnings

import pynini
import pytest

from fstslu.errors import FstsluError, FstsluWarning
from fstslu.grammar.export import export_grammar
from fstslu.grammar.loading import read_grammars


@pytest.fixture
def export(tmp_path):
    def run(source, name="out.gram", dictionary=None, suffix=".gram"):
        (path := tmp_path / f"source{suffix}").write_text(source, encoding="utf-8")
        export_grammar(read_grammars([path]), tmp_path / name, dictionary)
        return tmp_path / name

    return run


@pytest.fixture
def sphinx():
    return pytest.importorskip("pocketsphinx")


def acceptor(sphinx, path):
    jsgf = sphinx.Jsgf(str(path))
    return jsgf.build_fsg(jsgf.get_rule("exported.sentence"), sphinx.LogMath(), 1.0).accept


def test_the_fst_has_symbols_and_transduces(export):
    source = "public <paint> = paint it (red | dark blue{=navy blue}){colour} | paint 1..5{coats};"
    fst = pynini.Fst.read(str(export(source, "out.fst")))
    said = pynini.accep("paint it dark blue", token_type=fst.input_symbols())
    output = pynini.compose(said, fst).project("output").rmepsilon().string(fst.output_symbols())
    assert output == 'open open close:="navy%20blue" close:colour intent:paint'
    assert fst.input_symbols().member("$range:1..5")


@pytest.mark.parametrize(
    ("source", "accepted", "refused"),
    [
        ("public <a> = Go{x=1} [now]; public <b> = what's up;", ["go", "go now", "what's up"], ["now"]),
        ("public <a> = /5/ yes | /0.5/ no | /0/ maybe;", ["yes", "no"], ["maybe"]),
        ("public <a> = pick 19..21;", ["pick nineteen", "pick twenty one"], ["pick two"]),
        ("public <a> = take <number>;", ["take five"], ["take"]),
        ("list <c> = New York | Oslo; public <a> = to <c>;", ["to new york", "to oslo"], ["to new"]),
        ("public <a> = (red && big) car;", ["red big car", "big red car"], ["red car"]),
        ("public <a> = (a && b && c && [d]) car;", ["c a b car", "d c b a car"], ["a b c"]),
        (
            "public <a> = 1..1999;",
            ["one", "one thousand nine hundred five"],
            ["two thousand", "one thousand ten one"],
        ),
        ("public <a> = go very+ far*;", ["go very", "go very very far far"], ["go", "go far"]),
        ("<r> = tea | tea and <r>; public <a> = <r> now;", ["tea now", "tea and tea now"], ["tea and now"]),
        ("<r> = tea | <r> too; public <a> = <r> now;", ["tea now", "tea too too now"], ["too now"]),
    ],
)
def test_pocketsphinx_accepts_the_same_sentences(export, sphinx, source, accepted, refused):
    accepts = acceptor(sphinx, export(source))
    assert [text for text in accepted + refused if accepts(text)] == accepted


def test_forms_inside_a_word_become_whole_words(export, sphinx):
    source = "language: en\nintents: {Open: {data: [{sentences: ['[un]lock [the ]door[s]']}]}}"
    accepts = acceptor(sphinx, export(source, suffix=".yaml"))
    assert accepts("unlock the doors") and accepts("lock door")
    assert not accepts("un lock door")


def test_a_decoder_loads_what_its_dictionary_allows(export, sphinx):
    with pytest.warns(FstsluWarning, match="wildcard.*zzyzzq"):
        path = export("public <a> = call (home | zzyzzq | <ANY>);", dictionary=sphinx.Config()["dict"])
    assert sphinx.Decoder(jsgf=str(path)).get_fsg().accept("call home")


def test_plain_jsgf_reads_back(export):
    with warnings.catch_warnings(action="error"):
        path = export("public <a> = /2/ set 1..3{level} | /1/ stop+;")
    assert {template.intent for template in read_grammars([path]).templates} == {"sentence"}


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("public <a> = go;", "out.txt", "must end in"),
        ("list <names>; public <a> = call <names>;", "out.gram", "run-time list 'names'"),
        ("<r> = x | <r> and <r>;\npublic <a> = <r>;", "out.gram", r"source.gram:1.*left recursion of <r>"),
    ],
)
def test_what_cannot_be_exported_is_named(export, source, name, message):
    with pytest.raises(FstsluError, match=message):
        export(source, name)


def test_the_command_keeps_its_input(tmp_path):
    (path := tmp_path / "a.gram").write_text("public <a> = go;")
    command = [sys.executable, "-m", "fstslu", "grammar", "export", path, "-o", path]
    assert "would overwrite" in subprocess.run(command, capture_output=True, text=True).stderr
    assert path.read_text() == "public <a> = go;"
