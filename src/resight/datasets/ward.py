"""WARD: one flat folder of PPPPCCCCFFFF.png (person, camera, frame)."""

import os
import re
from pathlib import Path

from resight.datasets.records import Dataset, Split, by_person_and_camera, open_protocols, random_halves
from resight.frames.images import images_in

NAME = re.compile(r"(\d{4})(\d{4})\d{4}\.png", re.IGNORECASE)
TERMS = "Martinel and Micheloni, CVPR Workshops 2012; BSD-3-Clause"


def recognises(root: Path) -> bool:
    return any(root.glob("000[1-9]000[1-3]0001.[pP][nN][gG]"))


def read(root: Path, split: Split) -> Dataset:
    named = ((NAME.fullmatch(os.path.basename(path)), path) for path in images_in(root))
    tracklets = by_person_and_camera((str(int(name[1])), str(int(name[2])), path) for name, path in named if name)
    train, test = random_halves(tracklets, split)
    return Dataset("WARD", root, split, tracklets, train, open_protocols(test), TERMS)
