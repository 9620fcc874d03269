"""Short runs of the recipe `dinov2` on Market-1501, each with one change, scored on the tuning halves."""

from collections.abc import Sequence
from pathlib import Path

import resight
from resight.datasets import Protocol, load_dataset
from resight.embedding.policy import evenly
from resight.studies.embedded import embed_protocol
from resight.studies.train import train_recipe
from resight.tracklet import Tracklet
from resight.training.loop import start_accelerator
from resight.training.recipe import load_recipe

SHORT = ["people=64", "epochs=12"]


def trained(market: Path, out: Path, changes: Sequence[str]) -> Path:
    recipe = load_recipe("dinov2", [*SHORT, *changes])
    return train_recipe(
        load_dataset(market, "all"), out, recipe, start_accelerator(), shared=out.with_suffix(".stages")
    )


def scored(folder: Path, viper: Sequence[Tracklet], ward: Sequence[Tracklet]) -> str:
    model, figures = resight.load_model(folder), []
    fewer = {n: [Tracklet.of_images(evenly(t.images, n), t.camera, t.person) for t in ward] for n in (4, 1)}
    for name, tracklets in {"VIPeR": viper, "WARD": ward, "of 4": fewer[4], "of 1": fewer[1]}.items():
        raw = embed_protocol(model, Protocol(list(tracklets), list(tracklets), "camera-pairs"))
        scores = raw.calibrated(model.config.points.same_person).scores()
        figures.append(f"{name} {raw.scores().rank(1):.1f}/{scores.rank(1):.1f}/{scores.map:.1f}")
    return f"{folder.name}: {', '.join(figures)}"
