"""What the detector trains for: each person claims the cells that already find them best."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_iou, generalized_box_iou_loss

from resight.models.pyramid_detector import Cells, PyramidDetector
from resight.training.detection.batches import BatchMaker, Scenes
from resight.training.detection.recipe import DetectorRecipe
from resight.training.losses import full_precision
from resight.training.objectives.base import processes
from resight.training.sampler import Indices

SHAPES = ((256, 192), (256, 192), (256, 224), (224, 256), (256, 256), (224, 320))  # width and height
CLAIMED = 8  # cells for each person
BOX_WEIGHT = 2.5


class DetectionObjective(nn.Module):
    """Quality focal loss against each claimed cell's overlap, and GIoU loss on its box."""

    def __init__(self, network: PyramidDetector, recipe: DetectorRecipe, make_batch: BatchMaker) -> None:
        super().__init__()
        self.network, self.recipe, self.make_batch = network, recipe, make_batch

    def epoch(self, rng: np.random.Generator) -> list[Indices]:
        """A batch is only the shape of its scenes, which are drawn as they are needed."""
        return list(rng.choice(SHAPES, self.recipe.steps))

    def load(self, batch: Indices, rng: np.random.Generator) -> Scenes:
        (width, height), (rank, count) = batch.tolist(), processes()
        return self.make_batch(width, height, rng.spawn(self.recipe.scenes)[rank::count])

    def forward(self, batch: Scenes, rng: np.random.Generator) -> Tensor:
        pixels, people, doubtful = (torch.from_numpy(values).to(self.network.mean.device) for values in batch)
        cells = self.network.cells(pixels)
        with full_precision(cells.logits):
            quality, boxes, counted = assign(cells, people, doubtful)
            errors = F.binary_cross_entropy_with_logits(cells.logits, quality, reduction="none")
            score_loss = (errors * (cells.logits.sigmoid() - quality).square() * counted).sum()
            claimed = quality > 0
            box_loss: Tensor = (generalized_box_iou_loss(cells.boxes[claimed], boxes[claimed]) * quality[claimed]).sum()
            return (score_loss + BOX_WEIGHT * box_loss) / quality.sum().clamp(min=len(pixels))


@torch.no_grad()
def assign(cells: Cells, people: Tensor, doubtful: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell of each scene: the score to learn, the box to learn, and whether its score counts."""
    excused = (_within(cells.centres, doubtful) & (box_iou(doubtful, cells.boxes) > 0.2)).any(1)
    overlap = box_iou(people, cells.boxes) * _within(cells.centres, people)  # (scenes, people, cells)
    fit = cells.logits[:, None].sigmoid().sqrt() * overlap**4
    claims = (fit >= fit.topk(CLAIMED).values[..., -1:]) & (fit > 0)
    owner = (overlap * claims).argmax(1)
    fit = fit * claims * (owner[:, None] == torch.arange(people.shape[1], device=owner.device)[:, None])
    quality = (fit / fit.amax(2, keepdim=True).clamp(min=1e-12) * (overlap * (fit > 0)).amax(2, keepdim=True)).amax(1)
    return quality, people.take_along_dim(owner[..., None], 1), (quality > 0) | ~excused


def _within(points: Tensor, boxes: Tensor) -> Tensor:
    """(scenes, boxes, points)"""
    return ((points > boxes[..., None, :2]) & (points < boxes[..., None, 2:])).all(-1)
