"""What searching needs in memory. After mere additions it reads only what was added."""

from typing import NamedTuple

import numpy as np

from resight.gallery import tracklets, vector_index
from resight.gallery.store import State, Store
from resight.gallery.tracklets import Rows
from resight.gallery.vector_index import VectorIndex
from resight.matching.calibration import SAMPLE, Calibration, CameraStatistics, camera_statistics
from resight.matching.rivals import Rivalry
from resight.vectors import Vectors

UNREAD = State("", 0, 0)
POOL = 1024  # rows: an addition copies no more than this
IN_SAMPLE = "t.camera_id = ? AND t.fixture = 0 ORDER BY t.lot LIMIT ?"


class Sample(NamedTuple):
    """The tracklets that stand for a camera."""

    revisions: list[int]
    statistics: CameraStatistics


class Snapshot:
    calibration: Calibration
    rivalry: Rivalry

    def __init__(self, store: Store) -> None:
        self.store, self._state = store, UNREAD
        self.index: VectorIndex | None = None
        self.pools: list[Rows] = []  # calibrated: all that the index lacks
        self._raw: list[Vectors] = []  # each pool's descriptors, to calibrate anew
        self._samples: dict[int, Sample] = {}

    def calibrated(self, rows: Rows) -> Rows:
        return rows._replace(vectors=self.calibration.apply(rows.vectors, rows.cameras))

    def release(self) -> None:
        """Let go of the descriptors, before some are erased."""
        self._state, self.pools, self._raw, self._samples = UNREAD, [], [], {}

    def keep_up(self) -> None:
        """Store what the vector index lacks. It writes, so it comes before the transaction that reads."""
        store, state = self.store, self.store.state()
        if not (store.read_only or self._is_addition(state)) and vector_index.is_large(store):
            with store.transaction(write=False):
                self._calibrate(None)
            vector_index.maintain(store, self.calibration)
            self._state = UNREAD

    def update(self) -> None:
        """Catch up with the store, within a transaction."""
        store, state = self.store, self.store.state()
        if state == self._state:
            return
        large = vector_index.is_large(store)
        if self._is_addition(state):
            added = tracklets.rows(store, "t.revision > ? AND +t.fixture = 0", self._state.revision)
            if self._calibrate(set(added.cameras.tolist())):
                self.pools = [
                    self.calibrated(p._replace(vectors=raw)) for p, raw in zip(self.pools, self._raw, strict=True)
                ]
            self._append(added)
        else:
            self._calibrate(None)
            self.index, self.pools, self._raw = vector_index.load_index(store, self.index) if large else None, [], []
            covered = [(0, 0), *((first, last) for _, first, last in (self.index.segments if self.index else ()))]
            for (_, after), (before, _) in zip(covered, [*covered[1:], (state.revision + 1, 0)], strict=True):
                if after + 1 < before or not self.pools:
                    self._append(
                        tracklets.rows(store, "t.revision > ? AND t.revision < ? AND +t.fixture = 0", after, before)
                    )
        self._state = state

    def _is_addition(self, state: State) -> bool:
        """Whether tracklets were only added, and too few of them for another segment."""
        same = (state.model, state.edition) == (self._state.model, self._state.edition)
        return same and state.revision // vector_index.SEGMENT == self._state.revision // vector_index.SEGMENT

    def _append(self, raw: Rows) -> None:
        if self.pools and len(self.pools[-1].ids) < POOL:
            self.pools[-1] = Rows.joined([self.pools[-1], self.calibrated(raw)])
            self._raw[-1] = np.vstack([self._raw[-1], raw.vectors])
        else:
            self.pools.append(self.calibrated(raw))
            self._raw.append(raw.vectors)

    def _calibrate(self, changed: set[int] | None) -> bool:
        """Sample the cameras that may have changed, or all. Returns whether the calibration is another one now."""
        held, config = self._samples, self.store.config
        cameras = self.store.column("SELECT id FROM cameras WHERE tracklets")
        settled = set() if changed is None else held.keys() - changed
        self._samples = {camera: held[camera] if camera in settled else self._sample(camera) for camera in cameras}
        if held and held.keys() == self._samples.keys() and all(held[c] is self._samples[c] for c in held):
            return False
        statistics = {camera: sample.statistics for camera, sample in self._samples.items()}
        self.calibration = Calibration(statistics, config.size)
        self.rivalry = Rivalry(config.points, {camera: seen.people for camera, seen in statistics.items()})
        return True

    def _sample(self, camera: int) -> Sample:
        revisions = self.store.column(f"SELECT revision FROM tracklets t WHERE {IN_SAMPLE}", camera, SAMPLE)
        if (held := self._samples.get(camera)) and held.revisions == revisions:
            return held
        vectors = tracklets.rows(self.store, IN_SAMPLE, camera, SAMPLE).vectors
        return Sample(revisions, camera_statistics(vectors, self.store.config.points.same_person))
