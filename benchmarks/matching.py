"""How often `match` is right, and how well `people` groups."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import combinations

import numpy as np

import resight
from benchmarks.common import embedded, filled, halves
from resight.evaluation.vectors import Vectors
from resight.frames.images import from_jpeg

Descriptors = dict[tuple[str, str], Vectors]
MODES = ("by crops from a new camera", "by crops from an indexed camera", "by id")


def rates(vectors: Descriptors, people: list[str], size: int, mode: str, draws: int = 4) -> str:
    """Galleries of `size` people in every camera. A query's own tracklet does not count as finding them.

    By id, the strangers are in the gallery too, from the asking camera alone. From a new camera, that one is left out.
    """
    rng, cameras = np.random.default_rng(0), sorted({camera for _, camera in vectors})
    false, right = [], []
    for asking in cameras * draws:
        order, others = rng.permutation(people).tolist(), [camera for camera in cameras if camera != asking]
        inside, asked = order[:size], order[: size + max(size, 35)]
        own = dict(zip(MODES, ([], inside, asked), strict=True))
        keys = [(p, asking) for p in own[mode]] + [(p, c) for p in inside for c in others]
        with filled(vectors, keys) as gallery:
            for number, person in enumerate(asked, 1):
                hits = gallery.search(number if mode == "by id" else vectors[person, asking])
                matched = [
                    hit.tracklet.key
                    for hit in hits
                    if hit.match and (hit.tracklet.key, hit.tracklet.camera) != (person, asking)
                ]
                right.append(matched[:1] == [person]) if person in inside else false.append(bool(matched))
    return f"{100 * np.mean(false):.1f}% of strangers matched, {100 * np.mean(right):.1f}% of the others found"


def pairwise_f1(vectors: Descriptors, people: list[str]) -> float:
    with filled(vectors, [key for key in vectors if key[0] in people]) as gallery:
        truth = {(a.id, b.id) for a, b in combinations(gallery.tracklets(), 2) if a.key == b.key}
        found = {pair for person in gallery.people() for pair in combinations(person.tracklets, 2)}
    return 2 * len(truth & found) / (len(truth) + len(found))


def on_screen_together(gallery: resight.Gallery, by_id: bool) -> str:
    """Asked by their crops, the gallery cannot use its knowledge that they differ."""
    false = []
    for t in gallery.tracklets():
        hits = gallery.search(t.id if by_id else [from_jpeg(jpeg) for jpeg in gallery.store.crops(t.id)], top=99)
        others = [h for h in hits if h.tracklet.id != t.id and h.tracklet.start < t.end and t.start < h.tracklet.end]
        false.append(any(hit.match for hit in others))
    return f"{sum(false)} of {len(false)} tracks match someone who is on screen with them"


def run(options: Namespace) -> Iterator[str]:
    ward, groups = embedded(options.data / "ward"), halves(options.data / "ward")
    sets = [(f"WARD, {name}", ward, people, len(people) // 2) for name, people in groups.items()]
    sets += [("WARD, all 70", ward, groups["all 70"], size) for size in (3, 10)]
    if options.viper:
        viper = embedded(options.viper)
        sets += [("VIPeR", viper, sorted({person for person, _ in viper}), size) for size in (30, 300)]
    for name, vectors, people, size in sets:
        for mode in MODES:
            yield f"{name}, gallery of {size}, {mode}: {rates(vectors, people, size, mode)}"
    with resight.Gallery() as gallery:
        resight.index(gallery, [options.data / "pets2009/view1.avi"], boxes=options.data / "pets2009/gt.txt")
        yield f"PETS, by crops: {on_screen_together(gallery, False)}; by id: {on_screen_together(gallery, True)}"
    for name, people in groups.items():
        yield f"people on WARD, {name}: pairwise F1 {pairwise_f1(ward, people):.3f}"
