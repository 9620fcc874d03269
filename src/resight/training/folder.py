"""Writing a trained model's folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor

from resight.embedding.config import CONFIG, WEIGHTS, ModelConfig, graph_file
from resight.files import digest, file_digest, write_text
from resight.graphs.export import export_graph
from resight.graphs.quantise import quantise, quantise_products
from resight.models.families import FAMILIES
from resight.models.network import Fusion, Model, Network, OnPixels
from resight.progress import log
from resight.runtime import Array, Graph, core_count, open_graph
from resight.vectors import unit

# One frame's int8 descriptor must stay this close to its float one. A tracklet's averages the noise further.
MEAN_COSINE, WORST_COSINE = 0.993, 0.97
QUALITY_CORRELATION = 0.98
QUANTISERS = {"convolutions": quantise, "products": quantise_products}


def export_fusion(network: Network, clip_frames: int | None, path: Path) -> Path:
    """Write the graph that joins clips of `clip_frames` (None: of any length)."""
    export_graph(Fusion(network), _example_clips(network, clip_frames), (0,) if clip_frames else (0, 1), path)
    return path


def write_folder(folder: Path, model: Model, crops: Array | None, compact: bool, **known: Any) -> ModelConfig:
    """Write the weights and graphs, and last config.json, which makes the folder a model.

    `crops` are real (N, H, W, 3) frames for quantisation. Without them, only torch can run the model.
    `known` are the config's remaining fields.
    """
    model.cpu().eval()
    tensors = {name: value.contiguous() for name, value in model.state_dict().items()}
    if compact:
        tensors = {name: value.half() if value.ndim > 1 else value for name, value in tensors.items()}
        model.load_state_dict(tensors)
    (folder / WEIGHTS).write_bytes(save(tensors))
    files, clip_frames = [folder / WEIGHTS], known["clip_frames"] if known["policy"] == "paper" else None
    size = model.network.describe(_example_clips(model.network, clip_frames)).shape[1]
    if crops is not None or model.network.settings.own_fusion:  # whose code must not be needed to use the model
        files.append(export_fusion(model.network, clip_frames, folder / graph_file("fusion")))
    if crops is not None:
        for graph in ("frames", "quality") if model.scorer else ("frames",):
            files += _write_graph(folder, model, graph, crops, compact)
    digests = {path.name: file_digest(path) for path in files}
    identity = digest(digests[WEIGHTS], known["policy"], known["prune"], model.network.settings.model_dump())
    config = ModelConfig(id=identity, architecture=model.network.settings, size=size, files=digests, **known)
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")
    return config


def _write_graph(folder: Path, model: Model, graph: str, crops: Array, compact: bool) -> list[Path]:
    exact, tuned, settings = folder / graph_file(graph), folder / graph_file(graph, int8=True), model.network.settings
    export_graph(OnPixels(model, graph), _example(model.network), (0,), exact)
    if layers := FAMILIES[settings.family].int8_layers(settings):
        ranges, checks = crops[::2], np.ascontiguousarray(crops[1::2])
        reference = open_graph(exact, core_count())(checks)
        if graph == "frames":
            error = _descriptor_error(model.network, checks, reference)
        else:
            error = _quality_error(checks, reference)
        in_float = QUANTISERS[layers](exact, tuned, np.array_split(ranges, -(-len(ranges) // 16)), error)
        log.info("The %s graph keeps %s %s in float.", graph, "all" if in_float is None else in_float, layers)
    if compact and tuned.exists():
        exact.unlink()
    return [path for path in (exact, tuned) if path.exists()]


def _example(network: Network) -> Tensor:
    spec = network.settings.input
    return torch.from_numpy(spec.crop(np.zeros((2, *spec.shape)), spec.centre))


@torch.no_grad()
def _example_clips(network: Network, clip_frames: int | None) -> Tensor:
    features: Tensor = OnPixels(Model(network.eval()), "frames")(_example(network))
    return features[:, None].repeat(1, clip_frames or 3, 1)


def _descriptor_error(network: Network, crops: Array, reference: Array) -> Callable[[Graph], float]:
    def descriptors(features: Array) -> Array:
        with torch.no_grad():
            clips = torch.from_numpy(features)[:, None].repeat(1, 6 if network.settings.own_fusion else 1, 1)
            return unit(network.describe(clips).numpy())

    def error(graph: Graph) -> float:
        loss = 1 - (descriptors(graph(crops)) * descriptors(reference)).sum(1)
        log.debug("int8 against float: the mean cosine is %.4f, and the worst %.4f.", 1 - loss.mean(), 1 - loss.max())
        return float(max(loss.mean() / (1 - MEAN_COSINE), loss.max() / (1 - WORST_COSINE)))

    return error


def _quality_error(crops: Array, reference: Array) -> Callable[[Graph], float]:
    def error(graph: Graph) -> float:
        exact, tuned = (unit(q - q.mean()) for q in (reference.sum((1, 2)), graph(crops).sum((1, 2))))
        return float(np.square(exact - tuned).sum() / 2 / (1 - QUALITY_CORRELATION))

    return error
