"""FCFNet and every ablation of it, as one network."""

import copy
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn

from resight.models.fcfnet.backbone import build_backbone
from resight.models.fcfnet.gam import GAM
from resight.models.fcfnet.head import Head
from resight.models.fcfnet.pwam import PWAM
from resight.models.settings import FCFNetSettings


class FCFNet(nn.Module):
    """Without GAM and PWAM this is the stage-1 baseline. With either, it is a stage-2 model:

    frame -> front (frozen) -> Res2c -> guide (frozen) -> GAM's window
                               Res2c, warped -> middle -> Res4f -> back -> main head
                                                          Res4f -> PWAM -> its own head
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self, settings: FCFNetSettings, pretrained: bool = False, own_fusion: Callable[[int], nn.Module] | None = None
    ) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("mean", torch.tensor(settings.mean)[:, None, None], persistent=False)
        self.register_buffer("std", torch.tensor(settings.std)[:, None, None], persistent=False)
        self.front, self.middle, self.back, res4, res5 = build_backbone(settings, pretrained)
        self.gam = GAM(res4) if settings.gam == "learned" else None
        self.guide = copy.deepcopy(self.middle) if self.gam else nn.Identity()
        self.pwam = PWAM(res4, settings.pwam == "learned") if settings.pwam != "off" else None
        widths = [res5, 2 * res4] if self.pwam else [res5]
        self.heads = [Head(w, settings, own_fusion(w * settings.stripes) if own_fusion else None) for w in widths]
        for name, head in zip(("main_head", "pwam_head"), self.heads, strict=False):
            self.add_module(name, head)
        size = self.heads[1].size if settings.retrieve == "pwam" else sum(head.size for head in self.heads)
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

    def start_from(self, baseline: "FCFNet") -> None:
        """Take the stage-1 weights, so that the main branch begins equal to the baseline."""
        self.load_state_dict(self.state_dict() | baseline.state_dict())
        if self.gam:
            self.guide.load_state_dict(baseline.middle.state_dict())

    def res2(self, frames: Tensor) -> Tensor:
        """(N, 3, H, W) RGB in [0, 1] -> Res2c."""
        maps: Tensor = self.front((frames - self.mean) / self.std)
        return maps

    def res4(self, frames: Tensor) -> Tensor:
        """(N, 3, H, W) -> the aligned Res4f."""
        res2 = self.res2(frames)
        maps: Tensor = self.middle(self.gam(res2, self.guide(res2)) if self.gam else res2)
        return maps

    def frame_weights(self, frames: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, h, w): the main branch's V, from which frame quality is worked out."""
        fqam = self.heads[0].fqam
        assert fqam is not None
        weights: Tensor = fqam(self.back(self.res4(frames)))
        return weights[:, 0]

    def encode(self, frames: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, F): all the work that one frame needs."""
        res4 = self.res4(frames)
        maps = [self.back(res4), self.pwam(res4)] if self.pwam else [self.back(res4)]
        return torch.cat([head.pool(m) for head, m in zip(self.heads, maps, strict=True)], dim=1)

    def fuse(self, features: Tensor) -> list[Tensor]:
        """(B, T, F) -> each branch's f, which the triplet loss takes."""
        pooled = features.split([head.pooled_size for head in self.heads], dim=2)
        return [head.fuse(p) for head, p in zip(self.heads, pooled, strict=True)]

    def describe(self, features: Tensor) -> Tensor:
        """(B, T, F) -> (B, D): the branches' g = BN(f), joined."""
        vectors = [head.neck(f) for head, f in zip(self.heads, self.fuse(features), strict=True)]
        joined: Tensor = vectors[1] if self.settings.retrieve == "pwam" else torch.cat(vectors, dim=1)
        return joined if self.whitening is None else joined @ self.whitening
