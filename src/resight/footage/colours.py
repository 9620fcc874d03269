"""A cheap descriptor of what someone wears. It settles most doubts about a link without the re-identification model."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from resight.frames.images import Pixels
from resight.vectors import Vectors, unit

STRIPES = 4
ROWS, COLUMNS = (
    np.linspace(0.1, 0.9, 6 * STRIPES),
    np.linspace(0.23, 0.77, 6),
)  # the middle of a box is mostly the person
# From RGB to brightness and two colour differences, in units of the distance between the palette's colours.
OPPONENT = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]], np.float32).T / np.array([3 * 32, 14, 2 * 14], np.float32)
PALETTE = np.array([*product(np.arange(0.3, 8), (-1, 0, 1), (-1, 0, 1))], np.float32)
SHARPNESS = 2.5
SIZE = STRIPES * len(PALETTE)


def colours_of(crops: Sequence[Pixels]) -> Vectors:
    """(N, D) of unit length: for each stripe of the body, the roots of a soft histogram."""
    samples = [crop[(ROWS * crop.shape[0]).astype(int)][:, (COLUMNS * crop.shape[1]).astype(int)] for crop in crops]
    # One small product for each crop: a large one wakes BLAS's threads, which then spin on the decoder's core.
    points = np.array(samples, np.float32).reshape(len(crops), len(ROWS) * len(COLUMNS), 3) @ OPPONENT
    nearness = SHARPNESS * (2 * points @ PALETTE.T - (PALETTE**2).sum(1))
    shares = np.exp(np.maximum(nearness - nearness.max(2, keepdims=True), -20))
    shares /= shares.sum(2, keepdims=True)
    histograms = shares.reshape(len(crops), STRIPES, len(ROWS) * len(COLUMNS) // STRIPES, len(PALETTE)).sum(2)
    return unit(np.sqrt(histograms).reshape(len(crops), SIZE))
