"""From tracklets to descriptors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resight.embedding.config import ModelConfig, find_model, read_config
from resight.embedding.graphs import Graphs, Precision, open_graphs
from resight.embedding.policy import quality_scores, random_scores
from resight.errors import ResightError
from resight.files import StrPath
from resight.frames.images import Clip, as_clip
from resight.models.inputs import View
from resight.runtime import Array, Graph, choose_device, core_count
from resight.vectors import Vectors, unit

__all__ = ["Description", "Embedder", "Precision", "load_model"]


class Description(NamedTuple):
    vector: Vectors  # (D,), of unit length
    frames: Clip  # those worth keeping: they give the same vector again


class Embedder:
    """A loaded model. Each thread decodes a few tracklets and runs them as one batch, so the two overlap."""

    def __init__(self, folder: Path, config: ModelConfig, graphs: Graphs, device: str, threads: int) -> None:
        self.folder, self.config, self.graphs, self.device, self.threads = folder, config, graphs, device, threads
        self._input = config.architecture.input
        self._batch = 16 if device == "cpu" else 256

    def embed(self, tracklets: Iterable[object], bgr: bool = False) -> Vectors:
        """N tracklets -> (N, D) float32 descriptors of unit length.

        A tracklet is a list of (H, W, 3) RGB uint8 arrays (BGR with `bgr`) or image paths, or a folder of them.
        Raises ResightError for anything else.
        """
        if isinstance(tracklets, str) or not isinstance(tracklets, Iterable):
            raise ResightError("embed takes a list of tracklets, each a list of frames: embed([frames]).")
        clips = [as_clip(frames, bgr) for frames in tracklets]
        vectors = list(self._in_groups(lambda group: [found.vector for found in self.describe(group)], clips))
        return np.array(vectors, np.float32).reshape(-1, self.config.size)

    def describe(self, clips: Sequence[Clip]) -> list[Description]:
        """A few checked clips, on the calling thread."""
        chosen = self.config.frame_policy.choose(clips, self._frame_scores)
        views = self._views(chosen, [self._input.centre])
        return [Description(unit(vector), clip) for [vector], clip in zip(views, chosen, strict=True)]

    def views(self, clips: Sequence[Clip], from_end: bool = False) -> Iterator[Vectors]:
        """Each clip's (V, D) vectors as its paper tests them: distances are summed over V."""

        def views(group: Sequence[Clip]) -> list[Vectors]:
            chosen = self.config.frame_policy.choose(group, self._frame_scores, from_end)
            return self._views(chosen, self._input.test_views)

        return self._in_groups(views, clips)

    def _frame_scores(self, clips: Sequence[Clip]) -> Iterator[Array]:
        if self.graphs.quality is None:
            return (random_scores(len(clip)) for clip in clips)
        return map(quality_scores, self._run(self.graphs.quality, clips, [self._input.centre]))

    def _views(self, clips: Sequence[Clip], views: list[View]) -> list[Vectors]:
        policy = self.config.frame_policy
        pieces = [policy.pieces(policy.shown(clip)) for clip in clips]
        features = self._run(self.graphs.frames, list(chain.from_iterable(pieces)), views)
        fused = (self.graphs.fusion(frames[policy.fusion_clips(len(frames))]) for frames in features)
        vectors = np.empty((len(clips), len(views), self.config.size), np.float32)
        for row, own in zip(vectors, pieces, strict=True):
            row[:] = np.hstack([np.stack(list(islice(fused, len(views)))) for _ in own]).mean(1)
        return list(unit(vectors) if self.config.architecture.unit_length else vectors)

    def _run(self, graph: Graph, clips: Sequence[Clip], views: list[View]) -> Iterator[Array]:
        """The graph's outputs for each view of each clip. Batches run across clips, and one is in memory at a time."""
        frames = (frame for clip in clips for sequence in self._input.sequences(clip, views) for frame in sequence)
        outputs = chain.from_iterable(graph(np.stack(batch)) for batch in batched(frames, self._batch, strict=False))
        return (np.stack(list(islice(outputs, len(clip)))) for clip in clips for _ in views)

    def _in_groups[T](self, work: Callable[[Sequence[Clip]], list[T]], clips: Sequence[Clip]) -> Iterator[T]:
        """Results in order, with only a few groups under way at once."""
        size = max(1, min(self._batch, len(clips) // (2 * self.threads)))
        with ThreadPoolExecutor(self.threads) as pool:
            for results in pool.map(work, batched(clips, size, strict=False), buffersize=16 * self.threads):
                yield from results


def load_model(
    name: StrPath | None = None, *, device: str = "auto", threads: int | None = None, precision: Precision = "int8"
) -> Embedder:
    """The bundled model, a model folder, or a Hugging Face repository. No code in the folder is run.

    `device` is "auto" (CUDA if it works), "cpu" or "cuda[:N]". `precision` is "int8", which on a GPU means
    half precision, or "float", which is float32 everywhere.
    """
    if precision not in ("int8", "float") or (threads is not None and threads < 1):
        raise ResightError("precision is 'int8' or 'float', and threads is 1 or more.")
    folder, device = find_model(name), choose_device(device)
    config = read_config(folder)
    return Embedder(folder, config, open_graphs(folder, config, device, precision), device, threads or core_count())
