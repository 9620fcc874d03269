"""FCFNet and every ablation of it, as one network."""

import copy
from collections.abc import Callable
from math import prod
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from resight.models.fcfnet.backbone import Maps
from resight.models.fcfnet.gam import GAM, centred, warp
from resight.models.fcfnet.head import Head
from resight.models.fcfnet.pwam import PWAM
from resight.models.fcfnet.resnet import build_resnet
from resight.models.fcfnet.vit import build_vit
from resight.models.network import Network
from resight.models.settings import FCFNetSettings


class Aligned(NamedTuple):
    res4: Maps
    for_pwam: Tensor  # the Res4f that PWAM reads
    windows: Tensor | None  # (N, 4), if the maps were warped


class FCFNet(Network):
    """Without GAM and PWAM this is the stage-1 baseline. With either, it is a stage-2 model:

    frame -> front (frozen) -> Res2c -> guide (frozen) -> GAM's window
                               Res2c, warped -> middle -> Res4f -> back -> main head
                                                          Res4f -> PWAM -> its own head

    Beside GAM, PWAM reads the guide's Res4f.
    """

    settings: FCFNetSettings
    mean: Tensor
    std: Tensor

    def __init__(
        self, settings: FCFNetSettings, pretrained: bool = False, own_fusion: Callable[[int], nn.Module] | None = None
    ) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("mean", torch.tensor(settings.mean)[:, None, None], persistent=False)
        self.register_buffer("std", torch.tensor(settings.std)[:, None, None], persistent=False)
        build_backbone = build_vit if settings.blocks else build_resnet
        self.front, self.middle, self.back, res4, res5 = build_backbone(settings, pretrained)
        self.beside = settings.pwam != "off" and settings.pwam_place == "beside"
        self.gam = GAM(res4, settings.gam_start) if settings.gam == "learned" else None
        self.guide = copy.deepcopy(self.middle) if self.gam or self.beside else nn.Identity()
        self.pwam = PWAM(res4, settings.pwam == "learned") if settings.pwam != "off" else None
        self.main_head = Head(res5, prod(settings.map_sizes[0]), settings, settings.class_token)
        self.heads = [self.main_head]
        if self.pwam:
            self.pwam_head = Head(2 * res4, prod(settings.map_sizes[1]), settings, class_token=False)
            self.heads.append(self.pwam_head)
        for head in self.heads:
            head.own_fusion = own_fusion(head.parts * head.channels) if own_fusion else None
        size = self.pwam_head.size if settings.retrieve == "pwam" else sum(head.size for head in self.heads)
        self.whitening: Tensor | None
        self.register_buffer("whitening", torch.eye(size) if settings.whiten else None)
        for part in self._frozen():
            part.requires_grad_(False)

    def _frozen(self) -> list[nn.Module]:
        return [self.front, self.guide] if self.settings.has_modules else []

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self._frozen():
            part.eval()
        return self

    def start_from(self, baseline: FCFNet) -> None:
        """Take the stage-1 weights, so that the main branch begins equal to the baseline."""
        self.load_state_dict(self.state_dict() | baseline.state_dict())
        if self.gam or self.beside:
            self.guide.load_state_dict(baseline.middle.state_dict())

    def align(self, frames: Tensor) -> Aligned:
        """(N, 3, H, W) RGB in [0, 1], as far as Res4f."""
        res2 = self.front(Maps((frames - self.mean) / self.std))
        uncorrected, windows = self.guide(res2).grid, None
        if self.gam:
            windows = self.gam(uncorrected)
        elif self.settings.gam == "fixed" and self.settings.gam_start != 1:
            windows = centred(self.settings.gam_start, frames).expand(frames.shape[0], -1)
        res4 = self.middle(res2 if windows is None else res2._replace(grid=warp(res2.grid, windows)))
        return Aligned(res4, uncorrected if self.beside else res4.grid, windows)

    def pool(self, aligned: Aligned) -> Tensor:
        """-> (N, F): the rest of a frame's work."""
        main = self.main_head.pool(self.back(aligned.res4))
        return torch.cat([main, self.pwam_head.pool(Maps(self.pwam(aligned.for_pwam)))], dim=1) if self.pwam else main

    def encode(self, frames: Tensor) -> Tensor:
        return self.pool(self.align(frames))

    def frame_weights(self, frames: Tensor) -> Tensor:
        """The main branch's V, from which frame quality is worked out."""
        assert self.main_head.fqam is not None
        weights: Tensor = self.main_head.fqam(self.back(self.align(frames).res4).grid)
        return weights[:, 0]

    def fuse(self, features: Tensor) -> list[Tensor]:
        """(B, T, F) -> each branch's f, which the triplet loss takes."""
        pooled = features.split([head.pooled_size for head in self.heads], dim=2)
        return [head.fuse(p) for head, p in zip(self.heads, pooled, strict=True)]

    def describe(self, features: Tensor) -> Tensor:
        """The branches' g = BN(f), joined."""
        vectors = [head.neck(f) for head, f in zip(self.heads, self.fuse(features), strict=True)]
        joined: Tensor = vectors[1] if self.settings.retrieve == "pwam" else torch.cat(vectors, dim=1)
        return joined if self.whitening is None else joined @ self.whitening
