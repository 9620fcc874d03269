"""A model folder's weights in torch: for a GPU, for fine-tuning and for `explain`."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from resight.embedding.config import WEIGHTS, ModelConfig
from resight.errors import ResightError
from resight.files import file_digest
from resight.models.build import Model, OnPixels, build_network
from resight.models.fcfnet.network import FCFNet
from resight.models.settings import FCFNetSettings
from resight.runtime import Array, Graph


def load_weights(folder: Path, config: ModelConfig, run_code: bool = False) -> Model:
    path, settings = folder / WEIGHTS, config.architecture
    if not path.is_file() or file_digest(path) != config.files.get(WEIGHTS):
        raise ResightError(f"{path} is missing or damaged, or belongs to another model.")
    scorer = FCFNet(settings.baseline()) if config.prune and isinstance(settings, FCFNetSettings) else None
    model = Model(build_network(settings, run_code=run_code), scorer)
    tensors = {name: value for name, value in load_file(path).items() if run_code or ".own_fusion." not in name}
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise ResightError(f"The weights in {folder} do not fit the architecture that its config names.") from error
    return model.eval()


def torch_graph(folder: Path, config: ModelConfig, graph: str, device: str) -> Graph:
    """The `frames` or `quality` graph, run by torch."""
    return as_graph(OnPixels(load_weights(folder, config), graph), device)


def as_graph(module: nn.Module, device: str) -> Graph:
    module.to(device)

    def run(pixels: Array) -> Array:
        with torch.inference_mode(), torch.autocast("cuda", enabled=device != "cpu"):
            values: Array = module(torch.from_numpy(pixels).to(device)).float().cpu().numpy()
        return values

    return run
