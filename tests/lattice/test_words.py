import math
from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pytest

from fstslu import FstsluError, FstsluWarning, from_nbest, from_sausage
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
        (from_nbest, [{"text": "a", "score": np.float32("inf")}], "finite number"),
        (from_nbest, [{"text": "a", "score": np.True_}], "finite number"),
        (from_nbest, [{"text": "a", "confidence": 228.5}], "from 0 to 1"),
        (from_nbest, [{"text": "a", "confidence": 0}], "above 0"),
        (from_nbest, [{"text": "a", "confidence": 1}, {"text": "b"}], 'entry 2 .* its "confidence"'),
        (from_nbest, [{"text": "a", "am_score": -1}], '"am_score", whose scale is unknown'),
        (from_nbest, [{"text": "a", "scroe": -1}], '"scroe", whose scale is unknown'),
        (from_nbest, ["a"], 'needs a "text"'),
        (from_sausage, [[["a", -1]]], "negative"),
        (from_sausage, [[["a", 0]]], "above 0"),
    ],
)
def test_bad_recogniser_output_is_named(read, given, cause):
    with pytest.raises(FstsluError, match=cause):
        read(given)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("key", "written"),
    [
        *((key, float) for key in ("confidence", "Probability")),
        *((key, math.log) for key in ("Score", "log_prob")),
        ("cost", lambda share: -math.log(share)),
    ],
)
def test_other_names_for_a_score(key, written):
    shares = {"a": 0.1, "b": 0.9}
    lattice = from_nbest([{"text": text, key: written(it), "words": []} for text, it in shares.items()])
    assert strings_of(lattice, 5) == pytest.approx(shares, rel=1e-4)


def test_a_second_score_is_pointed_out():
    entries = [{"text": "a", "confidence": 0.1, "score": 0}, {"text": "b", "confidence": 0.9, "score": 0}]
    with pytest.warns(FstsluWarning, match='by "score" alone, not by "confidence"'):
        assert strings_of(from_nbest(entries), 5) == pytest.approx({"a": 0.5, "b": 0.5})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble, np.int8, np.uint8, np.int64])
def test_numpy_scalars(kind):
    listed = from_nbest([{"text": "a", "score": kind(1)}, {"text": np.str_("b"), "score": kind(2)}])
    assert strings_of(listed, 5)["a"] == pytest.approx(1 / (1 + math.e), rel=1e-5)
    sausage = from_sausage([[("a", kind(1)), ("b", kind(3))]])
    assert strings_of(sausage, 5) == pytest.approx({"a": 0.25, "b": 0.75}, rel=1e-5)
