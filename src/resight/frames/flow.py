"""STFMM's five input channels: standardised Y, U and V, and Lucas-Kanade flow."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import correlate1d

from resight.frames.images import Pixels

Floats = NDArray[np.float32]

RGB_TO_YUV = np.array([[0.299, 0.587, 0.114], [-0.14713, -0.28886, 0.436], [0.615, -0.51499, -0.10001]], np.float32)
DERIVATIVE = np.array([1, -8, 0, 8, -1]) / 12
WINDOW = np.array([1, 4, 6, 4, 1]) / 16
MAX_FLOW = 4  # pixels


def optical_flow(luma: Floats) -> Floats:
    """(T, H, W) brightness in [0, 1] -> (T, H, W, 2) pixels moved right and down. The first frame has none."""

    def smooth(values: Floats) -> Floats:
        down = correlate1d(values, WINDOW, axis=1, mode="nearest")
        return np.asarray(correlate1d(down, WINDOW, axis=2, mode="nearest"))

    middle, dt = (luma[1:] + luma[:-1]) / 2, luma[1:] - luma[:-1]
    dy, dx = (correlate1d(middle, DERIVATIVE, axis=axis, mode="nearest") for axis in (1, 2))
    a, b, c = smooth(dx * dx) + 1e-5, smooth(dx * dy), smooth(dy * dy) + 1e-5
    p, q = smooth(dx * dt), smooth(dy * dt)
    flow = np.zeros((*luma.shape, 2), np.float32)
    flow[1:] = np.stack([b * q - c * p, b * p - a * q], axis=-1) / (a * c - b * b)[..., None]
    return flow


def yuv_and_flow(frames: Pixels) -> Floats:
    """(T, H, W, 3) consecutive RGB frames -> (T, H, W, 5)."""
    yuv = np.asarray(frames.astype(np.float32) @ RGB_TO_YUV.T / 255, np.float32)
    flow = np.clip(optical_flow(yuv[..., 0]) / MAX_FLOW, -1, 1)
    mean, deviation = (f(yuv, axis=(1, 2), keepdims=True, dtype=np.float64) for f in (np.mean, np.std))
    return np.concatenate([(yuv - mean) / (deviation + 1e-6), flow], axis=-1, dtype=np.float32)
