"""What a model makes of one tracklet, as a picture."""

from itertools import batched
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from resight.embedding.config import ModelConfig, find_model, read_config
from resight.embedding.policy import evenly, quality_scores, random_scores, unpruned
from resight.embedding.weights import load_weights
from resight.errors import ResightError
from resight.files import StrPath
from resight.frames.flow import yuv_and_flow
from resight.frames.images import Clip, as_clip, load_stack
from resight.models.fcfnet.network import FCFNet
from resight.models.network import Network
from resight.reports.explanation import Inspection, fcfnet_figure, stfmm_figure
from resight.reports.plots import save

MOST_FRAMES = 72
FLOW_FRAMES = 12


def explain(path: StrPath, out: Path, model: StrPath | None = None) -> None:
    if out.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ResightError(f"{out} must end in .png, .pdf or .svg.")
    folder = find_model(model)
    save(_figure(as_clip(path), folder, read_config(folder)), out)


def _figure(clip: Clip, folder: Path, config: ModelConfig) -> Figure:
    size = config.architecture
    if size.family == "stfmm":
        frames = load_stack(clip[:FLOW_FRAMES], size.height, size.width)
        return stfmm_figure(frames, yuv_and_flow(frames)[..., 3:], size.strips())
    model = load_weights(folder, config)
    assert isinstance(model.network, FCFNet)
    seen = inspect(model.network, model.scorer or model.network, clip)
    scores = seen.quality if config.has_scorer and seen.quality is not None else random_scores(len(clip))
    kept = unpruned(scores, config.prune)
    shown = evenly(range(len(clip)), MOST_FRAMES)
    frames = load_stack([clip[i] for i in shown], size.height, size.width)
    return fcfnet_figure(dict(zip(shown, frames, strict=True)), seen, kept)


@torch.no_grad()
def inspect(network: FCFNet, scorer: Network, clip: Clip) -> Inspection:
    weights, windows, attention = [], [], []
    for batch in batched(clip, 32, strict=False):
        pixels = load_stack(batch, network.settings.height, network.settings.width)
        frames = torch.from_numpy(pixels).to(network.mean.device).permute(0, 3, 1, 2) / 255
        if scorer.settings.scores_frames:
            weights.append(scorer.frame_weights(frames).cpu().numpy())
        aligned = network.align(frames)
        if aligned.windows is not None:
            windows.append(aligned.windows.cpu().numpy())
        if network.pwam and network.pwam.agm:
            attention.append(network.pwam.agm(aligned.for_pwam)[:, 0].cpu().numpy())
    quality = quality_scores(np.concatenate(weights)) if weights else None
    window, attended = (np.concatenate(found) if found else None for found in (windows, attention))
    return Inspection(quality, window, attended, attention_in_window=not network.beside)
