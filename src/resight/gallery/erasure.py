"""Erasing tracklets so that their bytes are in no file of the gallery. Source files are never touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from resight.errors import ResightError
from resight.gallery import vector_index
from resight.gallery.cameras import refresh
from resight.gallery.store import IN_LIST, Store, as_json
from resight.tracklet import Tracklet


@dataclass(frozen=True)
class Erasure:
    """What is about to go."""

    tracklets: list[Tracklet]
    staying: list[Tracklet]  # those that match them, and are not erased
    sources: Sequence[int] = ()  # erased whole, so that the rest of an unfinished one is never indexed

    def to_json(self) -> dict[str, Any]:
        return {"tracklets": [t.to_json() for t in self.tracklets], "staying": [t.to_json() for t in self.staying]}


def erase(store: Store, erasure: Erasure) -> None:
    ids = as_json(t.id for t in erasure.tracklets)
    with store.transaction():
        cameras = store.column(f"SELECT DISTINCT camera_id FROM tracklets WHERE id {IN_LIST}", ids)
        store.db.execute(
            f"""INSERT INTO tombstones SELECT source_id, start, end, rows FROM tracklets
            LEFT JOIN boxes ON tracklet_id = id WHERE id {IN_LIST} AND source_id IS NOT NULL""",
            [ids],
        )
        store.db.execute(f"DELETE FROM tracklets WHERE id {IN_LIST}", [ids])
        store.db.execute(f"UPDATE sources SET status = 'erased' WHERE id {IN_LIST}", [as_json(erasure.sources)])
        store.db.execute("UPDATE state SET edition = edition + 1")
        refresh(store, cameras)
        store.record("forget", tracklets=[t.id for t in erasure.tracklets])
    if not scrub(store):
        raise ResightError("The tracklets are deleted, but a reader holds the journal. The next open clears it.")


def scrub(store: Store) -> bool:
    """Clear what erased or replaced descriptors left on the disk. Opening a gallery finishes an interrupted scrub."""
    state = store.state()
    if state.scrubbed == state.edition:
        return True
    # Deleting overwrites freed pages, but earlier page splits can have left copies in the slack of live ones.
    store.db.execute("PRAGMA temp_store=FILE")
    store.db.execute("VACUUM")
    store.db.execute("PRAGMA temp_store=MEMORY")
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        return False
    if store.folder:  # the checkpoint has waited for every reader of the old edition, so none writes an index now
        for path in [store.folder / vector_index.FILE, *store.folder.glob(".*.draft*")]:
            path.unlink(missing_ok=True)
    store.db.execute("UPDATE state SET scrubbed = ?", [state.edition])
    return True
