"""Scenes in batches. A GPU learns from them faster than one core can draw them, so other processes may help."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from resight.footage.boxes import Boxes
from resight.frames.images import Pixels
from resight.runtime import Array
from resight.training.detection.scenes import SceneMaker

CHUNK = 4  # scenes that a helper draws at a time
_make_scene: SceneMaker  # in a helper


class Scenes(NamedTuple):
    """Each scene's boxes are filled up with empty ones."""

    pixels: Pixels  # (B, H, W, 3)
    people: Array  # (B, P, 4)
    doubtful: Array  # (B, D, 4)


BatchMaker = Callable[[int, int, Sequence[Generator]], Scenes]


@contextmanager
def batch_maker(make_scene: SceneMaker, helpers: int) -> Iterator[BatchMaker]:
    """Maps a width, a height and one generator for each scene to the batch, which `helpers` does not change."""
    with ProcessPoolExecutor(max(helpers, 1), multiprocessing.get_context("spawn"), _keep, (make_scene,)) as pool:

        def make(width: int, height: int, draws: Sequence[Generator]) -> Scenes:
            if helpers:
                drawn = pool.map(partial(_drawn_by_helper, width, height), draws, chunksize=CHUNK)
            else:
                drawn = map(partial(_drawn, make_scene, width, height), draws)
            pixels, people, doubtful = zip(*drawn, strict=True)
            return Scenes(np.stack(pixels), _filled_up(people), _filled_up(doubtful))

        yield make


def _keep(make_scene: SceneMaker) -> None:
    global _make_scene
    _make_scene = make_scene


def _drawn_by_helper(width: int, height: int, rng: Generator) -> tuple[Pixels, Boxes, Boxes]:
    return _drawn(_make_scene, width, height, rng)


def _drawn(make_scene: SceneMaker, width: int, height: int, rng: Generator) -> tuple[Pixels, Boxes, Boxes]:
    scene = make_scene(width, height, rng)
    return np.asarray(scene.image), scene.people, scene.doubtful


def _filled_up(scenes: Sequence[Boxes]) -> Array:
    filled = np.zeros((len(scenes), max(1, *map(len, scenes)), 4), np.float32)
    for rows, boxes in zip(filled, scenes, strict=True):
        rows[: len(boxes)] = boxes
    return filled
