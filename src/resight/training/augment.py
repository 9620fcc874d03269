"""Augmentation of whole batches, on the training device. Clips are (B, T, 3, H, W) RGB in [0, 1].

What belongs to a camera (colour, sharpness, background) is drawn once for a clip; the rest for each frame.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from resight.models.fcfnet.gam import warp
from resight.runtime import Array
from resight.training.losses import full_precision
from resight.training.recipe import Augment

LUMA = (0.299, 0.587, 0.114)


class Augmented(NamedTuple):
    frames: Tensor  # (B * T, 3, H, W)
    shifts: Tensor | None  # (B * T, 4): the windows through which they were sampled


def augment(pixels: Array, settings: Augment, fill: Tensor) -> Augmented:
    """(B, T, H, W, 3) bytes -> frames on the device of `fill`, the colour that normalises to zero."""
    with full_precision(fill):
        clips = torch.from_numpy(pixels).to(fill.device).permute(0, 1, 4, 2, 3).contiguous() / 255
        clips, shifts = _reframe(clips, settings)
        frames = _degrade(clips, settings, fill).flatten(0, 1)
    return Augmented(frames.contiguous(memory_format=torch.channels_last), shifts)


def _reframe(clips: Tensor, settings: Augment) -> tuple[Tensor, Tensor | None]:
    if settings.background:
        clips = _sometimes(settings.background, clips, swap_background(clips), per_frame=False)
    clips = _sometimes(settings.mirror, clips, clips.flip(-1))
    return shift(clips, settings.shift) if settings.shift else (clips, None)


def _degrade(clips: Tensor, settings: Augment, fill: Tensor) -> Tensor:
    if settings.damage:
        clips = _sometimes(settings.damage, clips, _sometimes(2 / 3, blur(clips, 8), occlude(clips)))
    if settings.blur:
        softer = torch.lerp(blur(clips, 2), blur(clips, 4), _uniform(clips, -0.5, 0.7, per_frame=False))
        clips = _sometimes(settings.blur, clips, softer, per_frame=False)
    if settings.low_resolution:
        clips = _sometimes(settings.low_resolution, clips, blur(clips, int(torch.randint(3, 7, ()))), per_frame=False)
    if settings.colour:
        clips = recolour(clips, settings.colour)
    if settings.grey:
        grey = (clips * clips.new_tensor(LUMA)[:, None, None]).sum(2, keepdim=True)
        clips = _sometimes(settings.grey, clips, grey, per_frame=False)
    if settings.erase:
        clips = _sometimes(settings.erase, clips, torch.where(_random_box(clips, 0.02, 0.4), fill, clips))
    return clips


def shift(clips: Tensor, strength: float) -> tuple[Tensor, Tensor]:
    """Frame the person as another detector might: looser, tighter, wider or off centre."""
    draws = torch.rand(clips.shape[0] * clips.shape[1], 4, device=clips.device) * 2 - 1
    spread = strength * draws * draws.new_tensor([0.25, 0.12, 0.15, 0.08])
    window = torch.cat([spread[:, :2].exp(), spread[:, 2:]], dim=1)
    return warp(clips.flatten(0, 1), window, outside="border").view_as(clips), window


def recolour(clips: Tensor, strength: float) -> Tensor:
    """Another camera's saturation, gamma, exposure, white balance and haze. Hue stays: it tells people apart."""

    def factor(low: float, high: float, channels: int = 1) -> Tensor:
        return (strength * _uniform(clips, low, high, per_frame=False, channels=channels)).exp()

    clips = torch.lerp(clips.mean(2, keepdim=True), clips, factor(-0.8, 0.3)).clamp(1e-3, 1)
    clips = clips ** factor(-0.45, 0.45) * factor(-0.3, 0.35) * factor(-0.12, 0.12, channels=3)
    haze = strength * _uniform(clips, -0.3, 0.4, per_frame=False).clamp(min=-0.1)
    return torch.lerp(clips, 0.55 * factor(-0.4, 0.3) * factor(-0.2, 0.2, channels=3), haze).clamp(0, 1)


def blur(clips: Tensor, factor: int) -> Tensor:
    """The clips at 1/`factor` of their resolution."""
    small = F.avg_pool2d(clips.flatten(0, 1), factor)
    return F.interpolate(small, clips.shape[-2:], mode="bilinear").view_as(clips)


def occlude(clips: Tensor) -> Tensor:
    """Hide much of each frame behind a piece of another, upside down so that it reads as an object."""
    return torch.where(_random_box(clips, 0.35, 0.75), _others(clips).flip(-2), clips)


def swap_background(clips: Tensor) -> Tensor:
    """Fade the margins, where a person seldom is, into another clip's margins or into plain ground."""
    height, width = clips.shape[-2:]
    x = torch.linspace(-1, 1, width, device=clips.device).abs()
    y = torch.linspace(0, 1, height, device=clips.device)[:, None]
    half_width = (0.3 + 2 * y).clamp(max=0.7) * _uniform(clips, 0.85, 1.15)  # narrower at the head
    other = _others(clips)
    plain = other[..., :4].mean((-2, -1), keepdim=True) * _uniform(clips, 0.7, 1.7, per_frame=False)
    scenery = _sometimes(0.5, other, plain.clamp(max=1), per_frame=False)
    return torch.lerp(clips, scenery, ((x - half_width) * 5 + 0.5).clamp(0, 1))


def remix(clips: Tensor, chance: float) -> Tensor:
    """New outfits, where no label has to stay true: another clip's legs, and colours in another order."""
    legs = torch.linspace(0, 1, clips.shape[-2], device=clips.device)[:, None] > _uniform(clips, 0.45, 0.6, False)
    clips = _sometimes(chance, clips, torch.where(legs, clips.roll(2, 0), clips), per_frame=False)
    order = _uniform(clips, 0, 1, per_frame=False, channels=3).argsort(2)
    return _sometimes(chance, clips, clips.take_along_dim(order, 2), per_frame=False)


def crop_and_mirror(sequence: Tensor, margin: int, mirror: float) -> Tensor:
    """STFMM's augmentation, one draw for a (T, 5, H, W) sequence. Mirroring keeps the flow's sign."""
    top, left = torch.randint(1, margin + 1, (2,)).tolist()
    height, width = (side - margin for side in sequence.shape[-2:])
    mirrored = sequence.flip(-1) if torch.rand(()) < mirror else sequence
    return mirrored[..., top : top + height, left : left + width]


def _others(clips: Tensor) -> Tensor:
    return clips.roll(len(clips) // 2, 0)


def _random_box(clips: Tensor, least: float, most: float) -> Tensor:
    """For each frame, the mask of a box with that share of its area, and sides in a ratio of 0.3 to 3.33."""
    height, width = clips.shape[-2:]
    area = _uniform(clips, least, most) * height * width
    tall = (area * _uniform(clips, math.log(0.3), math.log(3.33)).exp()).sqrt().clamp(area / width).clamp(max=height)

    def span(length: Tensor, side: int) -> Tensor:
        place = torch.arange(side, device=clips.device) + 0.5 - _uniform(clips, 0, 1) * (side - length)
        return (place >= 0) & (place < length)

    return span(tall, height).transpose(-1, -2) & span(area / tall, width)


def _uniform(clips: Tensor, low: float, high: float, per_frame: bool = True, channels: int = 1) -> Tensor:
    shape = (len(clips), clips.shape[1] if per_frame else 1, channels, 1, 1)
    return torch.empty(shape, device=clips.device).uniform_(low, high)


def _sometimes(chance: float, usual: Tensor, changed: Tensor, per_frame: bool = True) -> Tensor:
    return torch.where(_uniform(usual, 0, 1, per_frame) < chance, changed, usual)
