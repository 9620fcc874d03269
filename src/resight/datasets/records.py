"""What every layout returns, and the split and protocols that several of them share."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from resight.errors import ResightError
from resight.files import file_digest, numeric_order, subfolders
from resight.frames.images import images_in
from resight.progress import counted, log
from resight.tracklet import Tracklet

Split = int | Literal["all"]
SPLITS = 10
RANDOM_HALVES = "seeded random halves"
SPLIT_FOLDER = "train-test people splits"  # in iLIDS-VID's archive


@dataclass(frozen=True)
class Protocol:
    """Who is asked for among whom. `rule` says which of the gallery a query is ranked against.

    standard: all but its own person in its own camera. camera-pairs: each other camera in turn.
    leave-one-out: all but itself.
    """

    queries: list[Tracklet]
    gallery: list[Tracklet]
    rule: Literal["standard", "camera-pairs", "leave-one-out"] = "standard"
    trapezoid: bool = False
    own_split: tuple[list[Tracklet], str] | None = None  # who trains and by which split, if not as in the dataset
    flawed: bool = False  # its frames get seeded flaws when it is chosen


@dataclass(frozen=True)
class Dataset:
    """One split of a dataset. With the split "all", everyone is in `train`, and whoever can be is scored."""

    name: str
    root: Path
    split: Split
    tracklets: list[Tracklet]  # everything that the folder holds
    train: list[Tracklet]
    protocols: dict[str, Protocol]  # the first is the default
    terms: str
    splits: int = SPLITS
    split_origin: str = RANDOM_HALVES
    batch: tuple[int, int] = (12, 2)  # FCFNet's people x clips
    prune: int = 20  # FCFNet's share of frames to drop, in percent
    paper_protocol: str | None = None  # where the papers did not use the default
    part_of: Dataset | None = None  # the split that a validation set was cut from

    def protocol(self) -> tuple[str, Protocol]:
        return next(iter(self.protocols.items()))

    def under(self, protocol: str | None) -> Dataset:
        """The dataset with that protocol as its default."""
        name = protocol or self.protocol()[0]
        if name not in self.protocols:
            raise ResightError(f"{self.name} has no protocol '{name}'. Choose from: {', '.join(self.protocols)}.")
        train, origin = self.protocols[name].own_split or (self.train, self.split_origin)
        return replace(self, train=train, split_origin=origin, protocols={name: self.protocols[name]} | self.protocols)

    def for_validation(self) -> Dataset:
        """The training people alone, with every fifth held out to be scored."""
        held, train = partition(self.train, people_of(self.train)[::5])
        return replace(self, train=train, protocols=open_protocols(held), part_of=self)


def people_of(tracklets: Iterable[Tracklet]) -> list[str]:
    """The labels in an order that is the same in every process."""
    return sorted({t.person for t in tracklets if t.person is not None}, key=lambda p: (numeric_order(p), p))


def mark_of(tracklet: Tracklet) -> str:
    """Knows a tracklet again by its first picture, however its folders are renamed."""
    return file_digest(tracklet.images[0])[:12]


def check_split(split: Split, splits: int) -> None:
    if split != "all" and not 0 <= split < splits:
        known = f"0 to {splits - 1}" if splits > 1 else "0"
        raise ResightError(f"There is no split {split}. This dataset has {known}, and 'all'.")


def partition(tracklets: list[Tracklet], trained: Collection[str]) -> tuple[list[Tracklet], list[Tracklet]]:
    chosen = set(trained)
    return [t for t in tracklets if t.person in chosen], [t for t in tracklets if t.person not in chosen]


def random_halves(tracklets: list[Tracklet], split: Split) -> tuple[list[Tracklet], list[Tracklet]]:
    """Split n permutes the sorted people with `RandomState(n)`, and the first half trains."""
    check_split(split, SPLITS)
    if split == "all":
        return tracklets, tracklets
    people = people_of(tracklets)
    order = np.random.RandomState(split).permutation(len(people))
    return partition(tracklets, [people[i] for i in order[: (len(people) + 1) // 2]])


def official_halves(tracklets: list[Tracklet], split: int, table: Path) -> tuple[list[Tracklet], list[Tracklet]]:
    """Each row of the table holds positions among the sorted people, from 1. Its second half trains."""
    rows, people = read_table(table, "ls_set"), people_of(tracklets)
    check_split(split, len(rows))
    if rows.shape[1] != len(people):
        raise ResightError(f"{table} splits {rows.shape[1]} people, but this copy of the dataset has {len(people)}.")
    return partition(tracklets, [people[position - 1] for position in rows[split, len(people) // 2 :]])


def open_protocols(test: list[Tracklet]) -> dict[str, Protocol]:
    """The protocols for a set without an official one, led by the one that fits it."""
    protocols = {
        "camera-pairs": Protocol(test, test, "camera-pairs"),
        "leave-one-out": Protocol(test, test, "leave-one-out"),
    }
    cameras_per_person = Counter(person for person, _ in {(t.person, t.camera) for t in test})
    crosses_cameras = any(count > 1 for count in cameras_per_person.values())
    return protocols if crosses_cameras else dict(reversed(protocols.items()))


def first_to_second(test: list[Tracklet], first_camera: str) -> Protocol:
    return Protocol([t for t in test if t.camera == first_camera], [t for t in test if t.camera != first_camera])


def by_person_and_camera(images: Iterable[tuple[str, str, str]]) -> list[Tracklet]:
    """(person, camera, path) in time order -> one tracklet for each person in each camera."""
    groups: dict[tuple[str, str], list[str]] = {}
    for person, camera, path in images:
        groups.setdefault((person, camera), []).append(path)
    return [Tracklet.of_images(paths, camera, person) for (person, camera), paths in groups.items()]


def named_pictures(folder: Path, pattern: re.Pattern[str], example: str) -> list[tuple[re.Match[str], str]]:
    """A folder's pictures with what their names say. Any whose name says nothing is counted aloud."""
    named = [(pattern.fullmatch(os.path.basename(path)), path) for path in images_in(folder)]
    if strays := [path for name, path in named if not name]:
        if len(strays) == len(named):
            raise ResightError(f"No picture in {folder} is named like {example}.")
        log.warning("Left out %s not named like %s, such as %s.", counted(len(strays), "picture"), example, strays[0])
    return [(name, path) for name, path in named if name]


def person_folders(camera: Path) -> list[Tracklet]:
    """One tracklet for each of a camera's folders, which are named like person001 or person_0001."""
    named = ((re.fullmatch(r"person_?(\d+)", folder.name), images_in(folder)) for folder in subfolders(camera))
    return [Tracklet.of_images(images, camera.name, str(int(name[1]))) for name, images in named if name and images]


def read_table(path: Path, key: str) -> NDArray[np.int64]:
    from scipy.io import loadmat  # slow to import

    try:
        return np.asarray(loadmat(path)[key], np.int64)
    except Exception as error:  # its errors share no other base
        raise ResightError(f"{path} is damaged: it should be a MATLAB file with the table '{key}'.") from error


def required(path: Path, publisher: str) -> Path:
    if not path.exists():
        raise ResightError(f"{path} is missing. Its authors publish it at {publisher}; resight downloads no data.")
    return path
