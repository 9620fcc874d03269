"""From a site's crops to a model folder, with no labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from resight.embedding.config import ModelConfig, TrainedOn
from resight.embedding.weights import load_weights
from resight.errors import ResightError
from resight.files import write_text
from resight.frames.images import Clip, load_stack
from resight.matching.guessing import Known
from resight.models.families import build_network
from resight.models.fcfnet.network import FCFNet
from resight.models.network import Model
from resight.models.settings import FCFNetSettings
from resight.training.cache import TrainingSet
from resight.training.export import export_model
from resight.training.loop import fit, start_accelerator
from resight.training.objectives.site import BATCH, SiteObjective
from resight.training.recipe import Augment, Recipe, gentle_on

OPEN = FCFNetSettings(
    backbone="facebook/dinov2-small",
    height=126,
    width=56,
    fusion="normalised-attention",
    depth=8,
    stripes=3,
    stripe_size=128,
    gam="off",
    pwam="off",
)
OPEN_RATE, TRAINED_RATE = 1.5e-4, 5e-5
MOST_PASSES = 3  # over all crops in a round: more would only learn them by heart


def site_recipe(parent: ModelConfig | None) -> Recipe:
    """To go on from a trained model, or to start from plain DINOv2."""
    model, kept = OPEN, dict[str, Any](policy="spread:8", prune=0)
    if parent:
        if not isinstance(parent.architecture, FCFNetSettings) or parent.architecture.own_fusion:
            raise ResightError(f"The model '{parent.name}' is of a kind that cannot be adapted. Add --from open.")
        model, kept = parent.architecture, parent.model_dump(include={"policy", "prune", "prune_by"})
    return Recipe(
        model=model,
        augment=Augment(erase=0, shift=0.7, colour=1, blur=0.3, background=0.3),
        epochs=8,
        frames=2,
        identity="centres",
        look_alikes=0.5,
        optimiser="adamw",
        rate=TRAINED_RATE if parent else OPEN_RATE,
        weight_decay=0.05,
        schedule="trapezoid",
        temperature=0.07,
        compact=True,
        **kept | gentle_on(model),
    )


class SiteTraining:
    """Its checkpoint lies in `folder`, and the crops only ever in memory."""

    def __init__(self, folder: Path, parent: tuple[Path, ModelConfig] | None, clips: Sequence[Clip], known: Known):
        self._folder, self._parent = folder, parent[1] if parent else None
        self.recipe = recipe = site_recipe(self._parent)
        torch.manual_seed(recipe.seed)
        self._model = load_weights(*parent) if parent else Model(build_network(recipe.model, pretrained=True))
        assert isinstance(self._model.network, FCFNet)
        pixels = np.concatenate([load_stack(clip, recipe.model.height, recipe.model.width) for clip in clips])
        rows = np.split(np.arange(len(pixels)), np.cumsum([len(clip) for clip in clips])[:-1])
        self._data = TrainingSet(pixels, rows, known.people, list(map(str, known.cameras)), "")
        self._objective = SiteObjective(self._model.network, recipe, self._data, known)

    @property
    def people(self) -> int:
        """As last guessed."""
        return int(self._objective.guesses.max()) + 1

    def train(self, seconds: float, device: str) -> None:
        """For about `seconds` in all. A resumed run keeps the number of steps that it began with."""
        accelerator, objective, pace = start_accelerator(device), self._objective, self._folder / "steps"
        if not pace.exists():
            with accelerator.autocast():
                steps = objective.to(accelerator.device).train().steps_within(seconds)
            write_text(pace, str(min(steps, -(-MOST_PASSES * len(self._data.pixels) // BATCH))))
        objective.steps = int(pace.read_text())
        fit(objective, self._folder / "checkpoint.safetensors", "Adapting", accelerator, objective.load)

    def export(self, out: Path, trained_on: list[TrainedOn]) -> None:
        recipe, parent = self.recipe, self._parent
        guessed = replace(self._data, labels=self._objective.guesses.cpu().numpy())
        as_used = recipe.model_copy(update={"frames": parent.clip_frames}) if parent else recipe
        export_model(self._model, guessed, as_used, trained_on, out, parent)
