"""The photos that were searched with lately. They are kept in memory alone, so that Back and reload find them."""

import secrets
from dataclasses import dataclass
from threading import Lock

from resight.footage.photos import SeveralPeople, person_in
from resight.frames.images import Pixels, shrink, to_jpeg

KEPT = 20
SCENE_SIDE, CROP_SIDE = 1400, 1024


@dataclass(frozen=True)
class Upload:
    crops: list[Pixels]  # one for each person, from left to right
    boxes: list[list[int]]  # where there are several
    scene: bytes  # a JPEG to pick from
    width: int
    height: int

    @classmethod
    def of(cls, photo: Pixels) -> Upload:
        try:
            crops, boxes = [person_in(photo)], []
        except SeveralPeople as several:
            crops, boxes = [photo[top:bottom, left:right] for left, top, right, bottom in several.boxes], several.boxes
        kept = [shrink(crop, CROP_SIDE).copy() for crop in crops]  # a view would keep the whole photo
        return cls(kept, boxes, to_jpeg(shrink(photo, SCENE_SIDE), 85), width=photo.shape[1], height=photo.shape[0])


class Uploads:
    def __init__(self) -> None:
        self._kept: dict[str, Upload] = {}
        self._lock = Lock()

    def add(self, photo: Pixels) -> str:
        """Its key is random, so that an old address never shows another photo."""
        key, upload = secrets.token_urlsafe(9), Upload.of(photo)
        with self._lock:
            self._kept = dict([*self._kept.items(), (key, upload)][-KEPT:])
        return key

    def get(self, key: str) -> Upload | None:
        return self._kept.get(key)

    def clear(self) -> None:
        with self._lock:
            self._kept = {}
