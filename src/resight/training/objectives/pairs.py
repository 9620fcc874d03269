"""STFMM's objective."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from resight.models.stfmm.network import STFMM
from resight.training import sampler
from resight.training.augment import crop_and_mirror
from resight.training.cache import TrainingSet
from resight.training.losses import full_precision, siamese_loss
from resight.training.objectives.base import Batch, IdentityObjective, processes
from resight.training.recipe import Recipe
from resight.training.sampler import Indices


class PairObjective(IdentityObjective):
    """The Siamese loss of one pair, and the identity loss of each side."""

    def __init__(self, network: STFMM, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__(network, recipe, data)
        self.classifier = nn.Linear(network.size, data.people)

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        pairs, (_, count) = sampler.pair_batches(self.data.labels, self.data.cameras, rng), processes()
        return list(np.resize(pairs, (-(-len(pairs) // count), count, 2)))  # one pair for each process

    def load(self, batch: Indices, rng: np.random.Generator) -> Batch:
        pair = batch[processes()[0]]
        runs = [self.data.pixels[sampler.random_run(self.data.rows[i], self.recipe.frames, rng)] for i in pair]
        return Batch(runs, self.data.labels[pair])

    def forward(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        sides = [
            torch.from_numpy(run).to(self.device, non_blocking=True).permute(0, 3, 1, 2).float() for run in batch.clips
        ]
        margin, mirror = self.network.settings.input.margin, self.recipe.augment.mirror
        features = self.network.encode(torch.cat([crop_and_mirror(side, margin, mirror) for side in sides]))
        labels = torch.from_numpy(batch.labels).to(self.device, non_blocking=True)
        with full_precision(features):
            if len(sides[0]) == len(sides[1]):  # together, they take half as many of the recurrence's small steps
                vectors = self.network.describe(features.unflatten(0, (2, -1)))
            else:
                vectors = torch.cat([self.network.describe(f[None]) for f in features.split([len(s) for s in sides])])
            identity = F.cross_entropy(self.classifier(vectors), labels, reduction="sum")
            return siamese_loss(vectors, labels, self.recipe.margin, self.recipe.squared) + identity
