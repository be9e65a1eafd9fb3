import pytest

from fstslu.corpus import Utterance
from fstslu.errors import InputError
from fstslu.scoring import pair_by_id


def side(name, ids):
    return [Utterance(f"{name}{n}", id=key, place=f"{name}:{n}") for n, key in enumerate(ids, 1)]


@pytest.mark.parametrize(
    ("expected", "found", "pairs"),
    [([0, "b"], ["b", "0"], ["r1h2", "r2h1"]), ([None, None], [None, None], ["r1h1", "r2h2"])],
)
def test_pairs(expected, found, pairs):
    assert [r.text + h.text for r, h in pair_by_id(side("r", expected), side("h", found))] == pairs


@pytest.mark.parametrize(
    ("expected", "found", "message"),
    [
        ("abc", "ad", "r:2: the ids do not match: no hypothesis for ids 'b', 'c'; no reference for id 'd'"),
        ("ab", "aba", "h:3: more than one hypothesis has id 'a'"),
        ("a", [None], "h:1: hypothesis 1 has no id"),
        ([None, None], [None], "2 references but 1 hypotheses"),
        (range(12), [], "'9' and 2 more"),
    ],
)
def test_mismatch(expected, found, message):
    with pytest.raises(InputError, match=message):
        pair_by_id(side("r", expected), side("h", found))
