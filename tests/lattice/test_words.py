import math
from collections import Counter
from itertools import product
from random import Random

import pytest

from fstslu import FstsluError, from_nbest, from_sausage
from fstslu.text import words_of


def strings_of(lattice, count):
    return {
        " ".join(lattice.words[label - 1].word for label in labels): math.exp(-cost)
        for labels, cost in lattice.strings(count)
    }


@pytest.mark.parametrize("seed", range(10))
def test_strings_sum_their_paths(seed):
    random = Random(seed)
    slots = [[[word, random.random()] for word in random.sample(["a", "b", "", "a-b"], 3)] for _ in range(3)]
    expected = Counter()
    for path in product(*slots):
        expected[" ".join(words_of(" ".join(word for word, _ in path)))] += math.prod(p for _, p in path)
    total = expected.total()
    shares = {string: mass / total for string, mass in expected.items()}
    assert strings_of(from_sausage(slots), 100) == pytest.approx(shares, rel=1e-4)


def test_hypotheses_with_the_same_words_merge():
    lattice = from_nbest([{"text": "To Lyon.", "score": -1}, {"text": "to lyon", "score": -1}])
    assert strings_of(lattice, 5) == pytest.approx({"to lyon": 1.0})


def test_brackets_stay_text_in_openfst():
    fst = from_nbest([{"text": "[noise] <s> ]"}]).fst
    assert list(fst.paths(input_token_type=fst.input_symbols()).istrings()) == ["noise s"]


@pytest.mark.parametrize(
    ("read", "given", "cause"),
    [
        (from_nbest, [{"text": "a", "score": math.nan}], "finite number"),
        (from_nbest, ["a"], 'needs a "text"'),
        (from_sausage, [[["a", -1]]], "negative"),
        (from_sausage, [[["a", 0]]], "above 0"),
    ],
)
def test_bad_recogniser_output_is_named(read, given, cause):
    with pytest.raises(FstsluError, match=cause):
        read(given)
