"""GAM, the global alignment module."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class GAM(nn.Module):
    """Reads Res4f, and moves and scales a window over Res2c.

    The output point (x, y), in [-1, 1], reads Res2c at (sx * x + tx, sy * y + ty), and zero outside it.
    A scale below 1 zooms in. Training starts at the identity.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        width = channels // 4
        self.localiser = nn.Sequential(
            *(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.AdaptiveAvgPool2d((4, 2)), nn.Flatten()),
            *(nn.Linear(8 * width, width // 2, bias=False), nn.BatchNorm1d(width // 2), nn.ReLU()),
        )
        self.offsets = nn.Linear(width // 2, 4)
        nn.init.zeros_(self.offsets.weight)
        nn.init.zeros_(self.offsets.bias)

    def window(self, res4: Tensor) -> Tensor:
        """(N, C, h, w) -> (N, 4): sx, sy, tx, ty."""
        offsets: Tensor = self.offsets(self.localiser(res4)).float()
        return offsets + offsets.new_tensor([1, 1, 0, 0])

    def forward(self, res2: Tensor, res4: Tensor) -> Tensor:
        return warp(res2, self.window(res4))


def warp(maps: Tensor, window: Tensor, outside: str = "zeros") -> Tensor:
    """Sample (N, C, H, W) maps bilinearly through (N, 4) windows."""
    height, width = maps.shape[2:]
    ys, xs = ((torch.arange(n, device=maps.device) * 2 + 1) / n - 1 for n in (height, width))
    points = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1)
    grid = points * window[:, None, None, :2] + window[:, None, None, 2:]
    return F.grid_sample(maps.float(), grid, padding_mode=outside, align_corners=False)
