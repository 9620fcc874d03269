"""Descriptors with what else is known of their pictures, and how alike two of them are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.vectors import Vectors, unit

NO_CAMERA = -1
SHARED_FLAW = 0.2  # what being both grey, both tiny or both cut off adds to two strangers' cosine

Numbers = NDArray[np.int64]


class Looks(NamedTuple):
    """Columns. They may have leading axes, which then stand for separate sets."""

    visits: Numbers
    cameras: Numbers
    flaws: Numbers
    vectors: Vectors  # calibrated

    def take(self, chosen: Any) -> Looks:
        return Looks(*(column[chosen] for column in self))

    def by_visit(self) -> Looks:
        """One row for each visit, in the order of their ids."""
        order = np.argsort(self.visits, kind="stable")
        _, starts, counts = np.unique(self.visits[order], return_index=True, return_counts=True)
        each = self.take(order[starts])
        for n in np.flatnonzero(counts > 1):
            own = order[starts[n] : starts[n] + counts[n]]
            each.vectors[n], each.flaws[n] = unit(self.vectors[own].mean(0)), np.bitwise_and.reduce(self.flaws[own])
        return each


def likeness(a: Looks, b: Looks) -> Vectors:
    """(..., N, M) cosines, less what a shared flaw adds."""
    shared = a.flaws[..., None] & b.flaws[..., None, :] != 0
    return np.asarray(a.vectors @ b.vectors.swapaxes(-1, -2) - np.float32(SHARED_FLAW) * shared)
