"""Tracklets that a caller's own tracker gives, through `add` and `extend`."""

import os
import time
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from resight.embedding.policy import evenly
from resight.errors import ResightError
from resight.files import StrPath
from resight.footage.boxes import Trajectory, sides
from resight.footage.fingerprint import stamp_of
from resight.frames.images import Crop
from resight.gallery import tracklets
from resight.gallery.appearance import Appearance
from resight.gallery.cameras import Camera, Cameras
from resight.gallery.places import Places
from resight.gallery.store import Store
from resight.times import as_moment, as_stated
from resight.vectors import unit

Moment = datetime | str | None


@dataclass(frozen=True)
class Given:
    looks: Appearance
    frames: int
    ended_at: Moment
    boxes: Trajectory | None


def add(store: Store, given: Given, camera: str, key: str | None, started_at: Moment, source: StrPath | None) -> int:
    own, path = Cameras(store).provide(camera, label=True), given.boxes
    began = _unix(started_at, own)
    if began is None and given.ended_at is not None:
        raise ResightError("ended_at needs a started_at.")
    tracklet = tracklets.write(
        store,
        given.looks,
        camera_id=own.id,
        recording_id=None if source is None else _recording(store, own, source, began),
        key=key,
        frames=given.frames,
        start=path.start if path else None,
        end=path.end if path else None,
        started_at=began,
        ended_at=_end(began, _unix(given.ended_at, own), path),
        zoned=started_at is not None and as_stated(started_at, own.zone).tzinfo is not None,
    )
    _locate(store, tracklet, own, path)
    return tracklet


def extend(store: Store, given: Given, camera: str, key: str) -> int:
    """The descriptors count by their frames, so a long tracklet is never embedded again."""
    own = Cameras(store).find(camera, label=True)
    query = """SELECT id, frames, started_at, ended_at FROM tracklets WHERE key = ? AND +camera_id = ?
        AND analysis_id IS NULL ORDER BY id DESC"""
    if own is None or not (found := store.row(query, key, own.id)):
        raise ResightError(f"The camera '{camera}' has no tracklet with the key '{key}'. It may have been erased.")
    (tracklet, frames, began, ended), before = found, tracklets.rows(store, "t.id = ?", found[0])
    path, earlier = given.boxes, tracklets.boxes(store, tracklet)
    if path and earlier:
        if path.start <= earlier[0].end:
            raise ResightError(f"The new boxes must come after the stored ones, which end at {earlier[0].end:g} s.")
        path = Trajectory.concatenated([earlier[0], path])
    if began is None and given.ended_at is not None:
        raise ResightError("ended_at needs a tracklet with a started_at.")
    looks = replace(
        given.looks,
        vector=unit(max(frames, 1) * before.vectors[0] + max(given.frames, 1) * given.looks.vector),
        flaws=given.looks.flaws & int(before.flaws[0]),
        crops=_spread(tracklets.crops(store, tracklet), frames, given, store.config.frames_kept),
    )
    span = {"start": path.start, "end": path.end} if path else {}
    ended = _end(began, _unix(given.ended_at, own), path) if path or given.ended_at else ended
    tracklets.write(store, looks, tracklet, frames=frames + given.frames, ended_at=ended, **span)
    _locate(store, tracklet, own, path)
    return int(tracklet)


def as_trajectory(boxes: Trajectory | ArrayLike | None) -> Trajectory | None:
    if boxes is None:
        return None
    try:
        rows = boxes.rows if isinstance(boxes, Trajectory) else np.asarray(boxes, float)
        path = Trajectory.from_rows(rows) if rows.ndim == 2 and rows.shape[1] == 6 and len(rows) else None
    except TypeError, ValueError:
        path = None
    if path and np.isfinite(rows).all() and (sides(path.boxes) > 0).all() and _rises(path):
        return path
    raise ResightError("boxes are rows of frame, seconds, left, top, right and bottom, in rising order and not empty.")


def _rises(path: Trajectory) -> bool:
    return bool((np.diff(path.times) > 0).all() and (np.diff(path.frames) > 0).all() and path.start >= 0)


def _spread(stored: list[Crop], frames: int, given: Given, count: int) -> list[Crop]:
    """Old and new crops, in proportion to the frames that they stand for."""
    fresh = evenly(
        given.looks.crops, max(count - len(stored), round(count * given.frames / (frames + given.frames + 1e-9)))
    )
    return [crop._replace(time=n) for n, crop in enumerate([*evenly(stored, count - len(fresh)), *fresh])]


def _unix(moment: Moment, camera: Camera) -> float | None:
    stated = as_moment(moment, camera.zone)
    return None if stated is None else (stated + camera.shift).timestamp()


def _end(began: float | None, ended: float | None, path: Trajectory | None) -> float | None:
    if began is None:
        return None
    if ended is not None and ended < began:
        raise ResightError("ended_at lies before started_at.")
    return ended or began + (path.end - path.start if path else 0)


def _locate(store: Store, tracklet: int, camera: Camera, path: Trajectory | None) -> None:
    if path:
        tracklets.write_boxes(store, tracklet, path, None)
        Places(store).locate(tracklet, camera.id, path)


def _recording(store: Store, camera: Camera, source: StrPath, began: float | None) -> int:
    """A file that is there now can be played, for as long as it stays as it was at the last `add`."""
    path = os.path.abspath(source)
    name, query = os.fsencode(path), "SELECT id FROM recordings WHERE path = ? AND kind = 'given' AND +camera_id = ?"
    known = {"kind": "given", "camera_id": camera.id, "path": name, "started_at": began, "indexed_at": time.time()}
    recording: int = store.value(query, name, camera.id) or store.insert("recordings", **known)
    if os.path.isfile(path):
        store.run("DELETE FROM files WHERE recording_id = ?", [recording])
        store.run("REPLACE INTO files VALUES (?, ?, ?)", [name, stamp_of([path]), recording])
    return recording
