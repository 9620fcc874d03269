"""The vector index of a large gallery. It is derived from the database, and only proposes candidates."""

import math
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.evaluation.calibration import Calibration
from resight.evaluation.vectors import Vectors
from resight.files import replacing
from resight.gallery.store import Store
from resight.progress import log

EXACT_UP_TO = 20_000  # descriptors outside the index, which are scored exactly
FILE = "index.npz"
DIMENSIONS = 192
TRAINING_ROWS = 30_000
PROBED = 1 / 4  # of the lists


@dataclass
class VectorIndex:
    """Calibrated descriptors, cut to their main axes and to 8 bits, in inverted lists under their tracklets' ids."""

    index: Any
    axes: Vectors
    edition: int
    revision: int  # of the last descriptor in it
    trained_on: int  # how many tracklets the gallery had when the axes and lists were fitted

    def propose(self, queries: Vectors, count: int, among: NDArray[np.int64] | None = None, lists: int = 0) -> Any:
        """(N, count) tracklet ids, padded with -1. `among` narrows the search, which then looks in every list."""
        import faiss

        selector = None if among is None else faiss.IDSelectorBatch(among)
        probed = lists or math.ceil(self.index.nlist * (PROBED if among is None else 1))
        options = faiss.SearchParametersIVF(nprobe=probed, sel=selector)
        return self.index.search(queries @ self.axes, count, params=options)[1]


def current_index(store: Store, calibration: Calibration, held: VectorIndex | None) -> VectorIndex | None:
    """The index, built, extended or rebuilt as needed; None for a gallery that is searched exactly."""
    count, edition = store.value("SELECT total(tracklets) FROM cameras"), store.state().edition
    if count <= EXACT_UP_TO:
        return None
    index = held or _read(store)
    # By the time a gallery has doubled, its calibration has drifted and its lists are too few.
    if index is None or index.edition != edition or count > 2 * index.trained_on:
        log.info("Building the vector index.")
        index = _fitted(store, calibration, int(count), edition)
    elif store.value("SELECT count(*) FROM descriptors WHERE revision > ?", index.revision) <= EXACT_UP_TO:
        return index
    last = store.value("SELECT max(revision) FROM descriptors")
    for start in range(index.revision, last, 20_000):
        rows = store.rows("d.revision > ? AND d.revision <= ? AND t.fixture = 0", start, start + 20_000)
        index.index.add_with_ids(calibration.apply(rows.vectors, rows.cameras) @ index.axes, rows.ids)
    index.revision = last
    _write(store, index)
    return index


def _fitted(store: Store, calibration: Calibration, count: int, edition: int) -> VectorIndex:
    import faiss

    rows = store.rows("t.id IN (SELECT id FROM tracklets WHERE fixture = 0 ORDER BY lot LIMIT ?)", TRAINING_ROWS)
    sample = calibration.apply(rows.vectors, rows.cameras)
    axes = np.ascontiguousarray(np.linalg.eigh(sample.T @ sample)[1][:, -DIMENSIONS:], np.float32)
    lists = max(1, min(math.isqrt(count), len(sample) // 40))
    index = faiss.index_factory(axes.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.train(sample @ axes)
    return VectorIndex(index, axes, edition, 0, count)


def _read(store: Store) -> VectorIndex | None:
    import faiss

    if store.folder is None:
        return None
    try:
        with np.load(store.folder / FILE) as saved:  # the archive's checksums catch damage
            index = VectorIndex(faiss.deserialize_index(saved["index"]), saved["axes"], *saved["facts"].tolist())
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None
    return index if index.revision <= store.value("SELECT max(revision) FROM descriptors") else None


def _write(store: Store, index: VectorIndex) -> None:
    import faiss

    if store.folder:
        facts = [index.edition, index.revision, index.trained_on]
        with replacing(store.folder / FILE) as draft:
            draft.touch(0o600)
            np.savez(draft, index=faiss.serialize_index(index.index), axes=index.axes, facts=facts)
