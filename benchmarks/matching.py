"""How often `match` is right, how true `probability` is, and how well `people` groups."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

import resight
from benchmarks.common import Remembering, filled, halves
from resight.datasets import load_dataset
from resight.embedding.points import MATCH, SURE
from resight.embedding.policy import evenly
from resight.frames.images import Clip, load, resize
from resight.vectors import Vectors

Descriptors = dict[tuple[str, str], Vectors]
Clips = dict[tuple[str, str], Clip]
BY_ID, NEW_CAMERA, INDEXED_CAMERA, STILL = MODES = (
    "by id",
    "by crops from a new camera",
    "by crops from an indexed camera",
    "by one still",
)
FLAWS = {
    "grey": lambda crop: crop.mean(2, keepdims=True).repeat(3, 2).astype(np.uint8),
    "tiny": lambda crop: resize(crop, 24, 10),
    "cut-off": lambda crop: crop[: crop.shape[1]],
}


class Site(NamedTuple):
    model: Remembering
    passages: Sequence[Descriptors]  # one for each time that everyone passes
    crops: Descriptors | Clips  # what a search by crops is given
    stills: Clips
    distractors: Sequence[Vectors] = ()


class Search(NamedTuple):
    present: bool
    results: list[tuple[float, bool]]  # each one's probability, and whether it is right


def searches(site: Site, people: list[str], size: int, mode: str, draws: int = 4) -> Iterator[Search]:
    """In galleries of `size` people in every camera. Their own passages in the asking camera do not count as finds.

    By id, the strangers are in the gallery too, from the asking camera alone. From a new camera, that one is left out.
    """
    rng, cameras = np.random.default_rng(0), sorted({camera for _, camera in site.stills})
    for asking in cameras * draws:
        order, others = rng.permutation(people).tolist(), [camera for camera in cameras if camera != asking]
        inside, asked = order[:size], order[: size + max(size, 35)]
        own = {BY_ID: asked, INDEXED_CAMERA: inside}.get(mode, [])
        keys = [(p, asking) for p in own] + [(p, c) for p in inside for c in others]
        with filled(site.passages[0], keys, site.model) as gallery:
            for passage, (person, camera) in ((passage, key) for passage in site.passages[1:] for key in keys):
                gallery.add(passage[person, camera], camera=camera, key=person)
            for vector in site.distractors:
                gallery.add(vector, camera=str(rng.choice([asking] * bool(own) + others)))
            for number, person in enumerate(asked, 1):
                pictures = site.stills if mode == STILL else site.crops
                hits = gallery.search(number if mode == BY_ID else pictures[person, asking])
                hits = [hit for hit in hits if (hit.tracklet.key, hit.tracklet.camera) != (person, asking)]
                yield Search(person in inside, [(hit.probability, hit.tracklet.key == person) for hit in hits])


def rates(done: Sequence[Search], least: float = MATCH) -> tuple[float, float]:
    """The percentages of strangers' searches that match anything, and of the others' whose first match is right."""
    present = np.array([search.present for search in done])
    chances, right = np.array([search.results[0] for search in done]).T
    return 100 * np.mean(chances[~present] >= least), 100 * np.mean(((chances >= least) * right)[present])


def reliability(done: Sequence[Search]) -> list[tuple[float, float, int]]:
    """For each fifth of the probabilities: their mean and the true share, in percent, and how many results they are."""
    chances, right = np.array([result for search in done for result in search.results]).T
    fifths = [(chances >= low) & (chances <= high) for low, high in pairwise(np.linspace(0, 1, 6))]
    return [(100 * chances[own].mean(), 100 * right[own].mean(), int(own.sum())) for own in fifths if own.any()]


def site_of(dataset: Path, passes: int = 1) -> Site:
    """A still is a tracklet's middle frame. Who passes several times shows another part of their frames each time."""
    clips = {(str(t.person), t.camera): t.images for t in load_dataset(dataset, "all").tracklets}
    model, stills = Remembering(), {key: [clip[len(clip) // 2]] for key, clip in clips.items()}
    parts = [[np.array_split(clip, passes)[n].tolist() for clip in clips.values()] for n in range(passes)]
    passages = [dict(zip(clips, model.embed(part), strict=True)) for part in parts]
    only_stills = all(len(clip) == 1 for clip in clips.values())
    return Site(model, passages, stills if only_stills else passages[0], stills)


def campus(folder: Path) -> tuple[int, int, int]:
    """Of the pairs across cameras: the true ones that match, all true ones, and the false ones that match."""
    with resight.Gallery() as gallery:
        resight.index(gallery, [folder], boxes=folder / "boxes")
        pairs = [
            (int(t.key) // 100 == int(hit.tracklet.key) // 100, hit.match)
            for t in gallery.tracklets()
            for hit in gallery.search(t.id, top=99)
            if hit.tracklet.camera != t.camera
        ]
    return pairs.count((True, True)), sum(true for true, _ in pairs), pairs.count((False, True))


def pairwise_f1(vectors: Descriptors, people: list[str]) -> float:
    with filled(vectors, [key for key in vectors if key[0] in people]) as gallery:
        truth = {(a.id, b.id) for a, b in combinations(gallery.tracklets(), 2) if a.key == b.key}
        found = {pair for person in gallery.people() for pair in combinations(person.tracklets, 2)}
    return 2 * len(truth & found) / (len(truth) + len(found))


def on_screen_together(gallery: resight.Gallery, by_id: bool) -> str:
    """Asked by their crops, the gallery cannot use its knowledge that they differ."""
    false = []
    for t in gallery.tracklets():
        hits = gallery.search(t.id if by_id else gallery.crops(t.id), top=99)
        others = [h for h in hits if h.tracklet.id != t.id and h.tracklet.start < t.end and t.start < h.tracklet.end]
        false.append(any(hit.match for hit in others))
    return f"{sum(false)} of {len(false)} tracks match someone who is on screen with them"


def flawed(ward: Path) -> Iterator[str]:
    """35 people, clean in camera 3 and flawed in camera 2. Everyone asks with flawed crops from camera 1."""
    tracklets, model = load_dataset(ward, "all").tracklets, resight.load_model()
    for name, spoil in FLAWS.items():
        clips = {(t.person, t.camera): [load(p) for p in evenly(t.images, 5)] for t in tracklets}
        clips = {key: clip if key[1] == "3" else [spoil(crop) for crop in clip] for key, clip in clips.items()}
        with resight.Gallery(model=model) as gallery:
            for (person, camera), clip in clips.items():
                if int(person) % 2 and camera != "1":
                    gallery.add(clip, camera=camera, key=person)
            best = {int(person): gallery.search(clip)[0] for (person, camera), clip in clips.items() if camera == "1"}
        false = sum(hit.match for person, hit in best.items() if not person % 2)
        found = sum(hit.match and hit.tracklet.key == str(person) for person, hit in best.items())
        yield f"WARD, {name} crops: {false} of 35 strangers matched, {found} of 35 others found"


def run(options: Namespace) -> Iterator[str]:
    viper, groups = site_of(options.viper) if options.viper else None, halves(options.data / "ward")
    sites = {"": site_of(options.data / "ward"), ", passing three times": site_of(options.data / "ward", 3)}
    if viper:
        sites[", among 1,000 distractors"] = sites[""]._replace(distractors=list(viper.passages[0].values())[:1000])
    ward = sites[""].passages[0]
    sets = [("WARD", sites[""], groups["all 70"], size) for size in (3, 10)]
    sets += [(f"WARD{name}", site, groups["all 70"], 35) for name, site in sites.items()]
    sets += [(f"WARD, {name}", sites[""], groups[name], 17) for name in ("tuning half", "other half")]
    if viper:
        people = sorted({person for person, _ in viper.stills})
        sets += [("VIPeR", viper, people, size) for size in (30, 300)]
    for name, site, people, size in sets:
        for mode in (mode for mode in MODES if mode != STILL or name != "VIPeR"):
            done = list(searches(site, people, size, mode, 2 if site.distractors or size > 100 else 4))
            figures = "{:.1f} / {:.1f}; if sure, {:.1f} / {:.1f}".format(*rates(done), *rates(done, SURE))
            yield f"{name}, gallery of {size}, {mode}: {figures}"
            if size in (35, 300) and "," not in name:
                yield "    stated / true: " + ", ".join("{:.0f} / {:.0f} ({})".format(*r) for r in reliability(done))
    yield "campus: {} of {} true pairs match, and {} false ones".format(*campus(options.data / "campus"))
    with resight.Gallery() as gallery:
        resight.index(gallery, [options.data / "pets2009/view1.avi"], boxes=options.data / "pets2009/gt.txt")
        yield f"PETS, by crops: {on_screen_together(gallery, False)}; by id: {on_screen_together(gallery, True)}"
    yield from flawed(options.data / "ward")
    for name, people in groups.items():
        yield f"people on WARD, {name}: pairwise F1 {pairwise_f1(ward, people):.3f}"
