"""Rewinding (WiSE-FT: Wortsman et al., CVPR 2022).

Long training on one site's people wears away some of what pretraining knew of everyone else.
"""

import torch

from resight.models.families import build_network
from resight.models.network import Network


@torch.no_grad()
def rewind(network: Network, share: float) -> None:
    """Move what the backbone has learned `share` of the way back to its published weights."""
    published = build_network(network.settings.baseline(), pretrained=True)
    for name, start in published.named_parameters():
        if name.startswith(("front.", "middle.", "back.")) and (trained := network.get_parameter(name)).requires_grad:
            trained.lerp_(start.to(trained.device), share)
