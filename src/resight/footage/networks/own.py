"""A folder with detector.onnx and settings.json, as the bundled detector is."""

import json
from pathlib import Path

from resight.errors import ResightError
from resight.files import digest, file_digest
from resight.footage.boxes import Detections
from resight.footage.networks.common import DetectorSettings, Kind, Network, padded
from resight.frames.images import Pixels
from resight.runtime import open_graph

GRAPH, SETTINGS = "detector.onnx", "settings.json"


def _identity(folder: str) -> str:
    if missing := [name for name in (GRAPH, SETTINGS) if not Path(folder, name).is_file()]:
        raise ResightError(f"{folder} is not a detector's folder: it has no {missing[0]}.")
    return digest(*(file_digest(Path(folder, name)) for name in (GRAPH, SETTINGS)))


def _load(folder: str, identity: str, threads: int, _device: str) -> tuple[Network, DetectorSettings]:
    try:
        settings = DetectorSettings.model_validate(
            json.loads(Path(folder, SETTINGS).read_bytes()) | {"identity": identity}
        )
    except (ValueError, TypeError) as error:
        raise ResightError(f"{Path(folder, SETTINGS)} does not hold a detector's settings: {error}") from error
    graph = open_graph(Path(folder, GRAPH), threads)

    def network(pixels: Pixels) -> Detections:
        rows = graph(padded(pixels))
        return Detections(boxes=rows[:, :-1], scores=rows[:, -1])

    return network, settings


KIND = Kind(_identity, _load)
