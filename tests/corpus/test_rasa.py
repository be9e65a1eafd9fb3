import shutil

import pytest

from fstslu import FstsluError, FstsluWarning
from fstslu.corpus import read_corpora, read_corpus
from fstslu.corpus.marked import write_marked


def nlu(*examples, kind="intent"):
    return "nlu:", f"- {kind}: a", "  examples: |", *(f"    {example}" for example in examples)


def test_examples_roles_groups_and_places(samples):
    lines = read_corpus(samples / "nlu.yml")
    assert [(it.place.rpartition(":")[2], it.intent, write_marked(it)) for it in lines] == [
        ("5", "fly", "fly from [Lyon](city:from) to [NYC](city:to=New York)"),
        ("6", "fly", "a flight to [Oslo](city:to) please"),
        ("8", "fly", "I leave from [Rome](city:from) today"),
        ("9", "fly", "a seat in [biz](cabin=business) to [Lyon](city:to)"),
        ("14", "track", "where is booking [AB-0123](code) now"),
        ("18", "track", "look up [XY-9876](code)"),
        ("19", "track", "where is my booking"),
        ("22", "eat", "one [thé vert](drink#1) and one [coffee](drink#2)"),
        ("23", "eat", r"what's to drink \[noise\]?"),
    ]
    assert lines[-1].definitions.lists == {"city": ["Saint Petersburg", "Ouagadougou", "Oslo"]}


def test_a_project_gives_only_its_training_data(write, tmp_path):
    for folder in ("data/more", "tests"):
        (tmp_path / folder).mkdir(parents=True)
    write("domain.yml", "intents: [a]")
    write("tests/nlu.yml", *nlu("- held out"))
    write("data/stories.yml", "stories: []")
    files = write("data/nlu.yml", *nlu("- [x](a)")), write("data/more/b.yaml", *nlu("- y", kind="lookup"))
    for (line,) in read_corpus(tmp_path), read_corpus(tmp_path / "data"), read_corpora(files):
        assert (line.text, line.definitions.lists) == ("x", {"a": ["y"]})


@pytest.mark.parametrize("name", ["nlu.yml", "snips.yaml", "snips.json", "sheet.csv"])
def test_recognised_by_content(samples, tmp_path, name):
    assert read_corpus(shutil.copy(samples / name, tmp_path / "corpus")) == read_corpus(samples / name)


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ("no dash", "does not start with `-`"),
        ("- [x](a", "looks like a broken mark"),
        ('- [x][{"entity": "a"}, {"entity": "b"}]', "the first is kept"),
    ],
)
def test_nothing_is_dropped_in_silence(write, example, message):
    with pytest.warns(FstsluWarning, match=rf"a\.yml:5: .*{message}"):
        read_corpus(write("a.yml", *nlu("- fine", example)))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (nlu("- [x]{entity: a}"), ":4: .*not valid JSON"),
        (nlu('- [x]{"role": "a"}'), ':4: a mark has no "entity"'),
        (nlu('- [x]{"entity": "a", "valeu": 1}'), ":4: .*did you mean 'value'"),
        (nlu("- (", kind="regex"), ":4: broken regex"),
        (nlu("- ((a{999}){999}){999}", kind="regex"), ":4: the regex is longer"),
        (nlu("- (a{999})(?#x){999}", kind="regex"), ":4: the regex is longer"),
        (nlu("- x", kind="intnet"), ":2:3: .*did you mean 'intent'"),
        (["nul:", "- intent: a"], ":1:1: expected Rasa's key.*did you mean 'nlu'"),
        (['{"rasa_nlu_data": {}}'], ": this is Rasa's old JSON"),
    ],
)
def test_bad_files(write, lines, message):
    with pytest.raises(FstsluError, match=rf"a\.yml{message}"):
        read_corpus(write("a.yml", *lines))
