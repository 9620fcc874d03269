"""PRID-2011: multi_shot/cam_a/person_0001. Only numbers 1 to 200 are the same person in both cameras."""

from dataclasses import replace
from pathlib import Path

from resight.datasets.records import (
    RANDOM_HALVES,
    SPLIT_FOLDER,
    Dataset,
    Protocol,
    Split,
    first_to_second,
    official_halves,
    person_folders,
    random_halves,
    required,
)
from resight.tracklet import Tracklet

PUBLISHER = "https://www.tugraz.at/institute/icg/research/team-bischof/lrs/downloads/prid11"
TERMS = "Hirzer, Beleznai, Roth and Bischof, SCIA 2011; research only"
SPLIT_FILE = "train_test_splits_prid.mat"  # it ships with iLIDS-VID
IN_BOTH, LONG_ENOUGH, LONG_IN_BOTH = 200, 27, 178


def recognises(root: Path) -> bool:
    return (root / "multi_shot").is_dir() or (root / "prid_2011/multi_shot").is_dir()


def read(root: Path, split: Split) -> Dataset:
    shots = root / "multi_shot" if (root / "multi_shot").is_dir() else root / "prid_2011/multi_shot"
    found = [t for name in ("cam_a", "cam_b") for t in person_folders(required(shots / name, PUBLISHER))]
    shared = [t for t in found if int(t.person or 0) <= IN_BOTH]
    others = [replace(t, person=f"{t.camera}-{t.person}") for t in found if int(t.person or 0) > IN_BOTH]
    train, test = random_halves(shared, split)
    protocols = {"200": first_to_second(test, "cam_a"), "178": _long_ones(shared, split, shots.parent)}
    return Dataset("PRID-2011", root, split, shared + others, train, protocols, TERMS, prune=40)


def _long_ones(shared: list[Tracklet], split: Split, home: Path) -> Protocol:
    """People with 27 frames or more in both cameras, who are split in their own way."""
    short = {t.person for t in shared if t.frames < LONG_ENOUGH}
    kept = [t for t in shared if t.person not in short]
    places = [folder / inner / SPLIT_FILE for folder in (home, home.parent) for inner in ("", SPLIT_FOLDER)]
    table = next((place for place in places if place.exists() and len(kept) == 2 * LONG_IN_BOTH), None)
    train, test = official_halves(kept, split, table) if table and split != "all" else random_halves(kept, split)
    return replace(first_to_second(test, "cam_a"), own_split=(train, "official" if table else RANDOM_HALVES))
