"""Scoring against rivals: a likeness counts only as far as it stands out from that of the others who were there."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from resight.embedding.points import OperatingPoints
from resight.matching.looks import NO_CAMERA, Looks, Numbers, likeness
from resight.vectors import Vectors, row_blocks

RIVALS = 4  # people on each side,
RIVAL_VISITS = 12  # among this many of the likest visits
OWN_VISIT = 1.8  # how fast a rival fades as their likeness to the one they rival nears `same_person`
FEW_PEOPLE = 7  # cameras that have seen this many leave half as much room for a look-alike whom they have not
USUAL_CAMERAS = 3  # each camera beyond these is one more chance for a stranger to match
SAME_CAMERA = 0.1  # what sharing a camera adds to a cosine

Mask = NDArray[np.bool_]
Among = Callable[[Numbers], Vectors]  # from (..., K) rivals to their (..., K, K) likeness


class Rivalry:
    """The rule for one gallery. `people` says how many each of its cameras has seen."""

    def __init__(self, points: OperatingPoints, people: Mapping[int, float]) -> None:
        self.points = points
        self._people = np.zeros(max(people, default=0) + 2)  # the last is for any other camera
        self._people[list(people)] = list(people.values())
        self._many_cameras = math.log(max(len(people) / USUAL_CAMERAS, 1)) / points.slope

    def scores(self, query: Looks, candidates: Looks, rivals: Looks, unseen: float = -np.inf) -> Vectors:
        """Of each candidate for a query of one row. Swapping the two gives the same score.

        `rivals` are the gallery's visits. If they are only its likeliest, the rest have at most the likeness `unseen`.
        """
        [alike], [with_query] = likeness(query, candidates), likeness(query, rivals)
        pressures, near = np.empty(len(alike), np.float32), rivals.cameras == query.cameras
        the_rest = self._weights(self._strengths(unseen, unseen))

        def among(chosen: Numbers) -> Vectors:
            return likeness(few := rivals.take(chosen), few)

        for block in row_blocks(len(alike), max(len(with_query), RIVAL_VISITS * rivals.vectors.shape[1]), 1 << 20):
            some = candidates.take(block)
            with_them = likeness(some, rivals)
            third = (rivals.visits != some.visits[:, None]) & (rivals.visits != query.visits)
            there = rivals.cameras == some.cameras[:, None]
            forward = backward = self.pressure(with_query, with_them, third & there, among)
            if query.cameras[0] != NO_CAMERA:
                backward = self.pressure(with_them, with_query, third & near, among)
            pressures[block] = forward + backward + 2 * the_rest
        return self.combined(alike, pressures, query.cameras, candidates.cameras)

    def pressure(self, with_asker: Vectors, with_target: Vectors, eligible: Mask, among: Among) -> Vectors:
        """(..., N) -> (...): the weight of the asker's best few rivals for a target. One person's visits count once."""
        strengths = np.where(eligible, self._strengths(with_asker, with_target), -np.inf)
        best = np.argsort(-strengths)[..., :RIVAL_VISITS]
        firsts = ~np.tril(among(best) >= self.points.same_person, -1).any(-1)
        counted = firsts & (firsts.cumsum(-1) <= RIVALS)
        return np.asarray((self._weights(np.take_along_axis(strengths, best, -1)) * counted).sum(-1))

    def combined(self, alike: Vectors, pressures: Vectors, asking: Numbers, asked: Numbers) -> Vectors:
        """The scores of pairs, from their likeness, the sum of both sides' pressure, and their cameras."""
        photo = asking == NO_CAMERA
        people = (self._seen(asked) + self._seen(np.where(photo, asked, asking))) / 2
        look_alike = 1 / (1 + (people / FEW_PEOPLE) ** 2)
        # A photo may be from the candidate's camera, which matters more the more people that has seen.
        shared_camera = np.where(photo, 1 - look_alike, asking == asked)
        allowance = SAME_CAMERA * shared_camera + self._many_cameras
        return np.asarray(alike - self.points.softness * np.log(pressures + look_alike) - allowance, np.float32)

    def _strengths(self, with_asker: Vectors | float, with_target: Vectors | float) -> Vectors:
        """A rival fades who may be the target, on another visit."""
        excess = np.subtract(with_target, self.points.same_person - self.points.softness)
        return np.asarray(with_asker - OWN_VISIT * np.maximum(excess, 0))

    def _weights(self, strengths: Vectors) -> Vectors:
        return np.exp((strengths - self.points.same_person) / self.points.softness)

    def _seen(self, cameras: Numbers) -> NDArray[np.float64]:
        return self._people[np.minimum(cameras, len(self._people) - 1)]
