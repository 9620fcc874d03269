"""Market-1501: stills named 0001_c1s1_001051_00.jpg. Person -1 is junk, and 0000 a distractor."""

import os
import re
from pathlib import Path

from resight.datasets.records import Dataset, Protocol, Split, by_person_and_camera, check_split, required
from resight.frames.images import images_in
from resight.tracklet import Tracklet

NAME = re.compile(r"(\d{4})_c(\d)")
PUBLISHER = "https://zheng-lab.cecs.anu.edu.au/Project/project_reid.html"
TERMS = "Zheng et al., ICCV 2015; research only, no commercial use"


def recognises(root: Path) -> bool:
    return (root / "bounding_box_train").is_dir() or (root / "bounding_box_test").is_dir()


def read(root: Path, split: Split) -> Dataset:
    check_split(split, 1)
    folders = ("bounding_box_train", "query", "bounding_box_test")
    train, queries, gallery = (_stills(required(root / folder, PUBLISHER)) for folder in folders)
    everything = train + queries + gallery
    if split == "all":
        # gt_bbox frames the same people a second way, and holds the queries.
        drawn = _stills(root / "gt_bbox") if (root / "gt_bbox").is_dir() else queries
        train = [t for t in train + gallery + drawn if t.person != "0000"]
    # A clip is made of different stills of one person in one camera.
    clips = by_person_and_camera((str(t.person), t.camera, t.images[0]) for t in train)
    protocols = {"official": Protocol(queries, gallery)}
    return Dataset("Market-1501", root, split, everything, clips, protocols, TERMS, 1, "official", batch=(6, 4))


def _stills(folder: Path) -> list[Tracklet]:
    named = ((NAME.match(os.path.basename(path)), path) for path in images_in(folder))
    return [Tracklet.of_images([path], name[2], name[1]) for name, path in named if name]
