"""Short runs of the recipe `dinov2` on Market-1501, each with one change, scored on the tuning halves."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import resight
from resight.datasets import Protocol, load_dataset
from resight.studies.embedded import embed_protocol
from resight.studies.train import train_recipe
from resight.tracklet import Tracklet
from resight.training.loop import start_accelerator
from resight.training.recipe import load_recipe

# One frame of each tracklet, since more would leave WARD too easy to tell runs apart.
SHORT = ["epochs=1", "frames=1", "frame_loss=false", "height=126", "width=56", "frozen_blocks=3", "policy=spread:1"]
LEVERS = {
    "start": [],
    "other-seed": ["seed=1"],
    "wider": ["width=70"],
    "taller": ["height=168"],
    "shallower": ["depth=9"],
    "no-look-alikes": ["look_alikes=0"],
    "grey": ["grey=0.1"],
    "low-resolution": ["low_resolution=0.3"],
    "whitened": ["whiten=2"],
    "averaged": ["average=0.95"],
    "base": ["backbone=facebook/dinov2-base", "rate=1e-4"],
}


def levers(work: Path, crops: Path | None) -> dict[str, list[str]]:
    taught = [f"teacher={work / 'base'}"]
    unlabelled = {"unlabelled": [*taught, f"unlabelled={crops}"]} if crops else {}
    return LEVERS | {"distilled": taught} | unlabelled


def scored(folder: Path, halves: dict[str, Sequence[Tracklet]]) -> str:
    """Rank-1 and mAP after calibration."""
    model, figures = resight.load_model(folder), []
    for name, tracklets in halves.items():
        raw = embed_protocol(model, Protocol(list(tracklets), list(tracklets), "camera-pairs"))
        scores = raw.calibrated(model.config.points.same_person).scores()
        figures.append(f"{name} {scores.rank(1):.1f} / {scores.map:.1f}")
    return f"{folder.name}: {', '.join(figures)}"


def run(options: Namespace) -> Iterator[str]:
    if not (options.market and options.viper):
        yield "Left out: it needs --market and --viper."
        return
    market, work = load_dataset(options.market, 0), options.work / "levers"
    halves = {"VIPeR": load_dataset(options.viper, 0).train, "WARD": load_dataset(options.data / "ward", 0).train}
    for name, changes in levers(work, options.crops).items():
        recipe = load_recipe("dinov2", [*SHORT, *changes])
        yield scored(train_recipe(market, work / name, recipe, start_accelerator(), shared=work / "stages"), halves)
