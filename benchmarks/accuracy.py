"""The bundled model on cameras that it never saw, with and without calibration."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.common import embedded, filled, halves
from resight.evaluation.metrics import Scores
from resight.vectors import Vectors

Key = tuple[str, str]
CAMERAS = ("1", "2", "3")


def ranks(vectors: dict[Key, Vectors], keys: Sequence[Key], photo: bool = False) -> tuple[Scores, Scores]:
    """camera-pairs over a gallery of `keys`: by raw descriptors, and by the gallery's own search."""
    raw, searched = [], []
    with filled(vectors, keys) as gallery:
        firsts = {(str(t.key), t.camera): t.id for t in reversed(gallery.tracklets())}
        for asking, asked in permutations(gallery.cameras(), 2):
            held = [person for person, camera in firsts if camera == asked]
            matrix = np.array([vectors[person, asked] for person in held])
            for person in (person for person in held if (person, asking) in firsts):
                query = vectors[person, asking]
                hits = gallery.search(query if photo else firsts[person, asking], cameras=[asked], top=len(keys))
                searched.append(np.array([list(dict.fromkeys(hit.tracklet.key for hit in hits)).index(person) + 1]))
                raw.append(np.array([(matrix @ query >= (matrix @ query)[held.index(person)]).sum()]))
    return Scores(raw), Scores(searched)


def line(title: str, runs: Sequence[tuple[Scores, Scores]]) -> str:
    raw, searched = (Scores([r for run in runs for r in run[side].ranks]) for side in (0, 1))
    return (
        f"{title}: rank-1 / mAP {raw.rank(1):.1f} / {raw.map:.1f} raw, "
        f"{searched.rank(1):.1f} / {searched.map:.1f} through the gallery ({raw.queries} queries)"
    )


def hard_cases(vectors: dict[Key, Vectors], people: list[str], draws: int = 20) -> Iterator[str]:
    """Galleries in which a camera's mean could mislead."""
    rng = np.random.default_rng(0)
    orders = [rng.permutation(people).tolist() for _ in range(draws)]
    everyone, third = [(p, c) for p in people for c in CAMERAS[:2]], len(people) // 5
    for count in (1, 3, 10):
        sparse = [[(p, "3") for p in order[:count]] + [(p, "1") for p in people] for order in orders]
        yield line(f"one camera saw {count}", [ranks(vectors, keys) for keys in sparse])
    for count in (3, 10):
        small = [[(p, c) for p in order[:count] for c in CAMERAS] for order in orders]
        yield line(f"every camera saw {count}", [ranks(vectors, keys) for keys in small])
    yield line("one person passes 200 times", [ranks(vectors, everyone + [(o[0], "1")] * 200) for o in orders[:4]])
    yield line("the same, without those visits", [ranks(vectors, everyone)])
    shared = [[(p, "1") for p in o[: 3 * third]] + [(p, "2") for p in o[2 * third : 5 * third]] for o in orders]
    yield line("cameras share a third", [ranks(vectors, keys) for keys in shared])
    yield line("the query's camera is unknown", [ranks(vectors, [(p, c) for p in people for c in CAMERAS], photo=True)])


def on_viper(folder: Path) -> Iterator[str]:
    viper = embedded(folder)
    for name, people in zip(("tuning half", "other half", "all 632"), halves(folder).values(), strict=True):
        yield line(f"VIPeR, {name}", [ranks(viper, [key for key in viper if key[0] in people])])


def run(options: Namespace) -> Iterator[str]:
    ward, groups = embedded(options.data / "ward"), halves(options.data / "ward")
    for name, people in groups.items():
        yield line(f"WARD, {name}", [ranks(ward, [(p, c) for p in people for c in CAMERAS])])
    yield from hard_cases(ward, groups["all 70"])
    if options.viper:
        yield from on_viper(options.viper)
