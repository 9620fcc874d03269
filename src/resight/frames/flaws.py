"""Flaws that make crops of different people resemble each other."""

import enum
from collections.abc import Sequence

import numpy as np

from resight.frames.images import Pixels


class Flaw(enum.IntFlag):
    GREY = 1  # night or infrared footage
    TINY = 2
    CUT_OFF = 4


def flaws_of(crops: Sequence[Pixels]) -> int:
    """The flaws that even the best of a tracklet's crops has."""
    colour = max(float(np.diff(crop[::4, ::4].astype(np.int16), axis=2).std((0, 1)).max()) for crop in crops)
    height, slimness = max(c.shape[0] for c in crops), max(c.shape[0] / c.shape[1] for c in crops)
    return int(Flaw.GREY * (colour < 1.5) | Flaw.TINY * (height < 40) | Flaw.CUT_OFF * (slimness < 1.3))
