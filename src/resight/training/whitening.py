"""Whitening. Training leaves a few directions with most of the variance, and on new cameras the rest matter too."""

import numpy as np
import torch

from resight.models.fcfnet.network import FCFNet
from resight.training.augment import augment
from resight.training.cache import TrainingSet
from resight.training.recipe import Recipe

BATCHES, BATCH = 64, 64


@torch.no_grad()
def fit_whitening(network: FCFNet, data: TrainingSet, recipe: Recipe) -> None:
    """Scale each principal axis of the training descriptors by 1 / sqrt(variance + ridge * mean variance).

    A fine-tuned model keeps its parent's whitening, which was fitted to far more people than a site has.
    """
    if network.whitening is not None:
        return
    torch.manual_seed(recipe.seed)
    rng, vectors = np.random.default_rng(recipe.seed), []
    for _ in range(min(BATCHES, len(data.pixels) // BATCH + 1)):
        pixels = torch.from_numpy(data.pixels[rng.integers(len(data.pixels), size=(BATCH, 1))]).to(network.mean.device)
        frames = augment(pixels.permute(0, 1, 4, 2, 3).contiguous() / 255, recipe.augment, network.mean)[:, 0]
        features = network.encode(frames.contiguous(memory_format=torch.channels_last))
        vectors.append(network.describe(features[:, None].repeat(1, recipe.frames, 1)))
    variances, axes = torch.linalg.eigh(torch.cat(vectors).double().T.cov())
    network.whitening = (axes / (variances + network.settings.whiten * variances.mean()).sqrt()).float().contiguous()
