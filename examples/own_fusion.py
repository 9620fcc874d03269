"""A fusion module of your own: resight train DATASET --out DIR --set fusion=examples/own_fusion.py:Recent"""

import torch
from torch import Tensor, nn


class Recent(nn.Module):
    """A mean over time that learns, for each channel, how much to favour later frames."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.zeros(channels))

    def forward(self, clips: Tensor) -> Tensor:
        """(B, T, C) frame vectors in time order -> (B, C)."""
        steps = torch.ones_like(clips[:1, :, :1]).cumsum(1)
        return (clips * (steps * self.slope).softmax(1)).sum(1)
