"""Frames decoded and resized once, into a memory-mapped file outside the dataset."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from resight.datasets import Dataset
from resight.datasets.records import people_of
from resight.files import cache_folder, digest, require_space, write_text
from resight.frames.flow import yuv_and_flow
from resight.frames.images import load_stack
from resight.models.settings import FCFNetSettings, STFMMSettings
from resight.progress import progress
from resight.runtime import core_count

CHUNK = 256  # frames that a worker holds at once


@dataclass(frozen=True)
class TrainingSet:
    pixels: NDArray[Any]  # (frames, H, W, 3) uint8 RGB, or (frames, H, W, 5) float16 YUV and flow
    rows: list[NDArray[np.intp]]  # each tracklet's rows of `pixels`, in time order
    labels: NDArray[np.intp]  # each tracklet's person, from 0 up
    cameras: list[str]
    fingerprint: str  # of the pictures and labels, wherever they lie

    @property
    def people(self) -> int:
        return int(self.labels.max()) + 1


def cached(dataset: Dataset, model: FCFNetSettings | STFMMSettings) -> TrainingSet:
    """The dataset's training frames. A changed, added or removed file makes a new cache, in place of the old."""
    tracklets, with_flow = dataset.train, isinstance(model, STFMMSettings)
    bounds = list(accumulate((t.frames for t in tracklets), initial=0))
    shape = (bounds[-1], model.height, model.width, 5 if with_flow else 3)
    dtype = np.dtype(np.float16 if with_flow else np.uint8)
    stats = [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for t in tracklets for path in t.images]
    name = digest(dataset.root, dataset.split, shape[1:])
    data = cache_folder("frames") / f"{name}.{digest(stats, bounds)}.npy"
    receipt = data.with_suffix(".done")
    with FileLock(data.with_name(f"{name}-lock")):
        if not (receipt.exists() and data.exists()):
            for stale in data.parent.glob(f"{name}.*"):
                stale.unlink()
            require_space(data.parent, int(np.prod(shape)) * dtype.itemsize, "The frame cache (set by RESIGHT_CACHE)")
            write_text(receipt, _fill(data, shape, dtype, [t.images for t in tracklets], bounds))
        pixels, content = np.load(data, mmap_mode="r"), receipt.read_text()
    label_of = {person: label for label, person in enumerate(people_of(tracklets))}
    labels = [label_of[str(t.person)] for t in tracklets]
    cameras = [t.camera for t in tracklets]
    rows = [np.arange(start, end) for start, end in pairwise(bounds)]
    return TrainingSet(pixels, rows, np.array(labels), cameras, digest(content, bounds, labels, cameras))


def _fill(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], clips: list[tuple[str, ...]], at: list[int]) -> str:
    """Write the cache, and return a digest of its pixels."""
    pixels = np.lib.format.open_memmap(path, "w+", dtype, shape)

    def fill(chunk: tuple[int, int]) -> tuple[int, bytes]:
        index, start = chunk
        lead = min(start, 1)  # flow needs the frame before
        stack = load_stack(clips[index][start - lead : start + CHUNK], shape[1], shape[2])
        values = (yuv_and_flow(stack) if shape[3] == 5 else stack)[lead:]
        pixels[at[index] + start :][: len(values)] = values
        return len(values), hashlib.sha256(stack.data).digest()

    chunks = [(index, start) for index, clip in enumerate(clips) for start in range(0, len(clip), CHUNK)]
    content = hashlib.sha256()
    with ThreadPoolExecutor(core_count()) as pool, progress("Caching frames", shape[0]) as advance:
        for count, piece in pool.map(fill, chunks):
            content.update(piece)
            advance(count)
    pixels.flush()
    return content.hexdigest()
