import os
from collections import UserString
from itertools import count, islice

import pytest

from fstslu import FstsluError
from fstslu.batch.workers import open_workers


def test_the_model_is_sent_once_and_little_is_read_ahead():
    def use(model, item):
        model.used = getattr(model, "used", 0) + 1
        return item, os.getpid(), model.used

    numbers = count()
    with open_workers(2) as workers:
        results = workers.map(use, UserString("model"), numbers)
        found = list(islice(results, 200))
        results.close()
    assert [item for item, _, _ in found] == list(range(200))
    assert next(numbers) <= 256
    # Each copy of the model is used for the first time once.
    assert sum(used == 1 for _, _, used in found) == len({pid for _, pid, _ in found} - {os.getpid()})


def test_results_come_before_an_error_of_the_input():
    def items():
        yield from range(3)
        raise FstsluError("truncated")

    found = []
    with open_workers(2) as workers, pytest.raises(FstsluError, match="truncated"):
        for result in workers.map(lambda model, item: item, "model", items()):
            found.append(result)
    assert found == [0, 1, 2]
