"""The yardstick for start-up time: a process that calls one cached Numba function."""

import numba
import numpy as np


@numba.njit(cache=True)
def total(numbers: np.ndarray) -> float:
    result = 0.0
    for number in numbers:
        result += number
    return result


if __name__ == "__main__":
    print(total(np.ones(3)))
