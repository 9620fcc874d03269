"""How often the decision is right on labelled descriptors, with half of the people absent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.embedding.points import MATCH, OperatingPoints
from resight.matching.calibration import Calibration, statistics_of
from resight.matching.looks import Looks, Numbers, likeness
from resight.matching.rivals import Rivalry
from resight.vectors import Vectors

SEARCHES, AT_ONCE = 600, 100  # in all, and in each gallery that is drawn
MOST_TRACKLETS, CANDIDATES = 2048, 8
FALSE_RATE = 0.05  # the aim


@dataclass(frozen=True)
class Trial:
    """Searches by id, each with its best result from another camera."""

    points: OperatingPoints
    scores: NDArray[Any]
    right: NDArray[np.bool_]
    present: NDArray[np.bool_]  # whether another camera holds the person

    @property
    def false(self) -> float:
        """The percentage of searches for someone absent that match anything."""
        return 100 * float(self._matched[~self.present].mean())

    @property
    def found(self) -> float:
        """The percentage of the other searches whose first match is right."""
        return 100 * float((self._matched & self.right)[self.present].mean())

    @property
    def _matched(self) -> NDArray[np.bool_]:
        return np.asarray(self.points.probability(self.scores) >= MATCH)

    def cautious_points(self) -> OperatingPoints:
        """Raised, if need be, until few enough strangers match. Never lowered: unseen people are harder than these."""
        excess = np.quantile(self.scores[~self.present], 1 - FALSE_RATE) - self.points.score_at(MATCH)
        return self.points.model_copy(update={"even": round(self.points.even + max(float(excess), 0), 4)})


def trial(vectors: Vectors, people: Sequence[Any], cameras: Sequence[Any], points: OperatingPoints) -> Trial | None:
    """From raw descriptors. None unless two people or more are each in several cameras."""
    who, where = (np.unique(labels, return_inverse=True)[1] for labels in (people, cameras))
    travellers = np.flatnonzero(np.bincount(np.unique([who, where], axis=1)[0]) > 1)
    if len(travellers) < 2:
        return None
    rng, outcomes = np.random.default_rng(0), list[tuple[float, bool, bool]]()
    while len(outcomes) < SEARCHES:
        order = rng.permutation(travellers)
        order = order[: max(2, np.searchsorted(np.bincount(who)[order].cumsum(), MOST_TRACKLETS))]
        asking = rng.choice(where[who == order[0]])
        askers = order[np.isin(order, who[where == asking])]
        held = np.isin(who, order) & ((where == asking) | ~np.isin(who, askers[rng.integers(2) :: 2]))
        if (where[held] != asking).any():
            outcomes += _searches(vectors[held], who[held], where[held], asking, askers[:AT_ONCE], points)
    return Trial(points, *map(np.array, zip(*outcomes, strict=True)))


def _searches(
    vectors: Vectors, who: Numbers, where: Numbers, asking: int, askers: Numbers, points: OperatingPoints
) -> Iterator[tuple[float, bool, bool]]:
    statistics = statistics_of(vectors, where.tolist(), points.same_person)
    calibrated = Calibration(statistics, vectors.shape[1]).apply(vectors, where)
    gallery = Looks(np.arange(len(who)), where, np.zeros_like(where), calibrated)
    rivalry = Rivalry(points, {camera: seen.people for camera, seen in statistics.items()})
    elsewhere = gallery.take(where != asking)
    for person in askers:
        query = gallery.take(np.flatnonzero((who == person) & (where == asking))[:1])
        candidates = elsewhere.take(np.argsort(-likeness(query, elsewhere)[0])[:CANDIDATES])
        scores = rivalry.scores(query, candidates, gallery)
        yield float(scores.max()), who[candidates.visits[scores.argmax()]] == person, person in who[elsewhere.visits]
