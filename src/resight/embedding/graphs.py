"""A model folder's graphs, run by ONNX Runtime where the folder has them for a CPU, and else by torch."""

from pathlib import Path
from typing import Literal, NamedTuple

from resight.embedding.config import WEIGHTS, ModelConfig, graph_file, verified
from resight.errors import require_extra
from resight.runtime import Graph, open_graph

Precision = Literal["int8", "float"]


class Graphs(NamedTuple):
    frames: Graph  # (N, H, W, C) frames -> (N, F)
    fusion: Graph  # (B, T, F) -> (B, D)
    quality: Graph | None = None  # (N, H, W, C) -> (N, h, w): FQAM's maps from the stage-1 model


def open_graphs(folder: Path, config: ModelConfig, device: str, precision: Precision) -> Graphs:
    def opened(graph: str, device: str) -> Graph:
        wanted = [graph_file(graph, int8=True), graph_file(graph)] if precision == "int8" else [graph_file(graph)]
        present = [name for name in wanted if name in config.files]
        if device == "cpu" and present:
            return open_graph(verified(folder, config, present[0]))
        require_extra("torch", "Running this model in float")
        from resight.embedding.weights import torch_graph

        return torch_graph(folder, config, graph, device, exact=precision == "float")

    verified(folder, config, WEIGHTS)
    quality = opened("quality", device) if config.has_scorer else None
    return Graphs(opened("frames", device), opened("fusion", "cpu"), quality)
