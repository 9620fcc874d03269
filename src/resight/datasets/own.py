"""The user's own PERSON/CAMERA/TRACKLET/frames."""

import unicodedata
from pathlib import Path

from resight.datasets.records import Dataset, Split, open_protocols, random_halves
from resight.errors import ResightError
from resight.files import subfolders
from resight.frames.images import images_in
from resight.tracklet import Tracklet

LAYOUT = "PERSON/CAMERA/TRACKLET/frames"


def read(root: Path, split: Split) -> Dataset:
    tracklets = []
    for person in subfolders(root):
        for camera in subfolders(person):
            if images_in(camera):
                raise ResightError(f"{camera} holds pictures, but they belong one folder deeper: {LAYOUT}.")
            for folder in subfolders(camera):
                if images := images_in(folder):
                    tracklets.append(Tracklet.of_images(images, label(camera), label(person), source=str(folder)))
    if not tracklets:
        raise ResightError(f"{root} is neither a known benchmark nor laid out as {LAYOUT}.")
    train, test = random_halves(tracklets, split)
    return Dataset(root.name, root, split, tracklets, train, open_protocols(test), "the user's own data")


def label(folder: Path) -> str:
    """A folder's name as people type it: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", folder.name)
