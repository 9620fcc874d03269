"""Unlabelled person crops for distillation, cut by the labels that `train-detector` leaves in its folder.

python -m benchmarks.crops PICTURES DETECTOR_FOLDER OUT
"""

import sys
from pathlib import Path

from PIL import Image

from resight.studies.train_detector import BUNDLED, read_recipe, scene_maker

SHORTEST, UPRIGHT = 72, (1.8, 4.5)  # pixels, and height over width


def cut(pictures: Path, detector: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    sets = scene_maker(pictures.resolve(), read_recipe(BUNDLED), detector / "labels").sets
    for n, (path, people, _) in enumerate(picture for pictures in sets for picture in pictures):
        with Image.open(path) as image:
            for i, box in enumerate(people):
                width, height = box[2:] - box[:2]
                if height >= SHORTEST and UPRIGHT[0] * width < height < UPRIGHT[1] * width:
                    crop = image.crop(tuple(box)).convert("RGB")
                    crop.thumbnail((96, 168))
                    crop.save(out / f"{n}-{i}.jpg", quality=85)


if __name__ == "__main__":
    cut(*map(Path, sys.argv[1:]))
