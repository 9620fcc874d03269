"""A video as a stream of short stretches, each with its tracks. Memory never depends on the video's length."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise
from math import prod
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from resight.footage.boxes import Size, Trajectory
from resight.footage.clock import Clock
from resight.footage.picture import Picture
from resight.footage.tracks import Track
from resight.footage.video import Video
from resight.read_ahead import ReadAhead

STRETCH = 30  # seconds
PIXELS_AHEAD = 24_000_000  # half a second of 1080p

Resume = dict[str, Any]  # plain JSON, with no pixels


class Stretch(NamedTuple):
    tracks: list[Track]
    unbroken_since: float  # no track may be carried on from before this time
    resume: Resume  # even after the last, since a recording may grow
    status: Literal["partial", "done", "damaged"] = "partial"
    note: str | None = None  # what was wrong, with the last

    @property
    def seconds(self) -> float:
        """Of the video so far."""
        return float(self.resume["seconds"])


class Step(NamedTuple):
    picture: Picture
    following: Picture | None
    damaged: bool  # the video, as far as it was read by then


class Finder(Protocol):
    """Finds the people of one stretch after another."""

    @property
    def every(self) -> float | None:
        """The seconds within which it needs a picture. None if it needs them all."""

    def see(self, picture: Picture, last: bool) -> None: ...
    def finish(self) -> list[Track]: ...
    def state(self) -> Resume: ...
    def notes(self, frames: int) -> list[str]: ...


def stretches(video: Video, finder: Finder, resume: Resume) -> Generator[Stretch]:
    """Going on from a stretch's `resume` gives exactly what an unbroken run would."""
    since, began, sizes = resume.get("since", 0.0), None, list(resume.get("sizes", []))
    video.damaged, tracks = resume.get("damaged", False), []
    for picture, following, damaged_so_far in _ahead(_pictures(video, resume, finder.every), video):
        began = picture.time if began is None else began
        since = picture.time if picture.after_gap else since
        if not sizes or tuple(sizes[-1]["size"]) != picture.size:
            sizes = [*sizes, {"frame": picture.number, "size": list(picture.size)}]
        last = following is None or following.after_gap or following.time - began >= STRETCH
        finder.see(picture, last)
        if last:
            tracks, began = finder.finish(), None
            place = {"frame": picture.number + 1, "seconds": picture.time, "since": since, "sizes": sizes}
            # A recording that is still being written looks damaged at its end, and is whole once it has grown.
            damaged = damaged_so_far if following else resume.get("damaged", False)
            resume = place | {"clock": picture.clock._asdict(), "pts": picture.pts, "damaged": damaged} | finder.state()
            if following:
                yield Stretch(tracks, since, resume)
    notes = (Clock(**resume["clock"]).notes if "clock" in resume else []) + finder.notes(resume["frame"])
    yield Stretch(tracks, since, resume, "damaged" if video.damaged else "done", "; ".join(notes) or None)


def in_own_pixels(path: Trajectory, size: Size | None, resume: Resume) -> Trajectory:
    """From the pixels of `size` to those of each frame, in a video whose picture changes size."""
    sizes = resume.get("sizes", [])
    if not size or len(sizes) < 2:
        return path
    path = path.every_frame()
    current = np.searchsorted([change["frame"] for change in sizes], path.frames, "right") - 1
    scales = np.array([change["size"] for change in sizes])[current] / size
    return replace(path, boxes=path.boxes * np.tile(scales, 2))


def _ahead(pictures: Iterator[Picture], video: Video) -> Iterator[Step]:
    """With a core to spare, they are decoded while earlier ones are looked at."""
    steps = (Step(this, following, video.damaged) for this, following in pairwise(chain(pictures, [None])) if this)
    if video.threads == 1:
        yield from steps
        return
    with closing(ReadAhead(steps, lambda step: prod(step.picture.size), PIXELS_AHEAD)) as ahead:
        yield from ahead


def _pictures(video: Video, resume: Resume, every: float | None) -> Iterator[Picture]:
    if "clock" in resume:
        return video.pictures_after(Clock(**resume["clock"]), resume["pts"], every)
    return (picture for picture in video.pictures(every) if picture.number >= resume.get("frame", 0))
