"""A small drawn scene, so that the real index, search and handover can be tried with no data and no network."""

import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from resight.errors import ResightError
from resight.files import entries, replacing, write_text
from resight.footage.boxes import Trajectory
from resight.footage.clips import Shown, encode
from resight.footage.mot import mot_lines
from resight.frames.drawing import window
from resight.frames.images import Pixels
from resight.gallery.filter import Filter
from resight.gallery.gallery import Gallery
from resight.operating.handover import MANIFEST, Handover, write_handover
from resight.operating.index import index
from resight.operating.query import Query
from resight.operating.search import Answer

NOTE = "This scene is drawn, not filmed. It shows how resight works, and says nothing about its accuracy."
CASE = "Red top"
CASE_NOTES = [
    "Seen in the photo, in a red top and dark trousers.",
    "Confirmed at the entrance and in the hall. The match in the yard is still to be reviewed.",
]
CAMERAS = {
    "entrance": ("#b9b4a8", (1.05, 1, 0.92)),
    "hall": ("#8f9aa0", (0.88, 0.92, 1)),
    "yard": ("#93a382", (1, 1.03, 1)),
}
OUTFITS = [  # top, trousers, bag
    ("#c62828", "#26324a", None),
    ("#f2c230", "#202020", "#6d4c41"),
    ("#2e7d32", "#d7ccb0", None),
    ("#f5f5f5", "#3f66a8", "#202020"),
    ("#0d2a8c", "#f0f0f0", "#c62828"),
    ("#7b3fa0", "#707070", "#f5f5f5"),
    ("#1d1d1d", "#b03030", None),
    ("#f48fb1", "#2f4f2f", "#1565c0"),
    ("#ef7c1a", "#6fa3d6", None),
    ("#26c6da", "#5d4037", None),
]
WIDTH, HEIGHT, TOP = 448, 252, 96  # of a camera's picture, and of the figures in it
RATE, CROSSING, HEADWAY = 5, 15, 5  # frames: in a second, for a figure to cross, and until the next one enters
GAIT = 7  # steps, after which a figure's walk repeats


def draw_person(person: int, camera: str, step: int) -> Pixels:
    """One 128x64 frame of a figure that walks."""
    (top, trousers, bag), (ground, light) = OUTFITS[person], CAMERAS[camera]
    rng = np.random.default_rng([person, len(camera), step, ord(camera[0])])
    image = Image.new("RGB", (192, 384), ground)
    pen, x, swing = ImageDraw.Draw(image), 96 + rng.uniform(-7, 7), 26 * np.sin(step * 0.9 + person)
    pen.ellipse([x - 60, 352, x + 60, 378], "#77776f")
    for side in (-1, 1):
        foot = x + side * (14 + swing / 2)
        pen.line([x + side * 17, 195, foot, 355], trousers, 33)
        pen.ellipse([foot - 20, 347, foot + 20, 369], "#2b2b2b")
        pen.line([x + side * 41, 92, x + side * (54 + swing / 4), 205], "#c99a78", 17)
        pen.line([x + side * 39, 82, x + side * (49 + swing / 8), 150], top, 24)
    pen.rounded_rectangle([x - 40, 72, x + 40, 208], 16, top)
    pen.ellipse([x - 22, 18, x + 22, 74], "#c99a78")
    pen.chord([x - 24, 12, x + 24, 66], 170, 370, "#33261c")
    if bag:
        pen.line([x - 28, 76, x + 40, 185], bag, 7)
        pen.rounded_rectangle([x + 22, 175, x + 66, 228], 7, bag)
    pixels = np.asarray(image.reduce(3)) * np.array(light) + rng.normal(0, 3, (128, 64, 3))
    return np.asarray(pixels.clip(0, 255), np.uint8)


def write_videos(folder: Path) -> None:
    """One for each camera, with its boxes beside it. The last figure stays at the entrance."""
    for stop, camera in enumerate(CAMERAS):
        video = folder / f"{camera}_{datetime(2026, 3, 14, 9) + timedelta(seconds=40 * stop):%Y%m%d_%H%M%S}.mp4"
        order = np.roll(np.arange(len(OUTFITS) - bool(stop)), 3 * stop + 1).tolist()
        walks = {person: _walk(HEADWAY * turn, backwards=stop == 1) for turn, person in enumerate(order)}
        write_text(video.with_suffix(".txt"), mot_lines((person + 1, walk) for person, walk in walks.items()))
        if not video.exists():
            with replacing(video) as draft:
                encode(_filmed(camera, walks), draft)


def _walk(first: int, backwards: bool) -> Trajectory:
    frames, lefts = first + np.arange(CROSSING), np.linspace(0, WIDTH - 64, CROSSING).round()
    boxes = [[left, TOP, left + 64, TOP + 128] for left in (lefts[::-1] if backwards else lefts)]
    return Trajectory(frames, frames / RATE, np.array(boxes))


def _filmed(camera: str, walks: dict[int, Trajectory]) -> Iterator[Shown]:
    ground, light = CAMERAS[camera]
    floor = np.multiply(ImageColor.getrgb(ground), light)
    room = np.full((HEIGHT, WIDTH, 3), floor.round(), np.uint8)
    room[: TOP - 8] = 0.8 * floor
    for left in range(30, WIDTH, 110):
        room[window([left, 26, left + 56, TOP - 26])] = (200, 220, 235)  # windows
    poses = {person: [draw_person(person, camera, step) for step in range(GAIT)] for person in walks}
    for frame in range(max(walk.frames[-1] for walk in walks.values()) + 1):
        pixels = room.copy()
        for person, walk in walks.items():
            for box in walk.boxes[walk.frames == frame]:
                pose = poses[person][frame % GAIT]
                np.copyto(pixels[window(box)], pose, where=np.abs(pose - floor).max(2, keepdims=True) > 12)
        yield Shown(pixels, frame / RATE, frame / RATE, np.empty((0, 4)), 1)


def demo(folder: Path) -> tuple[Answer, Handover | None]:
    """Draw the scene into `folder`, index it, search for the first figure, write report.html, and hand a case over."""
    if folder.exists() and (not folder.is_dir() or (entries(folder) and not (folder / "demo.gallery").exists())):
        raise ResightError(f"{folder} already holds other files. Give the demo a new or empty folder.")
    with Gallery(folder / "demo.gallery") as gallery:
        write_videos(folder / "videos")
        index(gallery, folder / "videos", boxes=folder / "videos")
        Image.fromarray(draw_person(0, "hall", 20)).save(folder / "photo.png")
        answer = Answer.to(gallery, Query("photo.png", frames=[folder / "photo.png"]), Filter(), 5)
        answer.write_report(folder / "report.html", [NOTE])
        return answer, _handed_over(answer, folder / "handover")


def _handed_over(answer: Answer, folder: Path) -> Handover | None:
    """What someone has decided or erased since an earlier run stands."""
    cases = answer.gallery.cases
    case = cases.open(CASE)
    if not case.notes:
        for t in (hit.tracklet for hit in answer.hits if hit.match):
            if t.camera != "yard" and t.case_id is None:
                cases.decide(case, t.id, same=True)
        for note in CASE_NOTES:
            cases.note(case, note)
    if (folder / MANIFEST).exists():
        shutil.rmtree(folder)
    return write_handover(answer.gallery, case, folder) if cases.get(case).confirmed else None
