"""Plots, drawn without a display or any global state."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from resight.files import replacing


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def plot_losses(losses: Mapping[str, Sequence[float]], path: Path) -> None:
    figure = Figure(figsize=(5 * len(losses), 3.4), layout="constrained")
    for axes, (title, values) in zip(figure.subplots(1, len(losses), squeeze=False)[0], losses.items(), strict=True):
        window = max(1, len(values) // 40)
        smooth = np.convolve(values, np.ones(window) / window, "valid")
        axes.plot(values, color="C0", alpha=0.25)
        axes.plot(np.arange(len(smooth)) + (window - 1) / 2, smooth, color="C0")
        axes.set(title=title, xlabel="step", ylabel="loss")
    save(figure, path)


def cmc_figure(curves: Mapping[str, Sequence[float]]) -> Figure:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, curve in curves.items():
        axes.plot(range(1, len(curve) + 1), curve, marker="o", markersize=3, label=label)
    axes.set(xlabel="rank", ylabel="queries found (%)", xticks=[1, 5, 10, 15, 20])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


def png(figure: Figure) -> bytes:
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png", dpi=110)
    return encoded.getvalue()
