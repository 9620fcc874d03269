"""One record for each family of networks: its settings, how it is built, trained and exported."""

import pkgutil
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from torch import nn
from torch.nn import functional as F

from resight.errors import ResightError
from resight.models.fcfnet.network import FCFNet
from resight.models.network import Network
from resight.models.settings import Architecture, FCFNetSettings, NetworkSettings, STFMMSettings
from resight.models.stfmm.network import STFMM

OwnFusion = Callable[[int], nn.Module]


@dataclass(frozen=True)
class Family[S: NetworkSettings]:
    settings: type[S]
    build: Callable[[S, bool, OwnFusion | None], Network]  # with pretrained weights or not
    objective: Literal["clips", "pairs"]  # what it trains on
    int8_layers: Callable[[S], Literal["convolutions", "products"] | None]  # what its export quantises


FAMILIES: dict[str, Family[Any]] = {
    "fcfnet": Family(FCFNetSettings, FCFNet, "clips", lambda model: "products" if model.blocks else "convolutions"),
    "stfmm": Family(STFMMSettings, lambda model, *_: STFMM(model), "pairs", lambda _: None),
}


def build_network(settings: Architecture, pretrained: bool = False, run_code: bool = False) -> Network:
    """`run_code` is for settings that the user wrote. Without it a named fusion module is left out,
    and the network can only `encode`."""
    own_fusion = _own_fusion(settings.own_fusion) if run_code and settings.own_fusion else None
    return FAMILIES[settings.family].build(settings, pretrained, own_fusion)


def resized(network: Network, height: int, width: int) -> Network:
    """The same weights for frames of another size. Only a transformer's positions depend on it."""
    if (height, width) == (network.settings.height, network.settings.width):
        return network
    other = build_network(network.settings.model_copy(update={"height": height, "width": width}), run_code=True)
    state = network.state_dict()
    for name, wanted in other.state_dict().items():
        if state[name].shape != wanted.shape:
            state[name] = F.interpolate(state[name], wanted.shape[2:], mode="bicubic")
    other.load_state_dict(state)
    return other.train(network.training)


def _own_fusion(name: str) -> OwnFusion:
    """The class that `file.py:Class` or `package.module:Class` names."""
    place, _, attribute = name.rpartition(":")
    try:
        found: OwnFusion = runpy.run_path(place)[attribute] if place.endswith(".py") else pkgutil.resolve_name(name)
    except (ImportError, AttributeError, KeyError, OSError, ValueError) as error:
        raise ResightError(f"The fusion module '{name}' could not be loaded: {error!r}") from error
    return found
