"""VIPeR: cam_a and cam_b, each with one still per person, named III_angle.bmp."""

from pathlib import Path

from resight.datasets.records import Dataset, Split, open_protocols, random_halves
from resight.frames.images import images_in
from resight.tracklet import Tracklet

TERMS = "Gray, Brennan and Tao, PETS 2007; research only"


def recognises(root: Path) -> bool:
    return any(root.glob("cam_a/[0-9]*_*.bmp")) and (root / "cam_b").is_dir()


def read(root: Path, split: Split) -> Dataset:
    tracklets = [
        Tracklet.of_images([path], camera, Path(path).name.split("_")[0])
        for camera in ("cam_a", "cam_b")
        for path in images_in(root / camera)
    ]
    train, test = random_halves(tracklets, split)
    return Dataset("VIPeR", root, split, tracklets, train, open_protocols(test), TERMS)
