"""Frame policies: which of a tracklet's frames make its descriptor, and how they are grouped."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from resight.embedding.policy import best_in_spans, crop_merit, evenly, unpruned
from resight.frames.images import Clip, load

POLICY_PATTERN = r"^(paper|(spread|consecutive):[1-9][0-9]{0,2})$"
LOOKS_PER_SPAN = 3  # frames that `Spread` decodes in each span, so that any length costs the same
LEAST_KEPT = 8  # under `Spread`: a reviewer and `adapt` need more crops than a costly network does
CLIPS_KEPT = 4  # of a track in a video, under `Paper`
CLIPS_AT_ONCE = 8  # under `Paper`: a frame's features can take 330 kB, and a tracklet can have thousands

FrameScores = Callable[[Sequence[Clip]], Iterable[NDArray[np.float64]]]


@dataclass(frozen=True)
class FramePolicy:
    frames: int

    @property
    def kept(self) -> int:
        """How many crops of a track in a video are worth keeping."""
        return self.frames

    def choose(self, clips: Sequence[Clip], score: FrameScores, from_end: bool = False) -> list[Clip]:
        raise NotImplementedError

    def shown(self, chosen: Clip) -> Clip:
        """What the network sees of the chosen frames."""
        return chosen

    def pieces(self, shown: Clip) -> list[Clip]:
        """The frames in runs that can be fused apart."""
        return [shown]

    def fusion_clips(self, length: int) -> NDArray[np.intp]:
        """(clips, T) positions in a piece. The clips' descriptors are averaged."""
        return np.arange(length)[None]


@dataclass(frozen=True)
class Consecutive(FramePolicy):
    """A run of frames in order."""

    def choose(self, clips: Sequence[Clip], score: FrameScores, from_end: bool = False) -> list[Clip]:
        return [clip[-self.frames :] if from_end else clip[: self.frames] for clip in clips]

    def __str__(self) -> str:
        return f"consecutive:{self.frames}"


@dataclass(frozen=True)
class Spread(FramePolicy):
    """The best frame in each span of time. A tracklet that leaves half of the spans empty is also seen mirrored."""

    @property
    def kept(self) -> int:
        return max(self.frames, LEAST_KEPT)

    def choose(self, clips: Sequence[Clip], score: FrameScores, from_end: bool = False) -> list[Clip]:
        return [_best([load(frame) for frame in evenly(clip, self.kept * LOOKS_PER_SPAN)], self.kept) for clip in clips]

    def shown(self, chosen: Clip) -> Clip:
        if 2 * len(chosen) > self.frames:
            return _best(chosen, self.frames)
        return [*chosen, *(load(frame)[:, ::-1] for frame in chosen)]

    def __str__(self) -> str:
        return f"spread:{self.frames}"


@dataclass(frozen=True)
class Paper(FramePolicy):
    """All frames that survive pruning, cut into clips. The last clip cycles through its own."""

    clip_frames: int
    prune: int

    def choose(self, clips: Sequence[Clip], score: FrameScores, from_end: bool = False) -> list[Clip]:
        if not self.prune:
            return list(clips)
        return [[clip[i] for i in unpruned(s, self.prune)] for clip, s in zip(clips, score(clips), strict=True)]

    def pieces(self, shown: Clip) -> list[Clip]:
        size = CLIPS_AT_ONCE * self.clip_frames
        return [shown[start : start + size] for start in range(0, len(shown), size)]

    def fusion_clips(self, length: int) -> NDArray[np.intp]:
        positions, size = np.arange(length), self.clip_frames
        return np.stack([np.resize(positions[start : start + size], size) for start in range(0, length, size)])

    def __str__(self) -> str:
        return f"paper ({self.prune}% pruned, clips of {self.clip_frames})"


def _best(crops: Clip, count: int) -> Clip:
    if len(crops) <= count:
        return crops
    return [crops[i] for i in best_in_spans([crop_merit(load(crop)) for crop in crops], range(len(crops)), count)]


def frame_policy(name: str, clip_frames: int, prune: int) -> FramePolicy:
    """The policy that a recipe or a config names."""
    if name == "paper":
        return Paper(CLIPS_KEPT * clip_frames, clip_frames, prune)
    kind, frames = name.split(":")
    return {"spread": Spread, "consecutive": Consecutive}[kind](int(frames))
