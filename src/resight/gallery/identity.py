"""Which recording a video or a crop folder is, by its content, wherever it lies and however it has grown."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from resight.errors import ResightError
from resight.files import digest, file_digest
from resight.footage.fingerprint import fingerprint, opening_of, stamp_of
from resight.footage.sources import Source
from resight.gallery.cameras import Cameras
from resight.gallery.store import Store

DIGITS = 24  # of a file's digest


@dataclass(frozen=True)
class Content:
    """What a source was found to hold."""

    stamp: str
    recording: int | None = None  # that holds it, or its beginning
    grown: bool = False  # it holds more than the gallery does
    fingerprint: dict[str, Any] | None = None  # a video's, as columns; None if it was not read
    pictures: frozenset[str] = frozenset()


def stamped(store: Store, path: str, stamp: str) -> int | None:
    query = """SELECT id FROM files f JOIN recordings ON id = recording_id
        WHERE f.path = ? AND stamp = ? AND kind != 'given'"""
    found: int | None = store.value(query, os.fsencode(path), stamp)
    return found


def examine(store: Store, source: Source) -> Content:
    """It reads the files only if their stamp is new, and writes nothing."""
    stamp = stamp_of(source.files)
    if known := stamped(store, source.path, stamp):
        return Content(stamp, known)
    if source.kind == "video":
        return _video(store, source, stamp)
    return among_folders(
        store, source, Content(stamp, pictures=frozenset(file_digest(p)[:DIGITS] for p in source.files))
    )


def among_folders(store: Store, source: Source, content: Content) -> Content:
    """A crop folder stays the same one as it gains or loses frames. One shared picture can be a mere placeholder."""
    own = content.pictures
    shares = Counter(i for one in own for i in store.column("SELECT recording_id FROM pictures WHERE digest = ?", one))
    for recording, shared in shares.most_common(3):
        path, size = store.row(
            "SELECT path, (SELECT count(*) FROM pictures WHERE recording_id = id) FROM recordings WHERE id = ?",
            recording,
        )
        in_place = path == os.fsencode(source.path)
        if shared == size == len(own) or (2 * shared > min(size, len(own)) and (shared > 1 or in_place)):
            return Content(content.stamp, recording, shared < len(own), pictures=own)
    return content


def _video(store: Store, video: Source, stamp: str) -> Content:
    beginnings = _possible_beginnings(store, video)
    found = fingerprint(video.path, {packets for _, packets, _ in beginnings})
    columns = {"opening": found.opening, "packets": found.packets, "digest": found.digest}
    for recording, packets, before in beginnings:
        if found.digests.get(packets) == before:
            return Content(stamp, recording, packets < found.packets, columns)
    original = store.value(
        "SELECT min(id) FROM recordings WHERE digest = ? AND opening = ?", found.digest, found.opening
    )
    if original and not _is_frozen_picture(store, original, video):
        return Content(stamp, original, fingerprint=columns)
    size = os.path.getsize(video.path)
    query = """SELECT id, bytes, digest FROM recordings WHERE opening IS NULL AND bytes = ?1
        UNION SELECT id, bytes, digest FROM recordings WHERE path = ?2 AND +opening IS NULL AND +bytes < ?1"""
    for recording, length, before in store.run(query, [size, os.fsencode(video.path)]).fetchall():
        if digest([file_digest(video.path, length)[:DIGITS]]) == before:  # as format 1 knew a video
            return Content(stamp, recording, length < size, columns)
    return Content(stamp, fingerprint=columns)


def _possible_beginnings(store: Store, video: Source) -> list[tuple[int, int, str]]:
    """Recordings that open alike, from the same path or of the same camera and start; the longest first."""
    camera = Cameras(store).find(video.camera, label=True)
    at = (video.started_at + camera.shift).timestamp() if camera and video.started_at else None
    query = """SELECT id, packets, digest FROM recordings WHERE opening = ?1
        AND (path = ?2 OR camera_id = ?3 AND started_at BETWEEN ?4 - 1 AND ?4 + 1) ORDER BY packets DESC, id"""
    return store.run(query, [opening_of(video.path), os.fsencode(video.path), camera and camera.id, at]).fetchall()


def _is_frozen_picture(store: Store, original: int, video: Source) -> bool:
    """A picture that never changes gives the same packets file after file. Those are no copies, and fill their hours.

    It is taken for one if it shows nobody, or if the camera's file before or after it is there.
    """
    camera = Cameras(store).find(video.camera, label=True)
    query = """SELECT started_at, erased OR EXISTS (SELECT 1 FROM tracklets WHERE recording_id = r.id)
        OR EXISTS (SELECT 1 FROM tombstones WHERE recording_id = r.id)
        OR EXISTS (SELECT 1 FROM analyses WHERE recording_id = r.id AND status = 'partial')
        FROM recordings r WHERE id = ?"""
    began, may_show_people = store.row(query, original)
    if video.started_at is None or began is None:
        return False
    if not may_show_people:
        return True
    if camera is None or not video.seconds:
        return False
    at = (video.started_at + camera.shift).timestamp()
    query = "SELECT 1 FROM recordings WHERE camera_id = ?1 AND started_at BETWEEN ?2 - 0.9 AND ?2 + 0.9"
    return abs(at - began) > 1 and any(store.value(query, camera.id, at + side * video.seconds) for side in (-1, 1))


def remember(store: Store, source: Source, content: Content, recording: int) -> None:
    """Note that a recording lies in these files. It is relinked if it has moved."""
    path = os.fsencode(source.path)
    if content.fingerprint is None and not content.pictures:
        return
    if content.fingerprint:
        store.update("recordings", recording, **content.fingerprint)
        store.run("DELETE FROM files WHERE path = ?", [path])
    store.run_many("INSERT OR IGNORE INTO pictures VALUES (?, ?)", [(one, recording) for one in content.pictures])
    if (before := store.value("SELECT path FROM recordings WHERE id = ?", recording)) is None:
        return  # retention has taken its path, and it stays taken
    if content.grown:
        store.run("DELETE FROM files WHERE recording_id = ?", [recording])
    still_there = os.path.isdir(before) if source.kind == "crops" else file_of(store, recording) is not None
    if content.grown or not still_there:
        store.update("recordings", recording, path=path)
    store.run("REPLACE INTO files VALUES (?, ?, ?)", [path, content.stamp, recording])


def file_of(store: Store, recording: int) -> str | None:
    """A video file that still holds the recording: one that is unchanged, or has only grown."""
    packets, before = store.row("SELECT packets, digest FROM recordings WHERE id = ?", recording)
    for name, stamp in store.run("SELECT path, stamp FROM files WHERE recording_id = ?", [recording]).fetchall():
        path = os.fsdecode(name)
        try:
            if stamp_of([path]) == stamp or (packets and fingerprint(path, {packets}).digests.get(packets) == before):
                return path
        except OSError, ResightError:
            continue
    return None
