"""How far a difference between two models could be the luck of who was scored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

DRAWS = 2000


class Difference(NamedTuple):
    mean: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.1f} ({self.low:+.1f} to {self.high:+.1f})"


def paired_difference(values: ArrayLike, control: ArrayLike, people: Sequence[str]) -> Difference:
    """The mean of `values - control`, which are two models' figures for the same queries, with its interval.

    One person's queries succeed and fail together, so the bootstrap draws whole people, the same for both models.
    """
    differences = np.asarray(values, float) - np.asarray(control, float)
    person = np.unique(people, return_inverse=True)[1]
    sums, counts = np.bincount(person, differences), np.bincount(person)
    drawn = np.random.default_rng(0).integers(len(sums), size=(DRAWS, len(sums)))
    low, high = np.quantile(sums[drawn].sum(1) / counts[drawn].sum(1), [0.025, 0.975]).tolist()
    return Difference(float(differences.mean()), low, high)
