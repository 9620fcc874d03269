"""The measures by which frames are chosen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from resight.frames.images import Pixels


def quality_scores(weights: NDArray[Any]) -> NDArray[np.float64]:
    """(T, h, w) maps V -> Q_i = sum over places of V_i / sum_j V_j. A tracklet's scores add up to h * w."""
    positive = weights.astype(np.float64) + 1e-30
    scores: NDArray[np.float64] = (positive / positive.sum(0)).sum((1, 2))
    return scores


def random_scores(frames: int) -> NDArray[np.float64]:
    """The control for `quality_scores`: they never see the frames, and are the same each time."""
    return np.random.default_rng(frames).random(frames)


def unpruned(scores: NDArray[np.float64], percent: int) -> NDArray[np.intp]:
    """The frames that stay, in time order, when the worst `percent` go (the earlier one on a tie)."""
    return np.sort(np.argsort(scores, kind="stable")[percent * len(scores) // 100 :])


def best_in_spans(merits: Sequence[float], times: Sequence[float], spans: int) -> list[int]:
    """The best frame in each of `spans` equal spans of time. Empty spans go to the best of the rest."""
    merit, time = np.asarray(merits), np.asarray(times, float)
    span = np.minimum((time - time.min()) / (np.ptp(time) or 1) * spans, spans - 1).astype(int)
    order = np.argsort(-merit, kind="stable")
    leads = np.zeros(len(order), bool)
    leads[np.unique(span[order], return_index=True)[1]] = True
    return sorted(order[np.argsort(~leads, kind="stable")[:spans]].tolist())


def crop_merit(crop: Pixels) -> float:
    """From 0 to 1: a crop is worth more if it is large, sharp, and shaped like a whole person."""
    height, width = crop.shape[:2]
    grey = np.asarray(Image.fromarray(crop[..., 1]).resize((32, 64), Image.Resampling.NEAREST), np.int16)
    sharpness = float(np.abs(grey[1:] - grey[:-1]).mean())
    return float(min(height / 128, 1) * min(height / width / 1.8, 1) * (sharpness + 0.1) / (sharpness + 4))


def evenly[T](items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * count)] for i in range(count)]
