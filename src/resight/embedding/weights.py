"""A model folder's weights in torch: for a GPU, for fine-tuning and for `explain`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from resight.embedding.config import WEIGHTS, ModelConfig, verified
from resight.errors import ResightError
from resight.models.families import build_network
from resight.models.network import Fusion, Model, OnPixels
from resight.runtime import Array, Graph

_GPU = threading.Lock()  # every core decodes, but a GPU has memory for one batch at a time


def load_weights(folder: Path, config: ModelConfig, run_code: bool = False) -> Model:
    path, settings = verified(folder, config, WEIGHTS), config.architecture
    scorer = build_network(settings.baseline()) if config.has_scorer else None
    model = Model(build_network(settings, run_code=run_code), scorer)
    tensors = {name: value for name, value in load_file(path).items() if run_code or ".own_fusion." not in name}
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise ResightError(f"The weights in {folder} do not fit the architecture that its config names.") from error
    return model.eval()


def torch_graph(folder: Path, config: ModelConfig, graph: str, device: str, exact: bool = False) -> Graph:
    """The `frames`, `fusion` or `quality` graph, run by torch."""
    model = load_weights(folder, config)
    return as_graph(Fusion(model.network) if graph == "fusion" else OnPixels(model, graph), device, exact)


def as_graph(module: nn.Module, device: str, exact: bool = False) -> Graph:
    """A GPU runs it in half precision, unless it must be `exact`."""
    module.to(device)

    @torch.inference_mode()
    def run(pixels: Array) -> Array:
        values: Array = module(torch.from_numpy(pixels).to(device)).float().cpu().numpy()
        return values

    def on_gpu(pixels: Array) -> Array:
        with _GPU, _without_tf32() if exact else torch.autocast("cuda"):
            return run(pixels)

    return run if device == "cpu" else on_gpu


@contextmanager
def _without_tf32() -> Iterator[None]:
    """By default, CUDA rounds a float32 convolution's inputs to 10 bits."""
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before
