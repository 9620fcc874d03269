"""The bundled detector's network: a small backbone, a feature pyramid, and a box and a score for each cell."""

from itertools import pairwise
from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIDES = (8, 16, 32)
WIDTHS = (48, 96, 128)
RARE = -4.6  # the logit of 1%: at the start, almost every cell is background
MEAN, STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class Cells(NamedTuple):
    """What every cell of every level says, in the input's pixels."""

    boxes: Tensor  # (B, N, 4): left, top, right, bottom
    logits: Tensor  # (B, N)
    centres: Tensor  # (N, 2)


def _block(inputs: int, outputs: int, kernel: int = 3, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _wide_view(width: int) -> nn.Module:
    """Sees a whole person for little more than the cost of a 1x1 convolution."""
    return nn.Sequential(_block(width, width, 5, groups=width), _block(width, width, 1))


class PyramidDetector(nn.Module):
    """Only convolutions, ReLUs, sums and doublings, which ONNX Runtime fuses and quantises well."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        source = timm.create_model(backbone, pretrained=pretrained)
        first, *stages, _classifier_input = source.get_submodule("blocks").children()
        self.stem = nn.Sequential(source.get_submodule("conv_stem"), source.get_submodule("bn1"), first)
        self.stem.requires_grad_(False)  # it holds much of the cost of training, and edges need no retraining
        self.stages = nn.ModuleList(stages)
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None])
        self.register_buffer("std", torch.tensor(STD)[:, None, None])
        with torch.no_grad():
            channels = [level.shape[1] for level in self.eval()._levels(torch.zeros(1, 64, 64, 3))]
        self.laterals = nn.ModuleList(_block(c, width, 1) for c, width in zip(channels, WIDTHS, strict=True))
        self.from_above = nn.ModuleList(_block(wide, width, 1) for width, wide in pairwise(WIDTHS))
        self.merges = nn.ModuleList(nn.Sequential(_block(width, width), _wide_view(width)) for width in WIDTHS)
        self.heads = nn.ModuleList(_block(width, width) for width in WIDTHS)
        self.outputs = nn.ModuleList(_output(width) for width in WIDTHS)

    def train(self, mode: bool = True) -> PyramidDetector:
        super().train(mode)
        self.stem.eval()
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        """(1, H, W, 3) RGB uint8, with sides that are multiples of 32 -> (N, 5): a box and a score."""
        cells = self.cells(pixels)
        return torch.cat([cells.boxes[0], cells.logits[0, :, None].sigmoid()], dim=1)

    def cells(self, pixels: Tensor) -> Cells:
        levels, found, merged = self._levels(pixels), [], None
        for n in reversed(range(len(STRIDES))):
            features = self.laterals[n](levels[n])
            if merged is not None:
                features = features + F.interpolate(self.from_above[n](merged), scale_factor=2.0)
            merged = self.merges[n](features)
            found.append(_decoded(self.outputs[n](self.heads[n](merged)).float(), STRIDES[n]))
        boxes, logits, centres = zip(*found, strict=True)
        return Cells(torch.cat(boxes, 1), torch.cat(logits, 1), torch.cat(centres))

    def _levels(self, pixels: Tensor) -> list[Tensor]:
        levels = [self.stem((pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


def _output(width: int) -> nn.Module:
    layer = nn.Conv2d(width, 5, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor([0.5, 1.3, 0.5, 1.3, RARE]))  # shaped like someone who stands
    return layer


def _decoded(output: Tensor, stride: int) -> Cells:
    """A cell gives the logarithm of its distance to each side of the box, in strides."""
    rows, columns = (torch.arange(side, device=output.device) for side in output.shape[2:])
    centres = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).flatten(0, 1) + 0.5) * stride
    sides, logits = output.flatten(2).transpose(1, 2).split([4, 1], -1)
    before, after = (sides.clamp(max=5).exp() * stride).chunk(2, -1)
    return Cells(torch.cat([centres - before, centres + after], -1), logits[..., 0], centres)
