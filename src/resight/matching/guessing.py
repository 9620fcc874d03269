"""Guessing who is who with no labels, from descriptors whose scale is not known yet."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.matching.calibration import calibrated
from resight.matching.grouping import Groups
from resight.matching.looks import Numbers
from resight.vectors import Vectors, unit

# Two visits to one camera are measured against the halves of each visit, by the share of those that are less alike.
RETURN, DOUBT = 0.15, 0.04
PARTNER = 2 / 3  # of the way from a usual runner-up to a good match: not everyone passes both cameras


class Known(NamedTuple):
    """What is certain about N visits before any descriptor is looked at."""

    cameras: Numbers
    people: Numbers  # the same for those that a case confirms
    apart: NDArray[np.bool_]  # (N, N): on screen at once, or rejected

    def take(self, chosen: NDArray[np.bool_]) -> Known:
        return Known(self.cameras[chosen], self.people[chosen], self.apart[np.ix_(chosen, chosen)])


class Guess(NamedTuple):
    people: Numbers  # a label for each visit
    cosines: Vectors  # (N, N), calibrated
    doubtful: NDArray[np.bool_]  # (N, N): not joined, yet too alike to be taken for two people


def guess_people(halves: Vectors, known: Known, share: float) -> Guess:
    """From (N, 2, D) raw descriptors of each visit's earlier and later frames.

    Returns to one camera are joined first. Of the mutual best matches across cameras, the surest `share` follow.
    """
    cameras, groups = known.cameras, _groups_of(known)
    halves = calibrated(unit(halves).reshape(-1, halves.shape[2]), cameras.repeat(2).tolist(), 1).reshape(halves.shape)
    vectors, beside = unit(halves.sum(1)), cameras[:, None] == cameras
    cosines, within = vectors @ vectors.T, (halves[:, 0] * halves[:, 1]).sum(1)
    low, usual = np.quantile(within, [DOUBT, max(RETURN, 1 - 1.5 * share)])
    _join_returns(groups, cosines, beside, usual)
    leaders = np.array([groups.leader(n) for n in range(len(cameras))])
    means = unit(((leaders[:, None] == leaders) & beside) @ vectors)
    firsts = np.unique([leaders, cameras], axis=1, return_index=True)[1]
    sides = [firsts[cameras[firsts] == camera] for camera in np.unique(cameras)]
    pairs = sorted(pair for a, b in combinations(sides, 2) for pair in _mutual_best(means, a, b))[::-1]
    for _, a, b in pairs[: round(share * len(pairs))]:
        if set(cameras[groups.members(a)]).isdisjoint(cameras[groups.members(b)]):
            groups.join(a, b)
    people = np.unique([groups.leader(n) for n in range(len(cameras))], return_inverse=True)[1]
    return Guess(people, cosines, (cosines > low) & beside & ~known.apart & (people[:, None] != people))


def _groups_of(known: Known) -> Groups:
    groups, firsts = Groups(), dict[int, int]()
    for n, person in enumerate(known.people.tolist()):
        groups.join(firsts.setdefault(person, n), n)
    for a, b in np.argwhere(known.apart).tolist():
        groups.separate(a, b)
    return groups


def _join_returns(groups: Groups, cosines: Vectors, beside: NDArray[np.bool_], usual: float) -> None:
    """Two visits to one camera are one person's if they are more alike than `usual`."""
    a, b = np.nonzero(np.triu((cosines > usual) & beside, 1))
    pairs = zip((cosines[a, b] - usual).tolist(), a.tolist(), b.tolist(), strict=True)
    groups.grow(pairs, lambda first, second: float(cosines[np.ix_(first, second)].mean() - usual))


def _mutual_best(vectors: Vectors, a: Numbers, b: Numbers) -> list[tuple[float, int, int]]:
    """Each pair with its lead over the next best on either side."""
    if min(len(a), len(b)) < 2:
        return []
    cosines = vectors[a] @ vectors[b].T
    seconds = np.sort(cosines, 1)[:, -2], np.sort(cosines, 0)[-2]
    leads = cosines - np.maximum.outer(*seconds)
    if not (mutual := leads > 0).any():
        return []
    least = np.interp(PARTNER, [0, 1], [np.median(np.concatenate(seconds)), np.quantile(cosines[mutual], 0.75)])
    return [(float(leads[i, j]), int(a[i]), int(b[j])) for i, j in np.argwhere(mutual & (cosines >= least))]
