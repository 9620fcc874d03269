"""iLIDS-VID: i-LIDS-VID/sequences/cam1/person001, with ten official splits in a folder beside it."""

from pathlib import Path

from resight.datasets.records import (
    SPLIT_FOLDER,
    Dataset,
    Split,
    first_to_second,
    official_halves,
    person_folders,
    required,
)

PUBLISHER = "https://xiatian-zhu.github.io/downloads_qmul_iLIDS-VID_ReID_dataset.html"
TERMS = "Wang, Gong, Zhu and Wang, ECCV 2014; research only"
SPLIT_FILE = "train_test_splits_ilidsvid.mat"


def recognises(root: Path) -> bool:
    return (root / "i-LIDS-VID/sequences").is_dir() or (root / "sequences/cam1").is_dir()


def read(root: Path, split: Split) -> Dataset:
    top, inner = (root.parent, root) if (root / "sequences").is_dir() else (root, root / "i-LIDS-VID")
    tracklets = [
        t for name in ("cam1", "cam2") for t in person_folders(required(inner / "sequences" / name, PUBLISHER))
    ]
    train = test = tracklets
    if split != "all":
        train, test = official_halves(tracklets, split, required(top / SPLIT_FOLDER / SPLIT_FILE, PUBLISHER))
    protocols = {"official": first_to_second(test, "cam1")}
    return Dataset("iLIDS-VID", root, split, tracklets, train, protocols, TERMS, split_origin="official")
