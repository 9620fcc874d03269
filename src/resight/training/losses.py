"""The losses. Each runs in float32, whatever precision the network runs in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional as F


@contextmanager
def full_precision(like: Tensor) -> Iterator[None]:
    with torch.autocast(like.device.type, enabled=False):
        yield


def triplet_loss(vectors: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Mean of max(0, margin + d(hardest positive) - d(hardest negative)); with margin 0, of its softplus."""
    with full_precision(vectors):
        vectors = vectors.float()
        squares = vectors.square().sum(1)
        distances = (squares[:, None] + squares - 2 * vectors @ vectors.T).clamp(min=1e-12).sqrt()
        same = labels[:, None] == labels
        gap = distances.masked_fill(~same, 0).amax(1) - distances.masked_fill(same, torch.inf).amin(1)
        return (F.relu(gap + margin) if margin else F.softplus(gap)).mean()


def identity_loss(vectors: Tensor, classifier: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Cross entropy of (B, stripes * C) vectors under a (stripes, C, people) classifier, averaged over stripes."""
    with full_precision(vectors):
        logits = vectors.float().unflatten(1, (len(classifier), -1)).transpose(0, 1) @ classifier
        return F.cross_entropy(logits.flatten(0, 1), labels.repeat(len(classifier)), label_smoothing=smoothing)


def contrastive_loss(vectors: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """Supervised contrastive loss: each vector picks each other one of its person from the batch, by cosine."""
    with full_precision(vectors):
        directions, others = F.normalize(vectors.float()), ~torch.eye(len(labels), dtype=torch.bool).to(labels.device)
        logits = directions @ directions.T / temperature
        positives = (labels[:, None] == labels) & others
        wanted = (logits * positives).sum(1) / positives.sum(1)
        return (logits.masked_fill(~others, -torch.inf).logsumexp(1) - wanted).mean()


def camera_contrastive_loss(vectors: Tensor, labels: Tensor, cameras: Tensor, temperature: float) -> Tensor:
    """For guessed labels. Each vector picks each other one of its person from among the strangers in that one's camera.

    Elsewhere, another label may well be the same person, who has not been recognised yet.
    """
    with full_precision(vectors):
        directions, same = F.normalize(vectors.float()), labels[:, None] == labels
        logits = directions @ directions.T / temperature
        strangers = (logits.exp() * ~same) @ (cameras[:, None] == cameras).float()
        positives = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
        return (strangers / logits.exp()).log1p()[positives].mean()


def siamese_loss(pair: Tensor, labels: Tensor, margin: float, squared: bool = False) -> Tensor:
    """For (2, D) vectors at the distance d, or its square: d for one person, else max(0, margin - d)."""
    square = (pair[0].float() - pair[1].float()).square().sum()
    distance = square if squared else (square + 1e-12).sqrt()
    return torch.where(labels[0] == labels[1], distance, F.relu(margin - distance))
