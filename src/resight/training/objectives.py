"""What each paper trains for: its batches, its classifier and its loss. The loop knows only this interface."""

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from resight.models.build import Network
from resight.models.fcfnet.network import FCFNet
from resight.models.stfmm.network import STFMM
from resight.training import sampler
from resight.training.augment import augment, crop_and_mirror
from resight.training.cache import TrainingSet
from resight.training.losses import full_precision, identity_loss, siamese_loss, triplet_loss
from resight.training.recipe import Recipe
from resight.training.sampler import Indices


class ClipObjective(nn.Module):
    """FCFNet: identity and triplet losses over people x clips, summed over branches."""

    def __init__(self, network: FCFNet, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__()
        self.network, self.recipe, self.data = network, recipe, data
        self.classifiers = nn.ParameterList(
            torch.randn(head.stripes, head.size // head.stripes, data.people) * 0.001 for head in network.heads
        )

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        assert self.recipe.people and self.recipe.clips
        return sampler.identity_batches(self.data.labels, self.recipe.people, self.recipe.clips, rng)

    def forward(self, batch: Indices, rng: np.random.Generator) -> Tensor:
        length, device = self.recipe.frames, self.network.mean.device
        rows = np.stack([sampler.random_frames(self.data.rows[i], length, rng) for i in batch])
        labels = self.data.labels[batch]
        if distributed.is_initialized():  # every process draws the same batch, and takes its share
            share = np.arange(distributed.get_rank(), len(batch), distributed.get_world_size())
            share = np.resize(share, -(-len(batch) // distributed.get_world_size()))
            rows, labels = rows[share], labels[share]
        clips = torch.from_numpy(self.data.pixels[rows]).to(device).permute(0, 1, 4, 2, 3).contiguous() / 255
        with full_precision(clips):
            frames = augment(clips, self.recipe.augment, self.network.mean).flatten(0, 1)
        features = self.network.encode(frames.contiguous(memory_format=torch.channels_last))
        people = torch.from_numpy(labels).to(device)
        loss = self._loss(features.unflatten(0, (-1, length)), people)
        if self.recipe.frame_loss:
            loss = loss + self._loss(features[:, None], people.repeat_interleave(length))
        return loss

    def _loss(self, features: Tensor, labels: Tensor) -> Tensor:
        losses = []
        for head, classifier, f in zip(self.network.heads, self.classifiers, self.network.fuse(features), strict=True):
            losses.append(identity_loss(head.neck(f), classifier, labels, self.recipe.smoothing))
            losses.append(triplet_loss(_gathered(f), _gathered(labels), self.recipe.margin))
        return torch.stack(losses).sum()


class PairObjective(nn.Module):
    """STFMM: the Siamese loss of one pair, and the identity loss of each side."""

    def __init__(self, network: STFMM, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__()
        self.network, self.recipe, self.data = network, recipe, data
        self.classifier = nn.Linear(network.size, data.people)

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        pairs = sampler.pair_batches(self.data.labels, self.data.cameras, rng)
        processes = distributed.get_world_size() if distributed.is_initialized() else 1
        return list(np.resize(pairs, (-(-len(pairs) // processes), processes, 2)))  # one pair for each process

    def forward(self, batch: Indices, rng: np.random.Generator) -> Tensor:
        pair, device = (
            batch[distributed.get_rank() if distributed.is_initialized() else 0],
            self.classifier.weight.device,
        )
        runs = [self.data.pixels[sampler.random_run(self.data.rows[i], self.recipe.frames, rng)] for i in pair]
        sides = [torch.from_numpy(run).to(device).permute(0, 3, 1, 2).float() for run in runs]
        features = self.network.encode(torch.cat([crop_and_mirror(side, self.recipe.augment.mirror) for side in sides]))
        labels = torch.from_numpy(self.data.labels[pair]).to(device)
        with full_precision(features):
            vectors = torch.cat([self.network.describe(f[None]) for f in features.split([len(s) for s in sides])])
            identity = F.cross_entropy(self.classifier(vectors), labels, reduction="sum")
            return siamese_loss(vectors, labels, self.recipe.margin) + identity


Objective = ClipObjective | PairObjective


def objective_for(network: Network, recipe: Recipe, data: TrainingSet) -> Objective:
    return ClipObjective(network, recipe, data) if isinstance(network, FCFNet) else PairObjective(network, recipe, data)


def _gathered(values: Tensor) -> Tensor:
    """Every process's rows. Only its own carry a gradient, scaled up since the processes' gradients are averaged."""
    if not distributed.is_initialized():
        return values
    shares = [torch.empty_like(values) for _ in range(distributed.get_world_size())]
    distributed.all_gather(shares, values.detach().contiguous())
    shares[distributed.get_rank()] = values + (len(shares) - 1) * (values - values.detach())
    return torch.cat(shares)
