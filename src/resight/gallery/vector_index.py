"""The vector index of a large gallery. It is derived from the descriptors, and only proposes candidates.

It lies in the database in segments. A change to a tracklet deletes its segment alone, which is then made again.
"""

import io
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.gallery import tracklets
from resight.gallery.faiss_loader import load_faiss
from resight.gallery.sealed import seal, unseal
from resight.gallery.store import Store
from resight.gallery.tracklets import Rows
from resight.matching.calibration import Calibration
from resight.progress import progress
from resight.vectors import Vectors

EXACT_UP_TO = 20_000  # tracklets: a smaller gallery has no index
SEGMENT = 2048  # revisions; those after the last whole segment are scored exactly
CODES, DIMENSIONS = 128, 512  # each code of 4 bits stands for a few dimensions
BLOCK = 32  # FAISS interleaves the codes of this many
TRAINING_ROWS = 30_000
PROPOSED = 250  # candidates, beyond those asked for, that are scored exactly
SIFTED = 0.03  # if a filter passes more, asking for many and sifting them is faster than filtering the scan
ONE_QUERY = 11  # the FAISS kernel that is fastest for one query and hundreds of results
FACTS = np.dtype([("ids", "<i8"), ("cameras", "<i4"), ("flaws", "i1"), ("begins", "<f8"), ("ends", "<f8")])


class Codebook(NamedTuple):
    axes: Vectors
    empty: NDArray[np.uint8]  # a trained FAISS index with nothing in it

    @classmethod
    def fitted(cls, sample: Vectors, lists: int = 1) -> Codebook:
        faiss, codes = load_faiss(), min(CODES, sample.shape[1])
        # Each code gets one strong principal axis and a few weak ones, and spends its bits where they count.
        order = np.arange(min(DIMENSIONS, sample.shape[1]) // codes * codes).reshape(-1, codes)
        order[1:] = order[1:, ::-1]
        axes = np.ascontiguousarray(np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, order.T.ravel()], np.float32)
        index = faiss.index_factory(axes.shape[1], f"IVF{lists},PQ{codes}x4fs", faiss.METRIC_INNER_PRODUCT)
        index.pq.cp.min_points_per_centroid = index.cp.min_points_per_centroid = 1
        index.train(np.resize(sample @ axes, (max(len(sample), 40), axes.shape[1])))
        return cls(axes, faiss.serialize_index(index))

    def new_index(self) -> Any:
        return load_faiss().deserialize_index(self.empty)


@dataclass
class VectorIndex:
    """Calibrated descriptors at 64 bytes each. A search scans them all: a stranger's best candidates lie anywhere."""

    codes: Any
    axes: Vectors
    rows: Rows  # what filters need, in the order of the codes; padding has the id 0
    segments: list[tuple[int, int, int]]  # the id of each, and its first and last revision

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return np.asarray(self.rows.ids != 0)

    def candidates(self, query: Vectors, top: int, among: NDArray[np.bool_]) -> list[int]:
        """Tracklets that should hold the best `top` for one (1, D) query. `among` is a mask over `rows`."""
        share = np.count_nonzero(among) / max(len(among), 1)
        if not share:
            return []
        count = 2 * top + int(PROPOSED * share**0.15)  # among fewer, the best stand out more
        if share > SIFTED:
            places = self._places(query, int(count / share))
            if len(places := places[among[places]]) > 0.7 * count:
                return list(self.rows.ids[places[:count]])
        bits = np.packbits(among, bitorder="little")
        return list(self.rows.ids[self._places(query, count, load_faiss().IDSelectorBitmap(bits))])

    def _places(self, query: Vectors, count: int, selector: Any = None) -> NDArray[np.int64]:
        self.codes.implem, options = ONE_QUERY, load_faiss().SearchParametersIVF(sel=selector)
        places: NDArray[np.int64] = self.codes.search(query @ self.axes, min(count, self.codes.ntotal), params=options)[
            1
        ]
        return places[places >= 0]


def is_large(store: Store) -> bool:
    return _count(store) > EXACT_UP_TO


def maintain(store: Store, calibration: Calibration) -> None:
    """Make the segments that are missing, each in a transaction of its own."""
    # By the time a gallery has doubled, its calibration has drifted.
    if _count(store) > 2 * (store.value("SELECT trained_on FROM codebook") or 0):
        _fit(store, calibration)
    first, have = store.value("SELECT min(revision) FROM tracklets") - 1, set(store.column("SELECT last FROM segments"))
    ends = range((first // SEGMENT + 1) * SEGMENT, store.state().revision + 1, SEGMENT)
    if missing := [last for last in ends if last not in have]:
        with progress("Updating the vector index", len(missing)) as advance:
            for last in missing:
                with store.transaction():
                    _write_segment(store, calibration, last)
                advance(1)


def load_index(store: Store, held: VectorIndex | None) -> VectorIndex | None:
    """The stored segments as one index, which is `held` if they have not changed."""
    segments = store.run("SELECT id, first, last FROM segments ORDER BY last").fetchall()
    if held and held.segments == segments:
        return held
    if not segments or not (codebook := _codebook(store)):
        return None
    index, facts, codes = codebook.new_index(), [], bytearray()
    for (sealed,) in store.run("SELECT sealed FROM segments ORDER BY last"):
        content = unseal(sealed)
        count = len(content) // (FACTS.itemsize + _code_bytes(index))
        facts.append(np.frombuffer(content, FACTS, count).copy())
        codes += content[count * FACTS.itemsize :]
    ids, cameras, flaws, begins, ends = (np.concatenate([part[name] for part in facts]) for name in FACTS.names or ())
    del facts
    faiss, places, index.ntotal = load_faiss(), np.arange(len(ids)), len(ids)
    index.invlists.add_entries(0, len(ids), faiss.swig_ptr(places), faiss.swig_ptr(np.frombuffer(codes, np.uint8)))
    return VectorIndex(
        index,
        codebook.axes,
        Rows(ids, ids, cameras, flaws, begins, ends, np.empty((len(ids), 0), np.float32)),
        segments,
    )


def neighbours(vectors: NDArray[np.floating], count: int) -> NDArray[np.int64]:
    """For each of many vectors, the places of `count` others, padded with -1. It finds only the very alike."""
    sample = vectors[:: -(-len(vectors) // TRAINING_ROWS)].astype(np.float32)
    codebook = Codebook.fitted(sample, max(1, min(math.isqrt(len(vectors)) // 2, len(sample) // 40)))
    index, chunks = codebook.new_index(), np.array_split(vectors, -(-len(vectors) // TRAINING_ROWS))
    index.nprobe = 8
    for chunk in chunks:
        index.add(chunk.astype(np.float32) @ codebook.axes)
    return np.vstack([index.search(chunk.astype(np.float32) @ codebook.axes, count)[1] for chunk in chunks])


def _count(store: Store) -> int:
    return int(store.value("SELECT total(tracklets) FROM cameras"))


def _code_bytes(index: Any) -> int:
    return int(index.M2 // 2)


def _codebook(store: Store) -> Codebook | None:
    if (arrays := store.value("SELECT arrays FROM codebook")) is None:
        return None
    with np.load(io.BytesIO(arrays)) as saved:
        return Codebook(**saved)


def _fit(store: Store, calibration: Calibration) -> None:
    model = store.state().model
    rows = tracklets.rows(
        store, "t.id IN (SELECT id FROM tracklets WHERE fixture = 0 ORDER BY lot LIMIT ?)", TRAINING_ROWS
    )
    arrays = io.BytesIO()
    np.savez(arrays, **Codebook.fitted(calibration.apply(rows.vectors, rows.cameras))._asdict())
    with store.transaction():
        if store.state().model == model:
            drop_index(store)
            store.insert("codebook", trained_on=_count(store), arrays=arrays.getvalue())


def drop_index(store: Store) -> None:
    for table in ("codebook", "segments"):
        store.run(f"DELETE FROM {table}")


def _write_segment(store: Store, calibration: Calibration, last: int) -> None:
    if not (codebook := _codebook(store)):
        return  # the gallery has moved to another model meanwhile
    rows = tracklets.rows(store, "t.revision > ? AND t.revision <= ? AND +t.fixture = 0", last - SEGMENT, last)
    count, content = len(rows.ids), b""
    if count:
        rows, index = rows.take(np.resize(np.arange(count), -(-count // BLOCK) * BLOCK)), codebook.new_index()
        index.add(calibration.apply(rows.vectors, rows.cameras) @ codebook.axes)
        facts = np.rec.fromarrays([getattr(rows, name) for name in FACTS.names or ()], FACTS)
        facts["ids"][count:] = 0
        codes = load_faiss().rev_swig_ptr(index.invlists.get_codes(0), len(facts) * _code_bytes(index))
        content = facts.tobytes() + codes.tobytes()
    store.run("REPLACE INTO segments (first, last, sealed) VALUES (?, ?, ?)", [last - SEGMENT + 1, last, seal(content)])
