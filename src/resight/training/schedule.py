"""Optimisers and learning rates."""

import math
from typing import Any

import torch
from torch import nn

from resight.training.recipe import Optimisation

PAPER_EPOCHS = 200
WARM_UP = 0.05  # of the schedule: the paper's 10 epochs
RISE, FALL = 3, 0.3  # of a trapezoid: in epochs, and as a share of the schedule


def learning_rate(recipe: Optimisation, epoch: int, within: float = 0) -> float:
    """The rate at the share `within` of `epoch`. A shorter schedule moves its milestones in proportion."""
    if recipe.schedule == "constant":
        return recipe.rate
    if (
        recipe.schedule == "trapezoid"
    ):  # until it falls, a long run does not depend on its length, so it can be extended
        done = epoch + within
        return recipe.rate * min(0.01 + done / min(RISE, recipe.epochs / 10), 1, (1 - done / recipe.epochs) / FALL)
    if recipe.schedule == "cosine":
        done = (epoch + within) / recipe.epochs
        decay = (1 + math.cos(math.pi * done)) / 2
    else:
        done = epoch / recipe.epochs
        decay = 0.3 ** (epoch * PAPER_EPOCHS // (35 * recipe.epochs))
    return recipe.rate * (0.01 + 0.99 * min(done / WARM_UP, 1)) * decay


def build_optimiser(module: nn.Module, recipe: Optimisation) -> torch.optim.Optimizer:
    """Each group's `share` is its part of the learning rate."""
    shares: dict[float, list[nn.Parameter]] = {}
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            shares.setdefault(recipe.rate_share(name), []).append(parameter)
    groups: list[dict[str, Any]] = [{"params": parameters, "share": share} for share, parameters in shares.items()]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(groups, recipe.rate, momentum=0.9, weight_decay=recipe.weight_decay)
    adam = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.AdamW
    return adam(groups, recipe.rate, weight_decay=recipe.weight_decay, fused=True)
