"""From what a user asks with (an id, a photo, a folder of crops, a moment of video) to a search."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resight.errors import ResightError
from resight.footage.boxes import Boxes, iou
from resight.footage.photos import people_in, person_in, picked
from resight.footage.sources import Source
from resight.footage.video import Video
from resight.frames.images import Clip, images_in, is_image, read_image
from resight.gallery.cases import Case
from resight.gallery.gallery import Gallery
from resight.operating.options import IndexOptions
from resight.times import as_moment, parse_span

SAME_BOX = 0.4  # intersection over union
BETWEEN_LOOKS = 0.5  # seconds by which a tracklet may start late, or end early


class Spot(NamedTuple):
    """A box at a moment of a video."""

    video: str
    seconds: float
    box: Boxes


@dataclass(frozen=True)
class Query:
    """A case or a tracklet of the gallery, or else frames."""

    title: str
    tracklet: int | None = None
    frames: Clip = ()
    spot: Spot | None = None  # that the frame was cut from
    case: Case | None = None

    @classmethod
    def of_case(cls, case: Case) -> Query:
        return cls(case.title, next(iter(case.confirmed), None), case=case)

    @property
    def subject(self) -> Case | int | Clip:
        return self.case or self.tracklet or self.frames


def read_query(
    gallery: Gallery | None, text: str, at: str | None = None, pick: int | None = None, detector: str | None = None
) -> Query:
    """With a `gallery`, a number is a tracklet's id, and what it has indexed is asked as that tracklet."""
    path = Path(text)
    is_id = gallery is not None and text.isascii() and text.isdigit()
    if not is_id and not path.exists():
        raise ResightError(f"{text} does not exist. A query is a tracklet id, a photo, a folder of crops or a video.")
    if (is_id or path.is_dir()) and (at or pick is not None):
        raise ResightError("--at belongs to a video, and --pick to a video or a photo.")
    if gallery is not None and is_id:
        return Query(f"tracklet {text}", gallery.tracklet(int(text[:18])).id)
    if path.is_dir():
        if not (images := images_in(path)):
            raise ResightError(f"{text} holds no pictures. A folder query is one tracklet's crops.")
        query = Query(path.resolve().name, frames=images)
    elif is_image(path):
        if at:
            raise ResightError("--at belongs to a video, and this query is a photo.")
        query = Query(path.name, frames=[person_in(read_image(path), pick, detector)])
    elif at is None:
        raise ResightError(f"{text} is not a photo. If it is a video, say which moment with --at, such as --at 1:05.")
    else:
        query = _moment(gallery, os.path.realpath(path), at, pick, detector)
    return query if gallery is None else recognised(gallery, query)


def recognised(gallery: Gallery, query: Query) -> Query:
    """The query as the gallery's own tracklet, if it is one."""
    if query.spot:
        there = _on_screen(gallery, query.spot.video, query.spot.seconds)
        overlap = iou(query.spot.box[None], np.reshape(list(there.values()), (-1, 4)))[0]
        own = [list(there)[overlap.argmax()]] if overlap.max(initial=0) >= SAME_BOX else []
    else:
        files = [os.fspath(frame) for frame in query.frames if not isinstance(frame, np.ndarray)]
        recording = gallery.recordings.examine(Source("crops", "", files, "")).recording if files else None
        own = [t.id for t in gallery.recordings.tracklets(recording)] if recording else []
    return Query(query.title, own[0]) if own else query


def _moment(gallery: Gallery | None, path: str, at: str, pick: int | None, detector: str | None) -> Query:
    seconds = _seconds_into(gallery, path, at)
    with Video(path) as video:
        picture = next(video.pictures_from(seconds), None) if seconds >= 0 else None
        if picture is None:
            raise ResightError(f"{path} has no frame at {at}.")
        scene = picture.unstretched(picture.pixels)
    stretch, boxes = np.tile([picture.stretch, 1], 2), people_in(scene, detector)
    if not boxes and gallery is not None:  # the user's own boxes may hold someone whom the detector misses
        boxes = sorted((box * stretch).astype(int).tolist() for box in _on_screen(gallery, path, picture.time).values())
    left, top, right, bottom = box = picked(scene, boxes, pick)
    return Query(
        f"{Path(path).name} at {at}",
        frames=[scene[top:bottom, left:right]],
        spot=Spot(path, picture.time, box / stretch),
    )


def _seconds_into(gallery: Gallery | None, path: str, at: str) -> float:
    """`at` is a time into the video or, with a date, a wall-clock time."""
    if not (at.strip()[:4].isdigit() and len(at.strip()) >= 12):
        return parse_span(at).total_seconds()
    if gallery is not None and (known := _recording(gallery, path)):
        recording = gallery.recordings.get(known)
        began, zone = recording.started_at, gallery.site.numbered(recording.camera).zone
    else:
        start = next((video.started_at for video in IndexOptions().discovery(None).under([path]).videos), None)
        began, zone = start.timestamp() if start else None, None
    if began is None or not (moment := as_moment(at, zone)):
        raise ResightError(f"When {path} began is unknown. Give --at as a time into it, such as 1:05.")
    return moment.timestamp() - began


def _recording(gallery: Gallery, video: str) -> int | None:
    return gallery.recordings.examine(Source("video", video, [video], "unknown")).recording


def _on_screen(gallery: Gallery, video: str, seconds: float) -> dict[int, Boxes]:
    """The box of each tracklet that an indexed video shows at this moment."""
    recording = _recording(gallery, video)
    return gallery.tracks.at(recording, seconds, BETWEEN_LOOKS) if recording else {}
