"""What a network takes. Training, export and embedding all make their input from this one record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from resight.frames.images import Clip, Pixels, load, load_stack, resize
from resight.runtime import Array


class View(NamedTuple):
    offset: int  # of the crop, from the top and from the left
    mirrored: bool = False


@dataclass(frozen=True)
class InputSpec:
    height: int
    width: int
    flow: bool = False  # YUV and optical flow as floats, in place of RGB bytes
    margin: int = 0  # rows and columns that a crop leaves out

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of one frame's values, before any crop."""
        return self.height, self.width, 5 if self.flow else 3

    @property
    def stored_as(self) -> np.dtype[Any]:
        return np.dtype(np.float16 if self.flow else np.uint8)

    @property
    def centre(self) -> View:
        return View(self.margin // 2)

    @property
    def test_views(self) -> list[View]:
        """The views whose distances are summed in a benchmark."""
        offsets = range(1, self.margin + 1)
        return [View(offset, mirrored) for mirrored in (False, True) for offset in offsets] or [self.centre]

    def values(self, frames: Pixels) -> Array:
        """(T, H, W, 3) consecutive frames -> (T, *shape)."""
        if not self.flow:
            return frames
        from resight.frames.flow import yuv_and_flow  # SciPy is slow to import

        return yuv_and_flow(frames)

    def crop(self, values: Array, view: View) -> Array:
        """(..., *shape) -> what the network takes."""
        shifted = (values[..., ::-1, :] if view.mirrored else values)[..., view.offset :, view.offset :, :]
        cropped = shifted[..., : self.height - self.margin, : self.width - self.margin, :]
        return np.ascontiguousarray(cropped, np.float32 if self.flow else np.uint8)

    def sequences(self, clip: Clip, views: Sequence[View]) -> Iterator[Iterable[Array]]:
        """For each view, the network's input for each frame. Only flow needs the whole clip in memory."""
        whole = self.values(load_stack(clip, self.height, self.width)) if self.flow else None
        for view in views:
            frames = (resize(load(frame), self.height, self.width) for frame in clip) if whole is None else whole
            yield map(self.crop, frames, [view] * len(clip), strict=True)
