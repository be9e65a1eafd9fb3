"""Sausages and oracles, against every path of small lattices."""

import math
from collections import Counter
from random import Random

import pytest

from fstslu import WordLattice, from_nbest, from_sausage
from fstslu.lattice.links import Links
from fstslu.lattice.views import WordView


def random_lattice(random):
    pairs = [(at, at + 1) for at in range(4)] + [sorted(random.sample(range(5), 2)) for _ in range(5)]
    words = ["a", "b", "c", "isn't", ""]
    return WordLattice.from_pieces([(*it, random.choice(words), 3 * random.random()) for it in pairs], 4)


def paths_of(lattice):
    links = Links.of(lattice)
    return [(links.spell(arcs).split(), cost) for cost, arcs in links.graph.paths()]


def distance(first, second):
    if not first or not second:
        return len(first) + len(second)
    paired = distance(first[1:], second[1:]) + (first[0] != second[0])
    return min(paired, distance(first[1:], second) + 1, distance(first, second[1:]) + 1)


@pytest.mark.parametrize("seed", range(30))
def test_the_oracle_is_the_cheapest_of_the_nearest_paths(seed):
    random = Random(seed)
    lattice, said = random_lattice(random), random.choices(["a", "b", "isn't", "z"], k=random.randrange(5))
    paths = paths_of(lattice)
    nearest, _ = min(paths, key=lambda path: distance(path[0], said))
    assert WordView(lattice).oracle(" ".join(said), []) == {
        "text": " ".join(nearest),
        "errors": distance(nearest, said),
        "best_errors": distance(paths[0][0], said),
        "length": len(said),
    }


@pytest.mark.parametrize("seed", range(30))
def test_a_sausage_and_the_posteriors_keep_each_words_expected_count(seed):
    lattice = random_lattice(Random(seed))
    paths, expected, aligned, listed = paths_of(lattice), Counter(), Counter(), Counter()
    total = sum(math.exp(-cost) for _, cost in paths)
    for words, cost in paths:
        for word in words:
            expected[word] += math.exp(-cost) / total
    view = WordView(lattice)
    for position in view.sausage(0)["sausage"]:
        assert sum(share for _, share in position) == pytest.approx(1, abs=1e-4)
        aligned.update({word: share for word, share in position if word})
    for row in view.posteriors(0)["words"]:
        listed[row["word"]] += row["posterior"]
    assert listed == pytest.approx(expected, abs=1e-4)
    # Only a fourth word in a row that the best path lacks finds no room.
    assert aligned == pytest.approx(expected, abs=0.05)
    assert view.info()["paths"] == len(paths)


def test_a_sausage_lines_up_words_after_a_missing_one():
    texts = {"for a cheap meal": 0.5, "for cheap meal": 0.3, "for a cheap deal please": 0.2}
    lattice = from_nbest([{"text": text, "score": math.log(share)} for text, share in texts.items()])
    positions = [
        [["for", 1.0]],
        [["a", 0.7], ["", 0.3]],
        [["cheap", 1.0]],
        [["meal", 0.8], ["deal", 0.2]],
        [["", 0.8], ["please", 0.2]],
    ]
    found = WordView(lattice).sausage(0)["sausage"]
    assert found[:3] == positions[:3]
    assert WordView(from_sausage(positions)).sausage(0)["sausage"] == positions
