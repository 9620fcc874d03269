"""A model's operating points: what the cosines of its descriptors say about who is who."""

from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from resight.models.settings import Settings

SURE, MATCH, POSSIBLE = 0.95, 0.8, 0.2  # probabilities


class Grade(StrEnum):
    MATCH = "match"
    POSSIBLE = "possible"
    UNLIKELY = "unlikely"

    @classmethod
    def of(cls, probability: float) -> Grade:
        return cls.MATCH if probability >= MATCH else cls.POSSIBLE if probability >= POSSIBLE else cls.UNLIKELY


class OperatingPoints(Settings):
    same_person: float  # the cosine above which two tracklets of one camera are taken for one person's
    softness: float = Field(gt=0)  # the temperature of the rivals' soft maximum
    even: float  # the score at which a result is as likely right as wrong
    slope: float = Field(gt=0)  # log odds for each unit of score

    @classmethod
    def around(cls, same_person: float) -> Self:
        """The usual points, for a model that has the room from `same_person` to 1 in which to tell people apart."""
        room = max(1 - same_person, 1e-3)
        values = {"softness": 0.27 * room, "even": same_person - 0.21 * room, "slope": 10 / room}
        return cls(same_person=same_person, **{name: round(value, 4) for name, value in values.items()})

    def probability(self, scores: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.exp(-np.logaddexp(0, self.slope * (self.even - np.asarray(scores, float)))))

    def score_at(self, probability: ArrayLike) -> NDArray[Any]:
        chance = np.clip(probability, 1e-300, 1 - 1e-15)
        return np.asarray(self.even + np.log(chance / (1 - chance)) / self.slope)
