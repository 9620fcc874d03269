"""Faults planted in WARD's real tracklets: do FQAM and GAM do what their paper says?"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from resight.datasets import load_dataset
from resight.datasets.flawed import blurred, moved, occluded
from resight.embedding.config import find_model, read_config
from resight.embedding.policy import evenly
from resight.embedding.weights import load_weights
from resight.frames.images import Pixels, load_stack
from resight.runtime import choose_device
from resight.studies.embedded import Embedded
from resight.studies.explain import inspect
from resight.studies.train import train_recipe
from resight.training.loop import start_accelerator
from resight.training.recipe import load_recipe
from resight.vectors import unit

SHORT = ["backbone=resnet18.a1_in1k", "schedule=cosine", "rate=1e-3", "pwam=off", "prune=0"]
BASELINE = [*SHORT, "frames=4", "epochs=50", "gam=off"]
WINDOW = [*SHORT, "last_stride=2", "people=8", "clips=2", "frames=2", "epochs=75"]  # 300 steps of 32 frames
FREED = [*WINDOW, "localiser_rate=1"]
LATE = [*FREED, "shift=2", "late_shift=true"]
RUNS = {  # changes to the recipe `fcfnet`
    "sigmoid": [*BASELINE, "fusion=attention"],
    "normalised": [*BASELINE, "fusion=normalised-attention"],
    "softmax": [*BASELINE, "fusion=softmax-attention"],
    "slow-window": WINDOW,
    "full-rate": FREED,
    "shifts": [*FREED, "shift=2"],
    "late-shifts": LATE,
    "start-0.9": [*LATE, "gam_start=0.9"],
    "known-window": [*LATE, "window_loss=300"],
}


def trained(name: str, ward: Path, work: Path) -> Path:
    """Runs with the same first stage share it."""
    data, recipe = load_dataset(ward, 0, "flawed"), load_recipe("fcfnet", RUNS[name])
    return train_recipe(data, work / name, recipe, start_accelerator(), shared=work / "checkpoints")


def modules(folder: Path, ward: Path) -> Iterator[str]:
    model, rng = load_weights(folder, read_config(folder)).to(choose_device()), np.random.default_rng(0)
    spec, queries = model.network.settings.input, load_dataset(ward).protocol()[1].queries
    frames = load_stack([path for t in queries for path in evenly(t.images, 2)], spec.height, spec.width)

    def seen(clip: list[Pixels]) -> tuple:
        return inspect(model.network, model.scorer or model.network, clip)

    for fault in (occluded, blurred):
        clean, faulty = seen([*frames, *(fault(frame, rng) for frame in frames)]).quality.reshape(2, -1)
        yield f"{folder.name}: FQAM scores the {fault.__name__} twin lower in {100 * np.mean(faulty < clean):.0f}%"
    if model.network.gam:
        moves = rng.integers(-12, 13, (len(frames), 2))
        after = seen([moved(f, *move) for f, move in zip(frames, moves, strict=True)]).windows[:, 2:]
        followed = (after - seen(list(frames)).windows[:, 2:]) * [spec.width / 2, spec.height / 2]
        for axis, name in enumerate(("across", "down")):
            slope, r = np.polyfit(moves[:, axis], followed[:, axis], 1)[0], np.corrcoef(moves.T[axis], followed.T[axis])
            yield f"{folder.name}: GAM's window follows {slope:.2f} of a shift {name}, with correlation {r[0, 1]:.2f}"


@torch.no_grad()
def fusion(ward: Path) -> Iterator[str]:
    """The bundled model with FQAM, and with its weights held equal."""
    network, rng = load_weights(find_model(None), read_config(find_model(None))).network, np.random.default_rng(0)
    protocol, head = load_dataset(ward, "all").protocol()[1], network.heads[0]
    choices = {"the plain mean": None, "FQAM": head.fqam}
    for bad in (0, 3):
        maps = []
        for t in protocol.queries:
            clip = load_stack(evenly(t.images, 8), network.settings.height, network.settings.width)
            for i in rng.choice(8, bad, replace=False):
                clip[i] = (occluded if rng.random() < 0.5 else blurred)(clip[i], rng)
            maps.append(network.back(network.align(torch.from_numpy(clip).permute(0, 3, 1, 2) / 255).res4))
        for name, weights in choices.items():
            head.fqam = weights
            views = unit(torch.stack([network.describe(head.pool(m)[None]) for m in maps]).numpy())
            yield f"bundled, {bad} of 8 frames bad, {name}: {Embedded(protocol, views, views).scores()}"


def run(options: Namespace) -> Iterator[str]:
    ward = options.data / "ward"
    for name in RUNS:
        yield from modules(trained(name, ward, options.work), ward)
    yield from modules(find_model(None), ward)
    yield from fusion(ward)
