"""Distillation: a cheap network learns to give a trained model's descriptors."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from resight.embedding.config import find_model, read_config
from resight.embedding.weights import load_weights
from resight.errors import ResightError
from resight.frames.images import images_in, load_stack
from resight.models.fcfnet.network import FCFNet
from resight.models.network import Network
from resight.training import sampler
from resight.training.augment import augment, remix
from resight.training.cache import TrainingSet
from resight.training.objectives.base import Batch, IdentityObjective, own_share
from resight.training.recipe import Recipe
from resight.training.sampler import Indices


class ImitationObjective(IdentityObjective):
    """One minus the cosine with the teacher, for each frame and each clip. No label is read, so any crop will do."""

    network: FCFNet

    def __init__(self, network: FCFNet, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__(network, recipe, data)
        assert recipe.people and recipe.clips
        self.batch, self.folder = recipe.people * recipe.clips, find_model(recipe.teacher)
        self.config, size = read_config(self.folder), sum(head.size for head in network.heads)
        if self.config.reads_motion or self.config.size != size:
            raise ResightError(f"The teacher must be an FCFNet with descriptors of this model's {size} values.")
        paths = images_in(Path(recipe.unlabelled)) if recipe.unlabelled else []
        if recipe.unlabelled and not paths:
            raise ResightError(f"There are no pictures in {recipe.unlabelled}.")
        self.unlabelled = load_stack(paths, recipe.model.height, recipe.model.width) if paths else None

    @cached_property
    def teacher(self) -> Network:
        """Not one of the modules, so that checkpoints leave it out."""
        return load_weights(self.folder, self.config).network.to(self.device).requires_grad_(False)

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        order = rng.permutation(len(self.data.rows))
        return list(np.resize(order, (-(-len(order) // self.batch), self.batch)))

    def load(self, batch: Indices, rng: np.random.Generator) -> Batch:
        """Every other clip is an unlabelled crop, if there are any. Augmentation makes its frames differ."""
        frames = self.recipe.frames
        clips = [self.data.pixels[sampler.random_frames(self.data.rows[i], frames, rng)] for i in batch]
        if self.unlabelled is not None:
            clips[::2] = [
                self.unlabelled[[i] * frames] for i in rng.integers(len(self.unlabelled), size=len(clips[::2]))
            ]
        return Batch([clips[i] for i in own_share(len(batch))], batch)

    def forward(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        frames = augment(np.stack(batch.clips), self.recipe.augment, self.network.mean).frames
        frames = remix(frames.unflatten(0, (len(batch.clips), -1)), self.recipe.remix).flatten(0, 1)
        with torch.no_grad():
            size = self.teacher.settings
            wanted = self._described(self.teacher, F.interpolate(frames, (size.height, size.width), mode="bilinear"))
        return 1 - F.cosine_similarity(self._described(self.network, frames), wanted).mean()

    def _described(self, network: Network, frames: Tensor) -> Tensor:
        """Each frame alone, then each clip."""
        features = network.encode(frames)
        clips = features.unflatten(0, (-1, self.recipe.frames))
        return torch.cat([network.describe(features[:, None]), network.describe(clips)]).float()
