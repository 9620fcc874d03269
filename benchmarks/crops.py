"""Unlabelled person crops for distillation, cut from any pictures by the bundled detector.

python -m benchmarks.crops OUT FOLDER...
"""

import sys
from pathlib import Path

from resight.embedding.policy import evenly
from resight.footage.photos import people_in
from resight.frames.images import images_in, read_image, shrink, to_jpeg

PICTURES = 600  # of each folder
SHORTEST, TALLEST, UPRIGHT = 72, 168, (1.8, 4.5)  # pixels, and height over width


def cut(out: Path, *folders: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for n, path in enumerate(path for folder in folders for path in evenly(images_in(folder), PICTURES)):
        picture = read_image(path)
        for i, (left, top, right, bottom) in enumerate(people_in(picture)):
            width, height = right - left, bottom - top
            if height >= SHORTEST and UPRIGHT[0] * width < height < UPRIGHT[1] * width:
                (out / f"{n}-{i}.jpg").write_bytes(to_jpeg(shrink(picture[top:bottom, left:right], TALLEST)))


if __name__ == "__main__":
    cut(*map(Path, sys.argv[1:]))
