"""Training scenes: pieces of several pictures, with more people pasted in, as a poor camera would show them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageOps

from resight.footage.boxes import Boxes, areas, clipped, intersections
from resight.training.detection.labels import Labelled

SHORTEST = 22  # pixels: anyone smaller is neither asked for nor punished
HIDDEN = 0.7  # likewise anyone of whom more than this is covered or cut off
GRIDS = ((1, 1), (1, 1), (2, 1), (2, 1), (2, 2))  # columns and rows of pictures
BILINEAR = Image.Resampling.BILINEAR


class Scene:
    """A canvas, with the people on it and how much of each is still in view."""

    def __init__(self, width: int, height: int) -> None:
        self.image = Image.new("RGB", (width, height), "grey")
        self._boxes, self._seen = np.empty((0, 4)), np.empty(0)

    @property
    def people(self) -> Boxes:
        return np.asarray(self._boxes[self._is_plain])

    @property
    def doubtful(self) -> Boxes:
        return np.asarray(self._boxes[~self._is_plain & (self._seen > 0.02)])

    @property
    def _is_plain(self) -> np.ndarray:
        width, height = (self._boxes[:, 2:] - self._boxes[:, :2]).T
        return np.asarray((self._seen > 1 - HIDDEN) & (height >= SHORTEST) & (width >= 4))

    def lay(self, image: Image.Image, corner: Sequence[int], people: Boxes, doubtful: Boxes) -> None:
        """Put an image on top. Its boxes are in its own pixels, and may reach beyond it."""
        self.image.paste(image, (corner[0], corner[1]), image if image.mode == "RGBA" else None)
        shift = np.tile(corner, 2)
        cover, solidity = np.array([[0, 0, *image.size]]) + shift, 0.75 if image.mode == "RGBA" else 1
        self._seen = self._seen * (1 - solidity * intersections(self._boxes, cover)[:, 0] / (areas(self._boxes) + 1e-6))
        whole = np.vstack([people, doubtful])
        shown = clipped(clipped(whole, image.size) + shift, self.image.size)
        seen = areas(shown) / (areas(whole) + 1e-6)
        seen[len(people) :] = seen[len(people) :].clip(max=1 - HIDDEN)
        self._boxes, self._seen = np.vstack([self._boxes, shown]), np.concatenate([self._seen, seen])


@dataclass(frozen=True)
class SceneMaker:
    sets: Sequence[Sequence[Labelled]]
    shares: Sequence[float]
    cut_outs: Sequence[Image.Image]

    def __call__(self, width: int, height: int, rng: Generator) -> Scene:
        scene = Scene(width, height)
        columns, rows = GRIDS[rng.integers(len(GRIDS))]
        for (left, right), (top, bottom) in product(_spans(width, columns, rng), _spans(height, rows, rng)):
            self._lay_picture(scene, (left, top), np.array([right - left, bottom - top]), rng)
        if self.cut_outs and rng.random() < (0.25 if len(scene.people) > 2 else 0.65):
            self._lay_passers_by(scene, rng)
        if rng.random() < 0.3:
            scene.image = _in_shade(scene.image, rng)
        scene.image = _as_filmed(scene.image, rng)
        return scene

    def _lay_picture(self, scene: Scene, corner: Sequence[int], size: np.ndarray, rng: Generator) -> None:
        """A window around someone, at a scale that gives them a random height."""
        pictures = self.sets[rng.choice(len(self.sets), p=np.divide(self.shares, sum(self.shares)))]
        picture = pictures[int(rng.integers(len(pictures)))]
        with Image.open(picture.path) as image:
            full = np.array(image.size)
            least = (size / full).max()
            if len(picture.people):
                box = picture.people[rng.integers(len(picture.people))]
                scale, centre = min(_height(size[1], rng) / (box[3] - box[1]), 1.8), (box[:2] + box[2:]) / 2
            else:
                scale, centre = least * _between(1, 2.5, rng), rng.random(2) * full
            scales = max(scale, least) * np.array([_between(0.85, 1.18, rng), 1])
            window = np.minimum(size / scales, full)
            low = np.clip(centre - window * rng.uniform(0.1, 0.9, 2), 0, full - window)
            image.draft("RGB", tuple((full * scales).astype(int) + 1))  # decodes a JPEG at a fraction of its size
            source = np.concatenate([low, low + window]) * np.tile(image.size / full, 2)
            piece = image.convert("RGB").resize(tuple(size), BILINEAR, tuple(np.minimum(source, image.size * 2)))
        people, doubtful = ((boxes - np.tile(low, 2)) * np.tile(size / window, 2) for boxes in picture[1:])
        if rng.random() < 0.5:
            piece = ImageOps.mirror(piece)
            people, doubtful = (b[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [size[0], 0] * 2 for b in (people, doubtful))
        scene.lay(piece, corner, people, doubtful)

    def _lay_passers_by(self, scene: Scene, rng: Generator) -> None:
        """People of about one height, who often overlap or are cut off by the edge."""
        ground, usual = scene.image.copy(), _height(scene.image.height, rng)
        light = np.mean(np.asarray(ground.reduce(16))) / 115
        feet = rng.random(2) * scene.image.size + [0, usual / 2]
        for _ in range(rng.integers(1, 7 if usual < 150 else 4)):
            person = self.cut_outs[int(rng.integers(len(self.cut_outs)))]
            height = usual * _between(0.8, 1.25, rng)
            width = person.width * height / person.height * _between(0.9, 1.4, rng)  # from above, people look stout
            person = person.resize((max(int(width), 2), int(height)), BILINEAR)
            person = ImageOps.mirror(person) if rng.random() < 0.5 else person
            if rng.random() < 0.3:
                person = person.rotate(rng.normal(0, 7), BILINEAR, expand=True)
                person = person.crop(person.getbbox())
            person = ImageEnhance.Brightness(person).enhance(light**0.5 * _between(0.55, 1.2, rng))
            person = ImageEnhance.Color(person).enhance(rng.uniform(0.4, 1.1))
            beside = feet + usual * np.array([rng.choice([-1, 1]) * rng.uniform(0.12, 0.5), rng.uniform(0, 0.15)])
            feet = beside if rng.random() < 0.55 else rng.random(2) * scene.image.size + [0, usual / 2]
            corner = (feet - [person.width / 2, person.height]).astype(int).tolist()
            if rng.random() < 0.25:
                person = _camouflaged(person, ground, corner, rng)
            scene.lay(person, corner, np.array([[0.0, 0, *person.size]]), np.empty((0, 4)))
        if rng.random() < 0.6:
            _lay_obstacle(scene, ground, feet, usual, rng)


def _camouflaged(person: Image.Image, ground: Image.Image, corner: Sequence[int], rng: Generator) -> Image.Image:
    """Dressed much like what is behind them. Photographers avoid that, and cameras cannot."""
    x, y = np.clip(np.add(corner, np.array(person.size) // 2), 8, np.array(ground.size) - 8).tolist()
    behind = ground.resize((1, 1), BILINEAR, (x - 8, y - 8, x + 8, y + 8)).resize(person.size)
    faded = Image.blend(person.convert("RGB"), behind, rng.uniform(0.3, 0.7))
    faded.putalpha(person.getchannel("A"))
    return faded


def _lay_obstacle(scene: Scene, ground: Image.Image, feet: np.ndarray, height: float, rng: Generator) -> None:
    """A post or a counter, made of the scene's own smeared colours. Without it, any pasted edge would be a person."""
    size = (height * np.array([rng.uniform(0.05, 0.15), 1.3] if rng.random() < 0.5 else [0.9, 0.35])).astype(int) + 1
    low = rng.integers(np.array(ground.size) - 16)
    obstacle = ground.resize(tuple(size), box=tuple(np.concatenate([low, low + rng.integers(1, 17, 2)])))
    corner = feet - [size[0] / 2 + rng.normal(0, 0.2) * height, size[1]]
    scene.lay(obstacle.convert("RGBA"), corner.astype(int).tolist(), np.empty((0, 4)), np.empty((0, 4)))


def _in_shade(image: Image.Image, rng: Generator) -> Image.Image:
    """Exposed for its bright part, which leaves the rest dim, flat and tinted."""
    gloom = Image.new("RGB", image.size, tuple(rng.normal(rng.uniform(25, 90), 9, 3).clip(0).astype(int).tolist()))
    patches = (rng.random(tuple(rng.integers(1, 4, 2))) < 0.7) * rng.uniform(110, 200)
    return Image.composite(gloom, image, Image.fromarray(patches.astype(np.uint8)).resize(image.size, BILINEAR))


def _as_filmed(image: Image.Image, rng: Generator) -> Image.Image:
    """Another exposure and white balance, and at times infrared's grey, a soft lens, noise and compression."""
    curves = np.linspace(0, 1, 256) ** _between(0.7, 1.5, rng) * _between(0.6, 1.15, rng) + rng.uniform(-0.04, 0.1)
    image = image.point((np.outer(rng.normal(255, 14, 3), curves)).clip(0, 255).astype(int).ravel().tolist())
    if rng.random() < 0.15:
        mix = rng.dirichlet([1, 1, 1])  # dyes that are dark by day can be bright in infrared
        image = image.convert("L", (*mix, 0)).convert("RGB")
    if rng.random() < 0.4:
        coarse = np.array(image.size) / _between(1.2, 2.6, rng) / [_between(1, 1.6, rng), 1]
        image = image.resize(tuple(coarse.astype(int)), BILINEAR).resize(image.size, BILINEAR)
    if rng.random() < 0.15:
        grain = rng.integers(-12, 13, (image.height, image.width, 1), np.int16)
        image = Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.5:
        packed = io.BytesIO()
        image.save(packed, "JPEG", quality=int(rng.integers(15, 70)))
        image = Image.open(packed)
    return image


def _spans(length: int, count: int, rng: Generator) -> list[tuple[int, int]]:
    cuts = (np.arange(1, count) + rng.uniform(-0.3, 0.3, count - 1)) * length / count
    return list(pairwise([0, *cuts.astype(int).tolist(), length]))


def _height(room: float, rng: Generator) -> float:
    return _between(36, 1.2 * room, rng)


def _between(low: float, high: float, rng: Generator) -> float:
    """Evenly in the logarithm."""
    return float(low * (high / low) ** rng.random())
