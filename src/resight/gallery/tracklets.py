"""Reading and writing tracklets, with their descriptors, crops and boxes. A writer holds the transaction."""

import os
import struct
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.errors import ResightError
from resight.footage.boxes import Size, Trajectory
from resight.frames.images import Crop
from resight.gallery.appearance import Appearance
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.models import require_model
from resight.gallery.sealed import START, seal, unseal
from resight.gallery.store import Store, wall_clock
from resight.matching.looks import Looks
from resight.tracklet import Tracklet
from resight.vectors import Vectors

CROP_HEADER = struct.Struct("<ddI")  # time, merit, and the JPEG's length


class Rows(NamedTuple):
    """Tracklets as columns, for arithmetic."""

    ids: NDArray[np.int64]
    visits: NDArray[np.int64]
    cameras: NDArray[np.int64]
    flaws: NDArray[np.int64]
    begins: NDArray[np.float64]  # wall clock; NaN if unknown
    ends: NDArray[np.float64]
    vectors: Vectors

    @property
    def looks(self) -> Looks:
        return Looks(self.visits, self.cameras, self.flaws, self.vectors)

    def take(self, chosen: Any) -> Rows:
        return Rows(*(column[chosen] for column in self))

    @classmethod
    def joined(cls, pieces: Iterable[Rows]) -> Rows:
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))


def select(store: Store, where: str = "1", *parameters: Any, order: str = "t.id") -> list[Tracklet]:
    query = f"""SELECT t.id, t.visit, c.name, c.zone, r.path, t.key, t.frames, t.start, t.end, t.started_at, t.ended_at,
        t.fixture, k.id, k.name FROM tracklets t CROSS JOIN cameras c ON c.id = t.camera_id
        LEFT JOIN recordings r ON r.id = t.recording_id LEFT JOIN verdicts v ON v.visit = t.visit AND v.same
        LEFT JOIN cases k ON k.id = v.case_id WHERE {where} ORDER BY {order}"""
    return [_tracklet(*row) for row in store.run(query, parameters)]


def _tracklet(number: int, visit: int, camera: str, zone: str | None, path: bytes | None, *rest: Any) -> Tracklet:
    key, frames, start, end, began, ended, fixture, case_id, case = rest
    return Tracklet(
        camera,
        frames,
        id=number,
        visit=visit,
        source=os.fsdecode(path) if path else None,
        key=key,
        start=start,
        end=end,
        started_at=wall_clock(began, zone),
        ended_at=wall_clock(ended, zone),
        fixture=bool(fixture),
        case_id=case_id,
        case=case,
    )


def by_id(store: Store, ids: Sequence[int]) -> list[Tracklet]:
    """In the order asked for. A missing one is an error."""
    found = {t.id: t for t in select(store, f"t.id {IN_LIST}", as_json(ids))}
    if missing := [i for i in ids if i not in found]:
        raise ResightError(f"This gallery has no tracklet {missing[0]}. 'resight list' shows the ids.")
    return [found[i] for i in ids]


def of_visits(store: Store, visits: Iterable[int]) -> list[Tracklet]:
    return select(store, f"t.visit {IN_LIST}", as_json(visits), order="t.started_at, t.id")


def rows(store: Store, where: str, *parameters: Any) -> Rows:
    """Raw descriptors, with what searching needs to know of their tracklets."""
    size = store.config.size
    query = f"""SELECT substr(d.sealed, {START + 1}, {4 * size}), t.id, t.visit, t.camera_id, t.flaws, t.started_at,
        t.ended_at FROM tracklets t CROSS JOIN descriptors d ON d.revision = t.revision WHERE {where}"""
    vectors, *facts = list(zip(*store.run(query, parameters), strict=True)) or [()] * 7
    ids, visits, cameras, flaws = (np.array(column, np.int64) for column in facts[:4])
    begins, ends = (np.array(column, float) for column in facts[4:])
    return Rows(ids, visits, cameras, flaws, begins, ends, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, size))


def crops(store: Store, tracklet: int) -> list[Crop]:
    sealed = store.value("SELECT sealed FROM crops JOIN tracklets ON id = tracklet_id WHERE id = ?", tracklet)
    content, at, found = unseal(sealed) if sealed else b"", 0, []
    while at < len(content):
        when, merit, length = CROP_HEADER.unpack_from(content, at)
        at += CROP_HEADER.size + length
        found.append(Crop(when, merit, content[at - length : at]))
    return found


def boxes(store: Store, tracklet: int) -> tuple[Trajectory, Size | None] | None:
    found = store.row("SELECT rows, width, height FROM boxes WHERE tracklet_id = ?", tracklet)
    return None if found is None else unpacked(*found)


def packed(trajectory: Trajectory, size: Size | None) -> dict[str, Any]:
    width, height = size or (None, None)
    return {"rows": trajectory.rows.astype("<f8").tobytes(), "width": width, "height": height}


def unpacked(content: bytes, width: int | None, height: int | None) -> tuple[Trajectory, Size | None]:
    size = (width, height) if width and height else None
    return Trajectory.from_rows(np.frombuffer(content, "<f8").reshape(-1, 6)), size


def write(store: Store, looks: Appearance, replace: int | None = None, **columns: Any) -> int:
    """Store a new tracklet, or a longer version of the one with the id `replace`."""
    require_model(store, looks.model)
    if replace:
        tracklet = replace
        replace_descriptor(store, tracklet, looks.vector)
        store.update("tracklets", tracklet, flaws=looks.flaws, **columns)
    else:
        tracklet = 1 + (store.value("SELECT seq FROM sqlite_sequence WHERE name = 'tracklets'") or 0)
        known = {"id": tracklet, "visit": tracklet, "flaws": looks.flaws, "indexed_at": time.time()} | columns
        tracklet = store.insert("tracklets", revision=_insert_descriptor(store, looks.vector), **known)
    if looks.crops:
        content = b"".join(CROP_HEADER.pack(c.time, c.merit, len(c.jpeg)) + c.jpeg for c in looks.crops)
        store.run("REPLACE INTO crops VALUES (?, ?)", [tracklet, seal(content)])
    return tracklet


def write_boxes(store: Store, tracklet: int, trajectory: Trajectory, size: Size | None) -> None:
    store.run("DELETE FROM boxes WHERE tracklet_id = ?", [tracklet])
    store.insert("boxes", tracklet_id=tracklet, **packed(trajectory, size))


def replace_descriptor(store: Store, tracklet: int, vector: Vectors) -> None:
    store.run("DELETE FROM descriptors WHERE revision = (SELECT revision FROM tracklets WHERE id = ?)", [tracklet])
    store.update("tracklets", tracklet, revision=_insert_descriptor(store, vector))


def _insert_descriptor(store: Store, vector: Vectors) -> int:
    return store.insert("descriptors", sealed=seal(vector.astype("<f4").tobytes()))
