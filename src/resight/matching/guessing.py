"""Guessing who is who with no labels, from descriptors whose scale is not known yet."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.matching.calibration import calibrated
from resight.matching.grouping import Groups
from resight.matching.looks import Numbers
from resight.vectors import Vectors, unit


class Known(NamedTuple):
    """What is certain about N visits before any descriptor is looked at."""

    cameras: Numbers
    people: Numbers  # the same for those that a case confirms
    apart: NDArray[np.bool_]  # (N, N): on screen at once, or rejected

    def take(self, chosen: NDArray[np.bool_]) -> "Known":
        return Known(self.cameras[chosen], self.people[chosen], self.apart[np.ix_(chosen, chosen)])


def guess_people(halves: Vectors, known: Known, share: float) -> Numbers:
    """A label for each visit, from (N, 2, D) raw descriptors of its earlier and its later frames.

    Returns to one camera are joined first. Of the mutual best matches across cameras, the surest `share` follow.
    """
    cameras, groups = known.cameras, _groups_of(known)
    halves = calibrated(unit(halves).reshape(-1, halves.shape[2]), cameras.repeat(2).tolist(), 1).reshape(halves.shape)
    vectors = unit(halves.sum(1))
    _join_returns(groups, vectors @ vectors.T, cameras, float(np.median((halves[:, 0] * halves[:, 1]).sum(1))))
    leaders = np.array([groups.leader(n) for n in range(len(cameras))])
    means = unit(((leaders[:, None] == leaders) & (cameras[:, None] == cameras)) @ vectors)
    firsts = np.unique([leaders, cameras], axis=1, return_index=True)[1]
    sides = [firsts[cameras[firsts] == camera] for camera in np.unique(cameras)]
    pairs = sorted(pair for a, b in combinations(sides, 2) for pair in _mutual_best(means, a, b))[::-1]
    for _, a, b in pairs[: round(share * len(pairs))]:
        if set(cameras[groups.members(a)]).isdisjoint(cameras[groups.members(b)]):
            groups.join(a, b)
    return np.unique([groups.leader(n) for n in range(len(cameras))], return_inverse=True)[1]


def _groups_of(known: Known) -> Groups:
    groups, firsts = Groups(), dict[int, int]()
    for n, person in enumerate(known.people.tolist()):
        groups.join(firsts.setdefault(person, n), n)
    for a, b in np.argwhere(known.apart).tolist():
        groups.separate(a, b)
    return groups


def _join_returns(groups: Groups, cosines: Vectors, cameras: Numbers, usual: float) -> None:
    """Two visits to one camera are one person's if they are more alike than the halves of a `usual` visit."""
    a, b = np.nonzero(np.triu((cosines > usual) & (cameras[:, None] == cameras), 1))
    pairs = zip((cosines[a, b] - usual).tolist(), a.tolist(), b.tolist(), strict=True)
    groups.grow(pairs, lambda first, second: float(cosines[np.ix_(first, second)].mean() - usual))


def _mutual_best(vectors: Vectors, a: Numbers, b: Numbers) -> list[tuple[float, int, int]]:
    """Each pair with its lead over the next best on either side."""
    if min(len(a), len(b)) < 2:
        return []
    cosines = vectors[a] @ vectors[b].T
    leads = cosines - np.maximum(np.sort(cosines, 1)[:, -2:-1], np.sort(cosines, 0)[-2])
    return [(float(leads[i, j]), int(a[i]), int(b[j])) for i, j in np.argwhere(leads > 0)]
