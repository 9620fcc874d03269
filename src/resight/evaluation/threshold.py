"""How high a score must be before it is unlikely to be a stranger's."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.evaluation.vectors import Vectors

FALSE_MATCHES = 0.05  # the share of strangers' queries that may get any match
TAIL = 1.35  # look-alikes make the tail this much wider than a normal one
PRIOR_PEOPLE = 8  # with this many people, the gallery's evidence counts as much as the model's own threshold
SAME_CAMERA = 0.1  # what sharing a camera adds to two strangers' score
SHARED_FLAW = 0.2  # what being both grey, both tiny or both cut off adds
UPPER = 0.9  # the quantile that measures the spread: higher ones would be true matches


def allowance(same_camera: NDArray[np.bool_], shared_flaws: NDArray[Any]) -> Vectors:
    """What to take off a cosine for likeness that says nothing about the person."""
    return np.asarray(SAME_CAMERA * same_camera + SHARED_FLAW * (shared_flaws != 0), np.float32)


@dataclass(frozen=True)
class Strangers:
    """The scores between different people in one gallery, as a normal curve over Fisher's z."""

    centre: float
    spread: float
    people: float  # how many the curve rests on

    @classmethod
    def measure(cls, scores: Vectors, weights: Vectors, people: float, same_person: float) -> "Strangers":
        """From (n, n) scores among a sample, with each person weighted to count once and plain matches left out."""
        pairs = np.nonzero(np.triu(scores < same_person, 1))
        if not len(pairs[0]):
            return cls(0, 0, 0)
        pair_weights = np.outer(weights, weights)[pairs]
        centre, upper = _z(np.quantile(scores[pairs], [0.5, UPPER], weights=pair_weights, method="inverted_cdf"))
        return cls(float(centre), float(upper - centre) / NormalDist().inv_cdf(UPPER), people)

    def threshold(self, rivals: float, fallback: float, typical: float | None = None) -> float:
        """The score that the best of `rivals` strangers rarely passes.

        `fallback` is the model's own threshold. `typical` is this query's median score, if it resembles everyone.
        """
        centre = self.centre if typical is None else max(self.centre, float(_z(typical)))
        deviations = NormalDist().inv_cdf(1 - FALSE_MATCHES / max(rivals, 10))
        evidence = max(self.people - 3, 0) ** 2  # among three people, too many pairs are true ones
        trust = evidence / (evidence + PRIOR_PEOPLE**2)
        return float(np.tanh(trust * (centre + TAIL * deviations * self.spread) + (1 - trust) * _z(fallback)))


def _z(scores: Any) -> Any:
    return np.arctanh(np.clip(scores, -0.999, 0.999))
