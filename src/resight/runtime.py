"""ONNX Runtime sessions and devices. The package's `__init__` has turned telemetry off by now."""

import os
import re
import shutil
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.errors import ResightError
from resight.progress import log

Array = NDArray[Any]
Graph = Callable[[Array], Array]


def core_count() -> int:
    return os.process_cpu_count() or 1


def choose_device(device: str = "auto") -> str:
    """'cpu', or a CUDA device that works. torch is imported only where a driver is installed."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise ResightError(f"The device is 'auto', 'cpu', 'cuda' or 'cuda:N' ('mps' only trains), not '{device}'.")
    if device == "auto":
        return _automatic_device()
    if device != "cpu" and (obstacle := _gpu_obstacle(device)):
        raise ResightError(f"The device '{device}' cannot be used: {obstacle}")
    return device


def device_name(device: str) -> str:
    """As a sentence names it."""
    if device.startswith("cuda"):
        import torch

        return f"the GPU {torch.cuda.get_device_name(device)}"
    return "Apple's GPU (MPS)" if device.startswith("mps") else "the CPU"


@cache  # so that it speaks once
def _automatic_device() -> str:
    if not shutil.which("nvidia-smi"):
        return "cpu"
    if obstacle := _gpu_obstacle("cuda"):
        log.warning("Using the CPU, not the GPU: %s", obstacle)
        return "cpu"
    log.info("Using %s.", device_name("cuda"))
    return "cuda"


def _gpu_obstacle(device: str) -> str | None:
    if not shutil.which("nvidia-smi"):
        return "there is no NVIDIA driver."
    if not (find_spec("torch") and find_spec("timm")):
        return "it needs the 'torch' extra."
    import torch

    # torch calls a GPU available even if it has no kernels for it, so one must run.
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return f"torch {torch.__version__} cannot run on it ({reason})."
    return None


def open_session(path: Path, threads: int = 1) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave idle cores to the decoder
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base
        raise ResightError(f"{path} is missing or damaged: {error}") from error


def open_graph(path: Path, threads: int = 1) -> Graph:
    """An ONNX graph of one input and one output, as a function that any thread may call."""
    session = open_session(path, threads)
    [taken] = session.get_inputs()

    def run(values: Array) -> Array:
        outputs: Array = session.run(None, {taken.name: values})[0]
        return outputs

    def one_at_a_time(values: Array) -> Array:
        return np.concatenate([run(value[None]) for value in values])

    return one_at_a_time if taken.shape[0] == 1 else run
