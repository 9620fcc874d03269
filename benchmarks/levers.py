"""Short runs of the recipe `dinov2` on Market-1501, each with one change, scored on the tuning halves."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import resight
from resight.datasets import Protocol, load_dataset
from resight.embedding.policy import evenly
from resight.studies.embedded import embed_protocol
from resight.studies.train import train_recipe
from resight.tracklet import Tracklet
from resight.training.loop import start_accelerator
from resight.training.recipe import load_recipe

SHORT = ["people=64", "epochs=12", "width=56"]
LEVERS = {
    "start": [],
    "other-seed": ["seed=1"],
    "longer": ["epochs=36"],
    "shorter": ["height=126"],
    "wider": ["width=84"],
    "larger": ["height=252", "width=98"],
    "shallower": ["depth=9"],
    "no-look-alikes": ["look_alikes=0"],
    "grey": ["grey=0.1"],
    "low-resolution": ["low_resolution=0.3"],
    "whitened": ["whiten=2"],
    "averaged": ["average=0.99"],
    "base": ["backbone=facebook/dinov2-base", "rate=1e-4"],
}


def scored(folder: Path, viper: Sequence[Tracklet], ward: Sequence[Tracklet]) -> str:
    """Rank-1 raw, then rank-1 and mAP after calibration. WARD is scored from 4 frames and from 1 too."""
    model, figures = resight.load_model(folder), []
    fewer = {n: [Tracklet.of_images(evenly(t.images, n), t.camera, t.person) for t in ward] for n in (4, 1)}
    for name, tracklets in {"VIPeR": viper, "WARD": ward, "of 4": fewer[4], "of 1": fewer[1]}.items():
        raw = embed_protocol(model, Protocol(list(tracklets), list(tracklets), "camera-pairs"))
        scores = raw.calibrated(model.config.points.same_person).scores()
        figures.append(f"{name} {raw.scores().rank(1):.1f}/{scores.rank(1):.1f}/{scores.map:.1f}")
    return f"{folder.name}: {', '.join(figures)}"


def run(options: Namespace) -> Iterator[str]:
    if not (options.market and options.viper):
        yield "Left out: it needs --market and --viper, and a GPU or days."
        return
    market, work = load_dataset(options.market, "all"), options.work / "levers"
    halves = [load_dataset(path, 0).train for path in (options.viper, options.data / "ward")]
    taught = [f"teacher={work / 'base'}", "rate=3e-4", "frozen_blocks=0"]
    students = {"distilled": taught, "remixed": [*taught, "remix=0.3"]}
    if options.crops:
        students["unlabelled"] = [*taught, f"unlabelled={options.crops}"]
    for name, changes in (LEVERS | students).items():
        recipe = load_recipe("dinov2", [*SHORT, *changes])
        yield scored(train_recipe(market, work / name, recipe, start_accelerator(), shared=work / "stages"), *halves)
