import numpy as np
import pytest

from fstslu import FstsluError
from fstslu.scoring.significance import Difference, paired_bootstrap


def test_the_interval_is_that_of_resampling_utterances_one_by_one():
    random = np.random.default_rng(1)
    sizes = random.integers(0, 5, 300)
    first, second = random.binomial(sizes, 0.1), random.binomial(sizes, 0.2)
    drawn = random.integers(0, 300, (10_000, 300))
    low, high = np.percentile(100 * (first - second)[drawn].sum(1) / sizes[drawn].sum(1), [2.5, 97.5])
    found = paired_bootstrap(first, second, sizes)
    assert found.difference == pytest.approx(100 * (first - second).sum() / sizes.sum())
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.25)
    assert found.significant


def test_errors_that_both_systems_make_add_no_doubt():
    found = paired_bootstrap([0, 3, 1], [0, 3, 1], [2, 3, 1])
    assert found == Difference(0, 0, 0)
    assert not found.significant


def test_one_better_utterance_is_not_significant():
    assert not paired_bootstrap([0] * 50, [1] + [0] * 49, [1] * 50).significant


def test_references_without_concepts_divide_by_one():
    assert paired_bootstrap([1], [0], [0]) == Difference(100, 100, 100)


@pytest.mark.parametrize("counts", [([], [], []), ([1], [1, 2], [1, 2])])
def test_counts_that_do_not_pair_are_refused(counts):
    with pytest.raises(FstsluError):
        paired_bootstrap(*counts)
