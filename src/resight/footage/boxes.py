"""Box arithmetic. A box is left, top, right, bottom; a track's rows are frame, time and a box."""

import numpy as np
from numpy.typing import NDArray

from resight.footage.video import Picture
from resight.frames.images import Pixels

Boxes = NDArray[np.float64]


def areas(boxes: Boxes) -> Boxes:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def intersections(a: Boxes, b: Boxes) -> Boxes:
    """(N, 4), (M, 4) -> (N, M) areas."""
    sides = np.minimum(a[:, None, 2:4], b[:, 2:4]) - np.maximum(a[:, None, :2], b[:, :2])
    return np.asarray(sides.clip(0).prod(2))


def iou(a: Boxes, b: Boxes) -> Boxes:
    shared = intersections(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared + 1e-9)


def overlaps(boxes: Boxes) -> Boxes:
    """The largest share of each box that another one covers."""
    shared = intersections(boxes, boxes)
    np.fill_diagonal(shared, 0)
    return np.asarray(shared.max(1, initial=0) / (areas(boxes) + 1e-9))


def clipped(boxes: Boxes, size: tuple[int, int]) -> Boxes:
    return np.clip(boxes, 0, size * 2)


def cut(picture: Picture, box: Boxes) -> Pixels:
    """The pixels of a box inside the picture, rounded outwards."""
    (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:4]).astype(int)
    return picture.unstretched(picture.pixels[top:bottom, left:right].copy())


def every_frame(rows: Boxes) -> Boxes:
    """A track's rows, with those between its key frames filled in."""
    frames = np.arange(rows[0, 0], rows[-1, 0] + 1)
    return np.column_stack([np.interp(frames, rows[:, 0], column) for column in rows.T])
