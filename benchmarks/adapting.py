"""What `adapt` makes of WARD with no labels: on the people that it saw, and on those who arrive afterwards."""

import shutil
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import resight
from benchmarks.common import halves, seconds
from resight.datasets import load_dataset


class Passage(NamedTuple):
    person: str
    camera: str
    frames: Sequence[str]


def passages(ward: Path, people: Sequence[str]) -> list[Passage]:
    return [Passage(t.person, t.camera, t.images) for t in load_dataset(ward, "all").tracklets if t.person in people]


def uneven(site: list[Passage]) -> list[Passage]:
    """Each person misses one camera, so any two cameras share half of theirs. A third pass three times."""
    people, cameras = sorted({p.person for p in site}), sorted({p.camera for p in site})
    return [
        p._replace(frames=part.tolist())
        for p in site
        if p.camera != cameras[(n := people.index(p.person)) % 3]
        for part in np.array_split(p.frames, 3 if n // 3 % 3 == 0 else 1)
    ]


def add(gallery: resight.Gallery, site: list[Passage]) -> None:
    for passage in site:
        gallery.add(passage.frames, camera=passage.camera, key=passage.person)


def rank_1(gallery: resight.Gallery, people: Sequence[str]) -> float:
    """Of these people's searches in each other camera that saw them."""
    tracklets, right = [t for t in gallery.tracklets() if t.key in people], []
    for asking, asked in permutations(gallery.cameras(), 2):
        there = {t.key for t in tracklets if t.camera == asked}
        queries = (t for t in tracklets if t.camera == asking and t.key in there)
        right += [gallery.search(t.id, cameras=[asked], top=1)[0].tracklet.key == t.key for t in queries]
    return 100 * float(np.mean(right))


def adapted(folder: Path, start: str, minutes: int, site: list[Passage], later: list[Passage]) -> str:
    """The adapted model is scored whether or not the gallery took it."""
    shutil.rmtree(folder, ignore_errors=True)
    results, figures = [], []
    with resight.Gallery(folder / "site") as gallery:
        add(gallery, site)
        took = seconds(
            lambda: results.append(resight.adapt(gallery, start_from=start, minutes=minutes, out=folder / "model"))
        )
    for model in (None, folder / "model"):
        with resight.Gallery(model=model) as gallery:
            for group in filter(None, (site, later)):
                add(gallery, group)
                figures.append(f"{rank_1(gallery, [p.person for p in group]):.1f}")
    before, after = (", later arrivals ".join(half) for half in np.split(np.array(figures), 2))
    return f"rank-1 {after} (bundled: {before}), in {took / 60:.1f} min. {results[0].verdict}"


def run(options: Namespace) -> Iterator[str]:
    ward = options.data / "ward"
    first, second, everyone = (passages(ward, people) for people in halves(ward).values())
    for name, start, minutes, site, later in (
        ("WARD, uneven", "open", 10, uneven(everyone), []),
        ("WARD", "open", 10, everyone, []),
        ("WARD's tuning half", "open", 5, first, second),
        ("WARD's tuning half", "current", 5, first, second),
    ):
        yield f"{name}, from {start}: {adapted(options.work / 'adapting', start, minutes, site, later)}"
