"""Erasing tracklets so that their bytes are in no file of the gallery. Source files are never touched."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from resight.errors import ResightError
from resight.files import legible
from resight.gallery import verdicts
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.learning import learned_from
from resight.gallery.store import Store, local_time
from resight.tracklet import Tracklet

BATCH = 1 << 20  # bytes that are overwritten in one transaction: the journal needs about as much room
READERS_GRACE = 10  # seconds


@dataclass(frozen=True)
class Erasure:
    """What is about to go."""

    tracklets: list[Tracklet]
    staying: list[Tracklet] = field(default_factory=list)  # those that may show the same people, and are not erased
    unchecked: int = 0  # of `tracklets`, how many were too many to look for matches of
    held: list[Tracklet] = field(default_factory=list)  # old enough to go, but confirmed in an open case
    recordings: Sequence[int] = ()  # erased whole, so that the rest of an unfinished one is never indexed
    horizon: datetime | None = None  # of retention
    case: int | None = None  # goes too, with its notes

    def to_json(self) -> dict[str, Any]:
        lists = {name: [t.to_json() for t in getattr(self, name)] for name in ("tracklets", "staying", "held")}
        return lists | {"unchecked": self.unchecked}


class Showing(NamedTuple):
    """Seconds of a source file that still show someone who was erased."""

    source: str
    start: float | None
    end: float | None


@dataclass(frozen=True)
class Receipt:
    id: int  # of its entry in the audit log
    at: datetime
    by: str | None
    tracklets: list[int]
    sources: list[Showing]  # retention keeps none
    learned: list[int]  # those of the tracklets that an adapted model learned from

    @property
    def model_note(self) -> str | None:
        if not self.learned:
            return None
        return (
            f"An adapted model learned from {len(self.learned)} of them, and its weights may keep traces. To be rid "
            "of it, run 'resight reembed GALLERY --model bundled' or another model, and delete any exported copy."
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "at": self.at.isoformat(timespec="seconds"),
            "sources": [s._asdict() for s in self.sources],
        }


def erase(store: Store, erasure: Erasure) -> Receipt:
    """One small transaction takes the tracklets out of sight. Their crops and descriptors are overwritten after it."""
    with store.transaction():
        planned = as_json(t.id for t in erasure.tracklets)
        if erasure.horizon is None:
            ids = store.column(f"SELECT id FROM tracklets WHERE id {IN_LIST}", planned)
            if len(ids) < len(erasure.tracklets):
                raise ResightError("The gallery has changed since this erasure was planned. Plan it again.")
            whole = store.column(f"SELECT id FROM tracklets WHERE recording_id {IN_LIST}", as_json(erasure.recordings))
            ids = marked = sorted({*ids, *whole})
        else:  # the horizon does for a tombstone wherever the time is known
            ids = store.column(f"SELECT id FROM tracklets t WHERE id {IN_LIST} AND NOT {HELD}", planned)
            marked = store.column(f"SELECT id FROM tracklets WHERE id {IN_LIST} AND started_at IS NULL", as_json(ids))
        learned = learned_from(store, ids)
        receipt = store.record("forget", tracklets=ids, case=erasure.case, before=erasure.horizon, learned=learned)
        remove(store, ids, marked, receipt)
        store.run(f"UPDATE recordings SET erased = 1 WHERE id {IN_LIST}", [as_json(erasure.recordings)])
        store.run("DELETE FROM cases WHERE id = ?", [erasure.case])
        if erasure.horizon:
            _drop_before(store, erasure.horizon.timestamp())
    try:
        finished = scrub(store, READERS_GRACE)
    except sqlite3.OperationalError as error:
        raise ResightError(
            f"The tracklets are deleted, but not yet overwritten: {error}. With a few MB free, the next open does it."
        ) from error
    if not finished:
        raise ResightError("The tracklets are deleted, but a reader holds the journal. The next open clears it.")
    return receipt_of(store, receipt)


HELD = """EXISTS (SELECT 1 FROM verdicts v JOIN cases k ON k.id = v.case_id
    WHERE v.visit = t.visit AND v.same AND k.name IS NOT NULL AND k.closed_at IS NULL)"""  # of the tracklets `t`


def remove(store: Store, ids: Sequence[int], marked: Sequence[int], receipt: int | None = None) -> None:
    """Delete tracklets, and leave tombstones of the `marked` ones. The caller holds the transaction, then scrubs."""
    going, marking = as_json(ids), as_json(marked)
    visits = store.column(f"SELECT DISTINCT visit FROM tracklets WHERE id {IN_LIST}", going)
    store.run(
        f"""INSERT INTO tombstones SELECT recording_id, analysis_id, ?, key, start, end, width, height, rows
        FROM tracklets LEFT JOIN boxes ON tracklet_id = id WHERE id {IN_LIST} AND recording_id IS NOT NULL""",
        [receipt, marking],
    )
    folders = f"kind = 'crops' AND id IN (SELECT recording_id FROM tracklets WHERE id {IN_LIST})"
    store.run(f"UPDATE recordings SET erased = 1 WHERE {folders}", [marking])
    store.run(f"DELETE FROM tracklets WHERE id {IN_LIST}", [going])
    store.run(
        """DELETE FROM segments WHERE EXISTS (SELECT 1 FROM tracklets) = 0 OR last IN
        (SELECT (SELECT last FROM segments WHERE last >= revision AND first <= revision LIMIT 1) FROM doomed)"""
    )
    verdicts.drop_decisions(store, visits)
    store.run("UPDATE state SET erasures = erasures + 1")


def scrub(store: Store, grace: float = 0) -> bool:
    """Overwrite what deleted tracklets left, a little at a time, and empty the journal. False if a reader holds it."""
    erasures, scrubbed = store.row("SELECT erasures, scrubbed FROM state")
    if erasures == scrubbed:
        return True
    while batch := _next_doomed(store):
        with store.transaction():
            store.run(
                f"DELETE FROM descriptors WHERE revision IN (SELECT revision FROM doomed WHERE tracklet_id {IN_LIST})",
                [batch],
            )
            for table in ("crops", "doomed"):
                store.run(f"DELETE FROM {table} WHERE tracklet_id {IN_LIST}", [batch])
        store.value("PRAGMA wal_checkpoint(PASSIVE)")  # so that the next batch writes over this one
    if not store.empty_journal(grace):
        return False
    store.run("UPDATE state SET scrubbed = max(scrubbed, ?)", [erasures])
    return True


def try_to_scrub(store: Store) -> None:
    """Finish an interrupted erasure, unless that means waiting, or the disk is too full."""
    if not store.read_only:
        with suppress(sqlite3.OperationalError), store.impatient():
            scrub(store)


def receipt_of(store: Store, number: int) -> Receipt:
    if not (entry := store.row("SELECT at, detail FROM audit WHERE id = ? AND action = 'forget'", number)):
        raise ResightError(f"There is no receipt {number}.")
    query = """SELECT path, start, end FROM tombstones JOIN recordings r ON r.id = recording_id
        WHERE receipt = ? AND path IS NOT NULL ORDER BY path, start"""
    sources = [Showing(legible(os.fsdecode(path)), start, end) for path, start, end in store.run(query, [number])]
    detail = json.loads(entry[1])
    return Receipt(
        number, local_time(entry[0]), detail.get("by"), detail["tracklets"], sources, detail.get("learned", [])
    )


def _next_doomed(store: Store) -> str | None:
    query = """SELECT tracklet_id, coalesce(length(c.sealed), 0) + coalesce(length(d.sealed), 0) FROM doomed
        LEFT JOIN crops c USING (tracklet_id) LEFT JOIN descriptors d USING (revision) LIMIT 256"""
    batch, size = [], 0
    for tracklet, length in store.run(query).fetchall():
        if size < BATCH:
            batch.append(tracklet)
            size += length
    return as_json(batch) if batch else None


def _drop_before(store: Store, horizon: float) -> None:
    """Move the horizon, and drop the paths and boxes that it makes needless."""
    store.run("UPDATE state SET horizon = max(coalesce(horizon, ?1), ?1)", [horizon])
    unused = "NOT EXISTS (SELECT 1 FROM tracklets WHERE recording_id = recordings.id)"
    old = "camera_id IN (SELECT id FROM cameras) AND started_at < ?1"
    store.run(f"DELETE FROM recordings WHERE {old} AND started_at + seconds < ?1 AND {unused}", [horizon])
    store.run(
        f"""DELETE FROM tombstones WHERE recording_id IN (SELECT id FROM recordings WHERE {old})
        AND (SELECT started_at FROM recordings WHERE id = recording_id) + coalesce(end, 0) < ?1""",
        [horizon],
    )
    # Without a time, only its digest can keep a recording from being indexed again.
    untimed = f"""started_at IS NULL AND camera_id IN (SELECT id FROM cameras) AND indexed_at < ? AND path IS NOT NULL
        AND {unused}"""
    gone = as_json(store.column(f"SELECT id FROM recordings WHERE {untimed}", horizon))
    for table in ("files", "tombstones", "analyses"):
        store.run(f"DELETE FROM {table} WHERE recording_id {IN_LIST}", [gone])
    store.run(f"UPDATE recordings SET erased = 1, path = NULL WHERE id {IN_LIST}", [gone])
    store.run("DELETE FROM unread WHERE at < ?", [horizon])
