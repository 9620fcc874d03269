"""Boxes, and what is made of them: one picture's detections, and one person's trajectory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]  # (N, 4): left, top, right, bottom
Floats = NDArray[np.float64]
Size = tuple[int, int]  # width, height
Selection = slice | list[int] | NDArray[Any]

STEP = 0.3  # of a body's height: someone who stays within it has not moved


@dataclass(frozen=True, eq=False)
class Detections:
    """The people in one picture: (N, 4) `boxes` of left, top, right and bottom in pixels, and (N,) `scores`."""

    boxes: Boxes
    scores: Floats

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Selection) -> Detections:
        return Detections(self.boxes[which], self.scores[which])

    def __add__(self, other: Detections) -> Detections:
        return Detections(np.vstack([self.boxes, other.boxes]), np.concatenate([self.scores, other.scores]))


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Where someone was: (N,) `frames` from 0, (N,) rising `times` in seconds, and (N, 4) `boxes`."""

    frames: NDArray[np.int64]
    times: Floats
    boxes: Boxes

    @classmethod
    def from_rows(cls, rows: Floats) -> Self:
        """The reverse of `rows`."""
        frames, times, boxes = np.hsplit(rows, [1, 2])
        return cls(frames.ravel().astype(np.int64), times.ravel(), boxes)

    @classmethod
    def concatenated(cls, parts: Sequence[Trajectory]) -> Self:
        return cls.from_rows(np.vstack([part.rows for part in parts]))

    @property
    def rows(self) -> Floats:
        """(N, 6), as a gallery stores it: frame, time and box."""
        return np.column_stack([self.frames, self.times, self.boxes])

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: Selection) -> Trajectory:
        return Trajectory(self.frames[which], self.times[which], self.boxes[which])

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def frame_count(self) -> int:
        return int(self.frames[-1] - self.frames[0]) + 1

    @property
    def place(self) -> Boxes:
        """Its usual box."""
        return np.asarray(np.median(self.boxes, axis=0))

    @property
    def has_moved(self) -> bool:
        return bool(np.abs(centres(self.boxes) - centres(self.place)).max() > STEP * heights(self.place))

    def shifted(self, seconds: float) -> Trajectory:
        return replace(self, times=self.times + seconds)

    def resized(self, old: Size, new: Size) -> Trajectory:
        return replace(self, boxes=rescaled(self.boxes, old, new))

    def box_at(self, time: float | Floats) -> Boxes:
        return np.stack([np.interp(time, self.times, side) for side in self.boxes.T], axis=-1)

    def every_frame(self) -> Trajectory:
        """With the frames between its own filled in."""
        frames = np.arange(self.frames[0], self.frames[-1] + 1)
        return Trajectory.from_rows(np.column_stack([np.interp(frames, self.frames, c) for c in self.rows.T]).round(9))


def sides(boxes: Boxes) -> Floats:
    """Widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def widths(boxes: Boxes) -> Floats:
    return sides(boxes)[..., 0]


def heights(boxes: Boxes) -> Floats:
    return sides(boxes)[..., 1]


def centres(boxes: Boxes) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def around(middles: Floats, lengths: Floats) -> Boxes:
    """The boxes with these centres and sides."""
    return np.concatenate([middles - lengths / 2, middles + lengths / 2], axis=-1)


def areas(boxes: Boxes) -> Floats:
    return np.asarray(sides(boxes).prod(-1))


def intersections(a: Boxes, b: Boxes) -> Floats:
    """(N, 4), (M, 4) -> (N, M) areas."""
    shared = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return np.asarray(np.maximum(shared, 0).prod(2))


def iou(a: Boxes, b: Boxes) -> Floats:
    shared = intersections(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared + 1e-9)


def overlaps(boxes: Boxes) -> Floats:
    """The largest share of each box that another one covers."""
    shared = intersections(boxes, boxes)
    np.fill_diagonal(shared, 0)
    return np.asarray(shared.max(1, initial=0) / (areas(boxes) + 1e-9))


def clipped(boxes: Boxes, size: Size) -> Boxes:
    return np.clip(boxes, 0, size * 2)


def rescaled(boxes: Boxes, old: Size, new: Size) -> Boxes:
    """From the pixels of a picture of one size to those of another."""
    return np.asarray(boxes * np.divide(new * 2, old * 2))
