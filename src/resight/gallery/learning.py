"""What a model may learn from a gallery, and the record of which did."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from filelock import Timeout

from resight.errors import ResightError
from resight.gallery import tracklets
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.known import known_groups
from resight.gallery.reembed import require_crops
from resight.gallery.store import Store, turn
from resight.matching.guessing import Known

UNFINISHED = "adapting"  # the gallery's folder for runs, each under its name


class Learning:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def model_folder(self) -> Path:
        return self._store.model_folder

    def turn(self) -> AbstractContextManager[object]:
        """The sole right to adapt this gallery, if it can be moved to another model at all."""
        if self._store.folder is None:
            raise ResightError("A gallery in memory cannot be adapted. Give it a folder.")
        require_crops(self._store)
        try:
            return turn(self._store.folder, "adapt").acquire(timeout=0)
        except Timeout:
            raise ResightError("Another run is adapting this gallery now.") from None

    def material(self, most: int) -> list[int]:
        """The longest tracklet of each visit: the confirmed ones, then each camera's newest in turn."""
        visits = "SELECT t.id, max(t.frames) FROM tracklets t WHERE NOT t.fixture AND {} GROUP BY t.visit"
        newest = f"{visits} ORDER BY t.started_at DESC, t.visit DESC LIMIT ?"
        store = self._store
        confirmed = store.column(newest.format("t.visit IN (SELECT visit FROM verdicts WHERE same)"), most // 2)
        lanes = [
            store.column(newest.format("t.camera_id = ?"), c, most) for c in store.column("SELECT id FROM cameras")
        ]
        in_turn = filter(None, chain.from_iterable(zip_longest(*lanes)))
        return sorted(islice(dict.fromkeys(chain(confirmed, in_turn)), most))

    def known(self, ids: Sequence[int]) -> Known:
        """Of these tracklets, which are in the order of their ids."""
        groups = known_groups(self._store)
        cameras = tracklets.rows(self._store, f"t.id {IN_LIST} ORDER BY t.id", as_json(ids)).cameras
        people = np.unique([groups.leader(tracklet) for tracklet in ids], return_inverse=True)[1]
        apart = np.array([[not groups.can_join(a, b) for b in ids] for a in ids]) & (people[:, None] != people)
        return Known(cameras, people, apart)

    def holds(self, ids: Sequence[int]) -> bool:
        return bool(self._store.value(f"SELECT count(*) FROM tracklets WHERE id {IN_LIST}", as_json(ids)) == len(ids))

    def begin(self, run: str, ids: Sequence[int]) -> None:
        """Log a run before it learns anything, so that an erasure meanwhile is told of it too."""
        store = self._store
        query = f"SELECT DISTINCT recording_id FROM tracklets WHERE id {IN_LIST} AND recording_id IS NOT NULL"
        newest = store.value("SELECT max(id) FROM tracklets")
        store.record("adapt", run=run, tracklets=list(ids), recordings=store.column(query, as_json(ids)), newest=newest)


def learned_from(store: Store, ids: Sequence[int]) -> list[int]:
    """Those of these tracklets that taught a model that still exists: the gallery's, an unfinished or an exported one.

    A recording that was analysed again shows the same people under newer ids.
    """
    query = "SELECT detail FROM audit WHERE action = 'adapt' OR action = 'export' AND detail ->> 'runs' IS NOT NULL"
    events = [json.loads(detail) for detail in store.column(query)]
    alive = {t.marks for t in store.config.trained_on}.union(*(event.get("runs", ()) for event in events))
    alive |= {run.name for run in (store.folder / UNFINISHED).glob("*")} if store.folder else set()
    taught = f"""SELECT id FROM tracklets WHERE id {IN_LIST}
        AND (id {IN_LIST} OR id > ? AND recording_id {IN_LIST})"""
    found = set[int]()
    for run in (event for event in events if event.get("run") in alive):
        found.update(
            store.column(taught, as_json(ids), as_json(run["tracklets"]), run["newest"], as_json(run["recordings"]))
        )
    return sorted(found)
