"""Frame policies: which of a tracklet's frames make its descriptor."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from resight.embedding.config import ModelConfig
from resight.frames.images import Clip, Pixels, load

T = TypeVar("T")
LOOKS_PER_SPAN = 3  # frames that `spread` decodes in each span, so that any length costs the same


def choose_frames(
    clips: Sequence[Clip],
    config: ModelConfig,
    frame_weights: Callable[[Sequence[Clip]], list[NDArray[Any]]],
    from_end: bool = False,
) -> list[Clip]:
    """Apply a model's frame policy. `frame_weights` gives each clip's (T, h, w) FQAM maps, which only `paper` needs."""
    kind, _, number = config.policy.partition(":")
    if kind == "consecutive":
        return [clip[-int(number) :] if from_end else clip[: int(number)] for clip in clips]
    if kind == "spread":
        return [_spread(clip, int(number)) for clip in clips]
    if not config.prune:
        return list(clips)
    kept = (unpruned(quality_scores(weights), config.prune) for weights in frame_weights(clips))
    return [[clip[i] for i in indices] for clip, indices in zip(clips, kept, strict=True)]


def with_mirrors(clip: Clip, config: ModelConfig) -> Clip:
    """Under `spread`, a tracklet that leaves half of the spans empty is also seen mirrored."""
    if not config.policy.startswith("spread") or 2 * len(clip) > config.frames_kept:
        return clip
    return [*clip, *(load(frame)[:, ::-1] for frame in clip)]


def fusion_clips(length: int, config: ModelConfig) -> NDArray[np.intp]:
    """(clips, T) positions among the chosen frames. `paper` cuts clips, and the last cycles through its own."""
    positions = np.arange(length)
    if config.policy != "paper":
        return positions[None]
    size = config.clip_frames
    return np.stack([np.resize(positions[start : start + size], size) for start in range(0, length, size)])


def quality_scores(weights: NDArray[Any]) -> NDArray[np.float64]:
    """(T, h, w) maps V -> Q_i = sum over places of V_i / sum_j V_j. A tracklet's scores add up to h * w."""
    positive = weights.astype(np.float64) + 1e-30
    scores: NDArray[np.float64] = (positive / positive.sum(0)).sum((1, 2))
    return scores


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


def evenly(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * count)] for i in range(count)]


def _spread(clip: Clip, spans: int) -> Clip:
    crops = [load(frame) for frame in evenly(clip, spans * LOOKS_PER_SPAN)]
    if len(crops) <= spans:
        return crops
    return [crops[i] for i in best_in_spans([crop_merit(crop) for crop in crops], range(len(crops)), spans)]
