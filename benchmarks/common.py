"""Timing, and inputs that several sections share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import resight
from resight.datasets import load_dataset
from resight.embedding.embedder import Description, Embedder
from resight.frames.images import Clip
from resight.vectors import Vectors

RESIGHT = [sys.executable, "-m", "resight"]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of `repeats` runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def process(command: Sequence[object]) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole process. A small go-between keeps this one's size out of it."""
    meter = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", meter, *map(str, command)], env=os.environ)
    took, peak = map(float, printed.split())
    return took, peak / (2**20 if sys.platform == "darwin" else 2**10)


def embedded(path: Path) -> dict[tuple[str, str], Vectors]:
    """The bundled model's descriptor for each person and camera of a dataset."""
    tracklets = load_dataset(path, "all").tracklets
    vectors = resight.load_model().embed(t.images for t in tracklets)
    return {(str(t.person), t.camera): vector for t, vector in zip(tracklets, vectors, strict=True)}


class Remembering(Embedder):
    """The bundled model, which describes each list of files once, however many galleries ask."""

    def __init__(self) -> None:
        model = resight.load_model()
        super().__init__(model.folder, model.config, model.graphs, model.device, model.threads)
        self._described: dict[tuple[object, ...], Description] = {}

    def describe(self, clips: Sequence[Clip]) -> list[Description]:
        new = [clip for clip in clips if tuple(clip) not in self._described]
        self._described |= zip(map(tuple, new), super().describe(new), strict=True)
        return [self._described[tuple(clip)] for clip in clips]


def filled(
    vectors: dict[tuple[str, str], Vectors], keys: Sequence[tuple[str, str]], model: Embedder | None = None
) -> resight.Gallery:
    """A gallery in memory, with each tracklet's person as its key."""
    gallery = resight.Gallery(model=model)
    for person, camera in keys:
        gallery.add(vectors[person, camera], camera=camera, key=person)
    return gallery


def halves(ward: Path) -> dict[str, list[str]]:
    """Levers and constants were chosen on the first."""
    data = load_dataset(ward, 0)
    first, everyone = ({str(t.person) for t in side} for side in (data.train, data.tracklets))
    return {"tuning half": sorted(first), "other half": sorted(everyone - first), "all 70": sorted(everyone)}
