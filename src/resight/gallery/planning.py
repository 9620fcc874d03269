"""Choosing what to erase, and finding what would stay of the same people."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from resight.errors import ResightError
from resight.files import StrPath
from resight.footage.boxes import Trajectory, centres, heights
from resight.gallery import tracklets, verdicts
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.erasure import HELD, Erasure
from resight.gallery.search import matches_of
from resight.gallery.snapshot import Snapshot
from resight.gallery.store import Store
from resight.times import YEARS
from resight.tracklet import Tracklet

CHECKED = 2000  # tracklets whose matches are looked for, at most
NEAR_IN_TIME, NEAR_IN_PLACE = 2.0, 0.5  # seconds, and body heights: two such tracks may be pieces of one


def by_age(store: Store, age: timedelta) -> Erasure:
    """By recording time, else by indexing time."""
    if age < timedelta():
        raise ResightError("An age cannot be negative: that would erase everything. Write it like 30d.")
    now = datetime.now(UTC)
    horizon = now - min(age, now - datetime(YEARS.start, 1, 1, tzinfo=UTC))
    old = "t.id IN (SELECT id FROM tracklets WHERE started_at < ?1 OR started_at IS NULL AND indexed_at < ?1)"
    going, held = (tracklets.select(store, f"{old} AND {hold}", horizon.timestamp()) for hold in (f"NOT {HELD}", HELD))
    return Erasure(going, held=held, horizon=horizon)


def by_visits(store: Store, ids: Sequence[int]) -> Erasure:
    visits = {t.visit for t in tracklets.by_id(store, ids)}
    return Erasure(tracklets.select(store, f"t.visit {IN_LIST}", as_json(visits)))


def by_source(store: Store, source: StrPath) -> Erasure:
    """The recordings with a file at or below this path, however links lead there."""
    roots = {Path(os.path.abspath(source)), Path(source).resolve()}
    for folder, folders, files in os.walk(source):
        roots |= {link.resolve() for name in folders + files if (link := Path(folder, name)).is_symlink()}
    query = "SELECT path, recording_id FROM files UNION SELECT path, id FROM recordings WHERE path IS NOT NULL"
    found = set()
    for name, recording in store.run(query):
        path = Path(os.fsdecode(name))
        if any(
            not roots.isdisjoint([spelling, *spelling.parents]) for spelling in (path, Path(os.path.realpath(path)))
        ):
            found.add(recording)
    if not found:
        raise ResightError(f"Nothing in this gallery was indexed from {os.path.abspath(source)}.")
    return Erasure(tracklets.select(store, f"t.recording_id {IN_LIST}", as_json(found)), recordings=sorted(found))


def spared(plan: Erasure, spare: Iterable[int]) -> Erasure:
    """A case stays while any of its tracklets does."""
    kept = set(spare) & {t.id for t in plan.tracklets}
    if kept and (plan.recordings or plan.horizon):
        raise ResightError(
            "Nothing can be spared from a source or an age. An open case holds sightings back from retention."
        )
    return replace(plan, tracklets=[t for t in plan.tracklets if t.id not in kept], case=None) if kept else plan


def with_near_matches(snapshot: Snapshot, plan: Erasure) -> Erasure:
    """The plan, with what may show the same people and would stay."""
    going = plan.tracklets
    store, ids, visits = snapshot.store, [t.id for t in going], {t.visit for t in going}
    matching, unchecked = _matching(snapshot, going)
    found = matching | _pieces_nearby(store, set(ids))
    cases = {t.case_id for t in going if t.case_id}
    others = set().union(*(verdicts.someone_else(store, visits, case) for case in cases or [None]))
    known = visits.union(*(verdicts.confirmed(store, case) for case in cases))
    alike = tracklets.select(store, f"t.id {IN_LIST}", as_json(found))
    staying = {t.id: t for t in [*tracklets.of_visits(store, known), *(t for t in alike if t.visit not in others)]}
    return replace(plan, staying=[staying[i] for i in sorted(staying.keys() - set(ids))], unchecked=unchecked)


def _matching(snapshot: Snapshot, going: Sequence[Tracklet]) -> tuple[set[int], int]:
    """The tracklets that match any of these, and how many went unasked. Matching is mutual, so the fewer side asks."""
    store, ids = snapshot.store, {t.id for t in going}
    others = f"SELECT id FROM tracklets WHERE NOT fixture AND id NOT {IN_LIST} LIMIT ?"
    if len(rest := store.column(others, as_json(ids), CHECKED + 1)) <= min(len(ids), CHECKED):
        return {tracklet for tracklet, matches in matches_of(snapshot, rest).items() if matches & ids}, 0
    found = set[int]().union(*matches_of(snapshot, sorted(ids)[:CHECKED]).values())
    visits = {t.visit for t in tracklets.by_id(store, list(found))}
    return {t.id for t in tracklets.of_visits(store, visits)}, max(len(ids) - CHECKED, 0)


def _pieces_nearby(store: Store, going: Collection[int]) -> set[int]:
    """Tracks in the same place at the same moment. A scrap's crops are often too poor to match."""
    query = f"""SELECT a.id, b.id FROM tracklets a CROSS JOIN tracklets b ON b.recording_id = a.recording_id
        AND b.end >= a.start - ?1 AND b.start <= a.end + ?1 WHERE a.id {IN_LIST.replace("?", "?2")} AND NOT b.fixture"""
    found = set()
    for own, other in store.run(query, [NEAR_IN_TIME, as_json(going)]):
        if other not in going and other not in found:
            first, second = tracklets.boxes(store, own), tracklets.boxes(store, other)
            if first and second and _are_pieces(first[0], second[0]):
                found.add(other)
    return found


def _are_pieces(a: Trajectory, b: Trajectory) -> bool:
    """Whether one ends where the other is at that time, or starts there."""
    ends = [
        (own.box_at(time), other.box_at(time))
        for own, other in ((a, b), (b, a))
        for time in (own.start, own.end)
        if other.start - NEAR_IN_TIME <= time <= other.end + NEAR_IN_TIME
    ]
    return any(np.linalg.norm(centres(own) - centres(other)) < NEAR_IN_PLACE * heights(own) for own, other in ends)
