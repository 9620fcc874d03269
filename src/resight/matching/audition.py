"""Which of two models suits a site better, judged with no labels on visits that neither was trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.embedding.points import MATCH, POSSIBLE, OperatingPoints
from resight.matching.calibration import Calibration, statistics_of
from resight.matching.guessing import Known
from resight.matching.looks import Looks
from resight.matching.rivals import Mask, Rivalry
from resight.vectors import Vectors

FEWEST = 4  # held-out visits with a partner, from which a verdict is drawn


class Entrant(NamedTuple):
    """One model's raw descriptors."""

    points: OperatingPoints
    visits: Vectors  # (N, D)
    stills: Vectors  # (N, K, D), of single crops


class Audition(NamedTuple):
    visits: int  # held out, and with a partner in another camera
    before: float  # the mean of one over the partner's rank, in percent
    after: float
    error: float  # the standard error of the difference


def audition(old: Entrant, new: Entrant, known: Known, held_out: Mask) -> Audition:
    """Whole visits settle who is who. The harder task is then to find that partner with one crop on each side."""
    chances, cosines = zip(*(_views(entrant, known, held_out) for entrant in (old, new)), strict=True)
    merits = []
    for n, visit in enumerate(np.flatnonzero(held_out)):
        tasks = []
        for camera in set(known.cameras.tolist()) - {known.cameras[visit]}:
            there = known.cameras == camera
            confirmed = known.people[there] == known.people[visit]
            partners = confirmed | _undisputed(*(chance[n, there] for chance in chances)) & ~known.apart[visit, there]
            if partners.any():
                tasks.append([_reciprocal_rank(stills[n][..., there], partners) for stills in cosines])
        merits += [np.mean(tasks, axis=0)] if tasks else []
    if len(merits) < FEWEST:
        return Audition(len(merits), 0, 0, 0)
    before, after = 100 * np.transpose(merits)
    error = np.std(after - before, ddof=1) / np.sqrt(len(merits))
    return Audition(len(merits), float(before.mean()), float(after.mean()), float(error))


def _views(entrant: Entrant, known: Known, held_out: Mask) -> tuple[NDArray[np.float64], Vectors]:
    """Against every visit: each held-out one's probabilities, and the (K, K, N) cosines of single crops."""
    cameras, points = known.cameras, entrant.points
    statistics = statistics_of(entrant.visits, cameras.tolist(), points.same_person)
    calibration = Calibration(statistics, entrant.visits.shape[1])
    site = Looks(np.arange(len(cameras)), cameras, np.zeros_like(cameras), calibration.apply(entrant.visits, cameras))
    rivalry = Rivalry(points, {camera: seen.people for camera, seen in statistics.items()})
    scores = [rivalry.scores(site.take([visit]), site, site) for visit in np.flatnonzero(held_out)]
    stills = np.stack([calibration.apply(crops, cameras) for crops in entrant.stills.swapaxes(0, 1)])
    return points.probability(scores), np.einsum("ahd,bnd->habn", stills[:, held_out], stills, optimize=True)


def _undisputed(first: NDArray[np.float64], second: NDArray[np.float64]) -> Mask:
    """Of one camera's visits, those that either model matches, unless the other plainly matches someone else."""

    def backed(own: NDArray[np.float64], other: NDArray[np.float64]) -> Mask:
        return np.asarray((own >= MATCH) & ((other >= POSSIBLE) | (other.max() < MATCH)))

    return backed(first, second) | backed(second, first)


def _reciprocal_rank(cosines: Vectors, partners: Mask) -> float:
    ahead = cosines[..., ~partners] >= cosines[..., partners].max(-1, keepdims=True)
    return float(np.mean(1 / (1 + ahead.sum(-1))))
