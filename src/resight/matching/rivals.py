"""Scoring against rivals: a likeness counts only as far as it stands out from that of the others who were there."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from resight.embedding.points import OperatingPoints
from resight.matching.looks import NO_CAMERA, Looks, Numbers, likeness
from resight.vectors import Vectors, row_blocks

RIVALS = 4  # on each side. So few that someone who passes all day does not count as a crowd.
OWN_VISIT = 1.8  # how fast a rival fades as their likeness to the one they rival nears `same_person`
FEW_PEOPLE = 7  # cameras that have seen this many leave half as much room for a look-alike whom they have not
USUAL_CAMERAS = 3  # each camera beyond these is one more chance for a stranger to match
SAME_CAMERA = 0.1  # what sharing a camera adds to a cosine

Mask = NDArray[np.bool_]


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
        pressures, the_rest = np.empty(len(alike), np.float32), np.array([unseen], np.float32)
        for block in row_blocks(len(alike), len(with_query), 1 << 20):
            some = candidates.take(block)
            with_them = likeness(some, rivals)
            third = (rivals.visits != some.visits[:, None]) & (rivals.visits != query.visits)
            forward = backward = self.pressure(with_query, with_them, third & (rivals.cameras == some.cameras[:, None]))
            if query.cameras[0] != NO_CAMERA:
                near = rivals.cameras == query.cameras
                backward = self.pressure(with_them[:, near], with_query[near], third[:, near])
            pressures[block] = forward + backward + 2 * self.pressure(the_rest, the_rest, np.True_)
        return self.combined(alike, pressures, query.cameras, candidates.cameras)

    def pressure(self, with_asker: Vectors, with_target: Vectors, eligible: Mask | np.bool_) -> Vectors:
        """(..., N) -> (...): the weight of the asker's best few rivals for a target, less the target's own visits."""
        perhaps_own = self.points.same_person - self.points.softness
        strengths = with_asker - OWN_VISIT * np.maximum(with_target - perhaps_own, 0)
        strengths = np.where(eligible, strengths, -np.inf)
        if strengths.shape[-1] > RIVALS:
            strengths = np.partition(strengths, -RIVALS)[..., -RIVALS:]
        return np.asarray(np.exp((strengths - self.points.same_person) / self.points.softness).sum(-1))

    def combined(self, alike: Vectors, pressures: Vectors, asking: Numbers, asked: Numbers) -> Vectors:
        """The scores of pairs, from their likeness, the sum of both sides' pressure, and their cameras."""
        photo = asking == NO_CAMERA
        people = (self._seen(asked) + self._seen(np.where(photo, asked, asking))) / 2
        look_alike = 1 / (1 + (people / FEW_PEOPLE) ** 2)
        # A photo may be from the candidate's camera, which matters more the more people that has seen.
        shared_camera = np.where(photo, 1 - look_alike, asking == asked)
        allowance = SAME_CAMERA * shared_camera + self._many_cameras
        return np.asarray(alike - self.points.softness * np.log(pressures + look_alike) - allowance, np.float32)

    def _seen(self, cameras: Numbers) -> NDArray[np.float64]:
        return self._people[np.minimum(cameras, len(self._people) - 1)]
