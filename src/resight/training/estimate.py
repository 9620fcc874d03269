"""How long training will take on this machine."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from resight.datasets import Dataset
from resight.models.build import build_network
from resight.training.cache import cached
from resight.training.loop import start_accelerator
from resight.training.objectives import Objective, objective_for
from resight.training.recipe import Recipe
from resight.training.stages import checkpoint_name, stage_recipes


def seconds_left(runs: Iterable[tuple[Dataset, Recipe]], checkpoints: Path) -> float:
    """For the stages that have not begun, each counted once. One step of each kind is timed."""
    per_epoch: dict[str, float] = {}
    waiting: dict[str, float] = {}
    for dataset, recipe in runs:
        data = cached(dataset, recipe.model)
        for stage in stage_recipes(recipe):
            name, kind = checkpoint_name(stage, data), stage.model.model_dump_json()
            if not (checkpoints / name).exists():
                if kind not in per_epoch:
                    network = build_network(stage.model, run_code=True)
                    per_epoch[kind] = _epoch_seconds(objective_for(network, stage, data))
                waiting[name] = stage.epochs * per_epoch[kind]
    return sum(waiting.values())


def _epoch_seconds(objective: Objective) -> float:
    accelerator, rng = start_accelerator(), np.random.default_rng(0)
    objective.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    batches = objective.epoch(rng)
    for _ in range(2):  # the first step warms up
        began = time.perf_counter()
        with accelerator.autocast():
            loss = objective(batches[0], rng)
        loss.backward()
        loss.item()  # waits for a GPU
    return (time.perf_counter() - began) * len(batches)
