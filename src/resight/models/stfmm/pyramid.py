"""Spatial pyramid pooling (SPP)."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

LEVELS = (8, 4, 2, 1)
BINS = sum(level * level for level in LEVELS)


def pyramid_pool(maps: Tensor) -> Tensor:
    """(N, C, h, w) -> (N, 85 C): the maxima of 8x8, 4x4, 2x2 and 1x1 bins.

    Bin i of b covers floor(i n / b) up to ceil((i + 1) n / b). So each coarser bin is the union of four finer ones.
    """
    finest = LEVELS[0]
    if torch.compiler.is_exporting():  # ONNX has no adaptive pooling; fixed slices give the same values
        for axis in (2, 3):
            n = maps.shape[axis]
            edges = [(i * n // finest, math.ceil((i + 1) * n / finest)) for i in range(finest)]
            maps = torch.stack([maps.narrow(axis, start, end - start).amax(axis) for start, end in edges], axis)
    else:
        maps = F.adaptive_max_pool2d(maps, finest)
    return torch.cat([F.max_pool2d(maps, finest // level).flatten(1) for level in LEVELS], dim=1)
