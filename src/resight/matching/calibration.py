"""Camera calibration: take from each descriptor what its camera adds to everyone. It needs no labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.vectors import Vectors, unit

SAMPLE = 256  # tracklets that stand for a camera
CAMERA_PRIOR = 10  # people that a camera must see before its own mean counts as much as the site's
SITE_PRIOR = 15  # people that a site must see before half of its mean is taken off


@dataclass(frozen=True)
class CameraStatistics:
    mean: Vectors  # over people, not tracklets
    people: float  # how many different ones the mean stands on


def camera_statistics(sample: Vectors, same_person: float) -> CameraStatistics:
    """Look-alikes share one vote, so that someone who passes a hundred times still counts once."""
    alike = sample @ sample.T >= min(same_person, 0.999)
    weights = np.asarray(1 / np.maximum(alike.sum(1), 1), np.float32)
    return CameraStatistics(weights @ sample / weights.sum(), float(weights.sum()))


class Calibration:
    """Each camera's mean, drawn towards the site's where it rests on few people, and that towards zero."""

    def __init__[T: Hashable](self, cameras: Mapping[T, CameraStatistics], size: int) -> None:
        means = np.array([c.mean for c in cameras.values()], np.float32).reshape(-1, size)
        people = np.array([c.people for c in cameras.values()], np.float32)
        trust = _trust(people, CAMERA_PRIOR)
        # The cameras may all have seen the same people, so only the busiest one's count is sure.
        site = trust @ means / max(trust.sum(), 1e-9) * _trust(people.max(initial=0), SITE_PRIOR)
        self._offsets = np.vstack([site + trust[:, None] * (means - site), site]).astype(np.float32)
        self._rows: dict[Hashable, int] = {camera: row for row, camera in enumerate(cameras)}

    def apply(self, vectors: Vectors, cameras: Sequence[Hashable] | NDArray[np.signedinteger]) -> Vectors:
        """(N, D) raw descriptors -> calibrated ones of unit length. An unknown camera gets the site's mean."""
        return unit(vectors - self._offsets[[self._rows.get(camera, -1) for camera in cameras]])


def _trust(people: Any, half: float) -> Any:
    """Squared, since a mean over two or three people is mostly those people."""
    return people**2 / (people**2 + half**2)


def statistics_of[T: Hashable](vectors: Vectors, cameras: Sequence[T], same_person: float) -> dict[T, CameraStatistics]:
    """As a gallery that held just these raw descriptors would have them."""
    names, rng = np.array(cameras), np.random.default_rng(0)
    return {
        name: camera_statistics(rng.permutation(vectors[names == name])[:SAMPLE], same_person)
        for name in dict.fromkeys(cameras)
    }


def calibrated(vectors: Vectors, cameras: Sequence[Hashable], same_person: float) -> Vectors:
    return Calibration(statistics_of(vectors, cameras, same_person), vectors.shape[1]).apply(vectors, cameras)
