"""From a trained network to a model folder: its history, its operating points, and the crops that check int8."""

from pathlib import Path

import numpy as np
import torch

from resight.datasets import Dataset
from resight.datasets.records import mark_of, people_of
from resight.embedding.config import ModelConfig, TrainedOn
from resight.embedding.points import OperatingPoints
from resight.embedding.policy import evenly
from resight.matching.trial import trial
from resight.models.network import Model, OnPixels
from resight.training.cache import TrainingSet
from resight.training.folder import write_folder
from resight.training.recipe import Recipe
from resight.training.sampler import Indices
from resight.vectors import Vectors, unit

QUANTISATION_CROPS = 256
FITTED_PEOPLE, FITTED_EACH = 64, 3  # and tracklets of each, to which the operating points are fitted
USUAL_THRESHOLD = 0.55


def history_of(dataset: Dataset) -> TrainedOn:
    protocol, rules = dataset.protocol()
    return TrainedOn(
        dataset=dataset.name,
        split=dataset.split,
        protocol=protocol if rules.own_split else None,
        people=len(people_of(dataset.train)),
        terms=dataset.terms,
        marks=" ".join(sorted({mark_of(tracklet) for tracklet in dataset.train})),
    )


def export_model(
    model: Model,
    data: TrainingSet,
    recipe: Recipe,
    trained_on: list[TrainedOn],
    out: Path,
    parent: ModelConfig | None = None,
    graphs: bool = True,
) -> ModelConfig:
    rows = np.concatenate(data.rows)
    threshold, points = _refitted(model.eval(), data, recipe, parent)
    return write_folder(
        out,
        model,
        data.pixels[rows[evenly(range(len(rows)), QUANTISATION_CROPS)]] if graphs else None,
        recipe.compact,
        name=out.resolve().name,
        policy=recipe.policy,
        clip_frames=recipe.frames,
        prune=recipe.prune,
        prune_by=recipe.prune_by,
        threshold=threshold,
        points=points,
        trained_on=trained_on,
    )


def _refitted(
    model: Model, data: TrainingSet, recipe: Recipe, parent: ModelConfig | None
) -> tuple[float, OperatingPoints]:
    """The threshold and the operating points.

    Training pushes its own people further apart than unseen ones lie, so they can raise these but never lower them.
    """
    everyone = evenly(range(data.people), FITTED_PEOPLE)
    chosen = np.concatenate([evenly(list(np.flatnonzero(data.labels == person)), FITTED_EACH) for person in everyone])
    vectors = _described(model, data, chosen, recipe.frames)
    people, cameras = data.labels[chosen], np.take(data.cameras, chosen)
    strangers = people[:, None] != people
    beside = strangers & (cameras[:, None] == cameras)  # guessed labels are sure only within a camera
    closest = float(np.quantile((vectors @ vectors.T)[beside if beside.any() else strangers], 0.999))
    least = parent.threshold if parent else USUAL_THRESHOLD
    threshold = recipe.threshold or max(round(closest + (1 - closest) / 3, 3), least)
    points = parent.points if parent and threshold == least else OperatingPoints.around(threshold)
    tried = trial(vectors, people.tolist(), cameras.tolist(), points)
    return threshold, tried.cautious_points() if tried else points


@torch.no_grad()
def _described(model: Model, data: TrainingSet, tracklets: Indices, frames: int) -> Vectors:
    encode, spec, vectors = OnPixels(model, "frames"), model.network.settings.input, []
    device = next(model.network.parameters()).device
    for i in tracklets:
        clip = spec.crop(data.pixels[np.resize(evenly(list(data.rows[i]), frames), frames)], spec.centre)
        vectors.append(model.network.describe(encode(torch.from_numpy(clip).to(device))[None])[0].cpu().numpy())
    return unit(np.array(vectors))
