"""From frames' maps to a clip's vector: pooling, fusion over time, and the BNNeck."""

import torch
from torch import Tensor, nn

from resight.models.fcfnet.fqam import FQAM
from resight.models.settings import FCFNetSettings


class Head(nn.Module):
    """`pool` sees each frame alone, so frames can be embedded in any batch; `fuse` then joins a clip's.

    `own_fusion` is a researcher's module, from (B, T, C) ordered frame vectors to (B, C).
    """

    def __init__(self, channels: int, settings: FCFNetSettings, own_fusion: nn.Module | None = None) -> None:
        super().__init__()
        self.fusion, self.stripes, self.own_fusion = settings.fusion, settings.stripes, own_fusion
        self.fqam = FQAM(channels) if settings.fusion.endswith("attention") else None
        self.pooled_size = self.stripes * (channels + 1)
        self.size = self.stripes * (settings.stripe_size or channels)
        self.projection: nn.Module = nn.Identity()
        if settings.stripe_size:
            self.projection = nn.Conv1d(self.stripes * channels, self.size, 1, groups=self.stripes, bias=False)
        self.neck = nn.BatchNorm1d(self.size)
        self.neck.get_parameter("bias").requires_grad_(False)

    def pool(self, maps: Tensor) -> Tensor:
        """(N, C, h, w) -> (N, stripes * (C + 1)): each stripe's mean of V * F, then its mean of V."""
        weights = torch.ones_like(maps[:, :1]) if self.fqam is None else self.fqam(maps)
        values, weights = (
            x.permute(0, 2, 3, 1).flatten(1, 2).unflatten(1, (self.stripes, -1)) for x in (maps, weights)
        )
        return torch.cat([(values.float() * weights).mean(2), weights.mean(2)], dim=2).flatten(1)

    def fuse(self, pooled: Tensor) -> Tensor:
        """(B, T, stripes * (C + 1)) -> (B, size): f, before the neck."""
        stripes = pooled.unflatten(2, (self.stripes, -1))
        values, weights = stripes[..., :-1], stripes[..., -1:]
        if self.own_fusion is not None:
            fused = self.own_fusion(values.flatten(2))
        elif self.fusion == "max":
            fused = values.amax(1)
        elif self.fusion == "normalised-attention":
            fused = values.mean(1) / (weights.mean(1) + 1e-4)
        else:
            fused = values.mean(1)
        projected: Tensor = self.projection(fused.flatten(1)[..., None])
        return projected[..., 0].float()
