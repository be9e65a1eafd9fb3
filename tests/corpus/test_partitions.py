import pytest

from fstslu.corpus import read_corpus
from fstslu.errors import FstsluWarning, InputError


@pytest.fixture
def texts(write):
    def texts(partitions, **options):
        rows = ({"text": str(n), "partition": name} for n, name in enumerate(partitions))
        return "".join(utterance.text for utterance in read_corpus(write("a.jsonl", *rows), **options))

    return texts


def test_mixed_file_gives_only_training_rows_and_says_so(texts):
    with pytest.warns(FstsluWarning, match=r"mixes test \(1\), train \(2\); reading only train"):
        assert texts(["test", "train", "train"]) == "12"


@pytest.mark.filterwarnings("error")
def test_choosing(texts):
    assert texts(["test", "train", "validation"], prefer="dev") == "2"
    assert texts(["test", "train"], partition="test") == "0"
    assert texts(["test", "train"], partition="all") == "01"
    assert texts(["dev", "dev"], prefer="test") == "01"


@pytest.mark.parametrize(
    ("partitions", "options", "message"),
    [
        (["train", "test"], {"prefer": "dev"}, "no 'dev' partition"),
        (["test"], {"partition": "train"}, r"the file has test \(1\)"),
        (["train", None, "test"], {"prefer": "train"}, ':2: "partition" is missing'),
    ],
)
def test_impossible_choice(texts, partitions, options, message):
    with pytest.raises(InputError, match=message):
        texts(partitions, **options)
