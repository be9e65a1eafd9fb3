import pytest

from fstslu.corpus import Concept, Utterance, read_corpus
from fstslu.errors import InputError


def test_folder_with_and_without_labels(write, tmp_path):
    words = write("seq.in", "to  New York ", "hi", "")
    write("seq.out", "O B-city I-city", "O")
    city = (Concept("city", "New York", 3, 11),)
    assert read_corpus(words) == [Utterance("to New York", None, city), Utterance("hi")]
    write("Label.txt", "go ", "greet")
    assert read_corpus(tmp_path) == [Utterance("to New York", "go", city), Utterance("hi", "greet")]


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("seq.out", ["O", "O"], r"seq\.out:2: 1 tags for the 2 words of .*seq\.in:2"),
        ("seq.out", ["O", "O city"], r"seq\.out:2: 'city' is not a tag"),
        ("label", ["greet"], r"label:2: the file has 1 lines, but seq\.in has 2"),
        ("label", ["", "go"], "label:1: no intent"),
    ],
)
def test_files_that_disagree(write, tmp_path, name, lines, message):
    write("seq.in", "hi", "to Lyon")
    write("seq.out", "O", "O B-city")
    write(name, *lines)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path)


def test_missing_files(write, tmp_path):
    with pytest.raises(InputError, match=r"no seq\.in"):
        read_corpus(tmp_path)
    with pytest.raises(InputError, match=r"no seq\.out"):
        read_corpus(write("seq.in", "hi"))
