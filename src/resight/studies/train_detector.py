"""Training a person detector, from pictures to a folder that `--detector` takes."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch

from resight.files import StrPath
from resight.footage.boxes import Detections, clipped, rescaled
from resight.footage.detector import load_detector
from resight.footage.networks.common import STRIDE, NetworkDetector
from resight.frames.images import Pixels, resize
from resight.models.pyramid_detector import PyramidDetector
from resight.runtime import core_count
from resight.training import detection
from resight.training.detection.batches import batch_maker
from resight.training.detection.folder import write_detector
from resight.training.detection.labels import Teacher, cut_outs, labelled
from resight.training.detection.objective import DetectionObjective
from resight.training.detection.recipe import DetectorRecipe
from resight.training.detection.scenes import SceneMaker
from resight.training.loop import fit, start_accelerator
from resight.training.recipe_files import checked, read_toml
from resight.training.run import claimed

BUNDLED = Path(detection.__file__).parent / "bundled.toml"
LEAST_SCORE = 0.3  # of a teacher's box that is worth knowing of


def train_detector(pictures: StrPath, out: StrPath, *, recipe: StrPath | None = None, device: str = "auto") -> Path:
    """Label the picture sets under `pictures`, train, and return the detector's folder. Run it again to resume."""
    settings, root, folder = read_recipe(Path(recipe or BUNDLED)), Path(pictures).resolve(), Path(out).resolve()
    accelerator = start_accelerator(device)
    # A trapezoid does not depend on its length until it falls, so a run may be given more epochs.
    run = {
        "recipe": settings.model_dump(exclude={"epochs", "settings", "int8"}),
        "processes": accelerator.num_processes,
    }
    with claimed(folder, run) if accelerator.is_main_process else nullcontext():
        with accelerator.main_process_first():
            make_scene = scene_maker(root, settings, folder / "labels")
        torch.manual_seed(settings.seed)
        network = PyramidDetector(settings.backbone, settings.pretrained)
        helpers = 0 if accelerator.device.type == "cpu" else core_count() // accelerator.num_processes
        with batch_maker(make_scene, helpers) as make_batch:
            objective = DetectionObjective(network, settings, make_batch)
            fit(objective, folder / "checkpoint.safetensors", "Training", accelerator, objective.load)
        if accelerator.is_main_process:
            write_detector(folder, network, settings, make_scene)
    return folder


def read_recipe(path: Path) -> DetectorRecipe:
    return checked(DetectorRecipe, read_toml(path))


def scene_maker(root: Path, recipe: DetectorRecipe, labels: Path) -> SceneMaker:
    sets = [labelled(root, source, _teacher(recipe.teacher), labels / f"{source.name}.jsonl") for source in recipe.sets]
    people = [person for source in recipe.sets for person in cut_outs(root, source)]
    return SceneMaker(sets, [source.share for source in recipe.sets], people)


def _teacher(name: str) -> Teacher:
    """Every box that it half believes in, best first. It is loaded only if a picture has no labels yet."""

    def teach(pixels: Pixels, scale: float) -> Detections:
        detector, size = load_detector(name), (pixels.shape[1], pixels.shape[0])
        assert isinstance(detector, NetworkDetector)
        width, height = (max(2, round(side * scale / STRIDE)) * STRIDE for side in size)
        found = detector.network(resize(pixels, height, width))
        found = found[np.argsort(-found.scores)[: np.count_nonzero(found.scores >= LEAST_SCORE)]]
        return Detections(clipped(rescaled(found.boxes, (width, height), size), size), found.scores.astype(float))

    return teach
