"""Where training runs, in which precision, and with which kernels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from resight.errors import ResightError
from resight.runtime import choose_device


def training_device(device: str) -> str:
    """As `choose_device`, with Apple's MPS as well. Of several processes, each takes the GPU of its number."""
    rank = os.environ.get("LOCAL_RANK")
    if rank is not None and (device == "mps" or ":" in device):
        raise ResightError(f"Several processes cannot share the device '{device}'. Use 'cpu' or 'cuda'.")
    if device in ("auto", "mps") and rank is None and torch.backends.mps.is_available():
        return "mps"
    if device == "mps":
        raise ResightError("MPS needs a Mac with Apple silicon.")
    if rank is not None and device != "cpu" and torch.cuda.is_available():
        torch.cuda.set_device(int(rank) % torch.cuda.device_count())
    chosen = choose_device(device)
    if ":" in chosen:
        torch.cuda.set_device(chosen)
    return chosen.partition(":")[0]


def mixed_precision(device: str) -> str:
    """Wherever the hardware has it, unless ACCELERATE_MIXED_PRECISION says otherwise."""
    if device == "cuda":
        best = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:
        best = "bf16" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "no"
    return os.environ.get("ACCELERATE_MIXED_PRECISION", best)


@contextmanager
def deterministic(device: torch.device) -> Iterator[None]:
    """CUDA's default kernels add in any order, so no two runs would end alike. A layer with no other kernel warns."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]  # no step reads any
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
