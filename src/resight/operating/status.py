"""Whether a gallery is current: what each camera has given, what waits, and what went wrong."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from resight.embedding.config import BUNDLED, read_config
from resight.files import StrPath
from resight.gallery.coverage import Watched
from resight.gallery.filter import Filter
from resight.gallery.gallery import Gallery
from resight.gallery.models import same_model
from resight.operating.heartbeat import Watcher, running
from resight.reports.coverage import trouble_lines, unbroken
from resight.times import in_zone, local_zone

GAPS_KEPT = 100  # a camera that records on motion has one for each file


class Gap(NamedTuple):
    start: datetime
    end: datetime


@dataclass(frozen=True)
class CameraStatus:
    name: str
    zone: tzinfo
    newest: datetime | None  # the end of its newest indexed footage
    videos: int
    tracklets: int  # without fixtures
    gap_count: int  # breaks of over a minute between its videos,
    gaps: list[Gap]  # and the latest of them, oldest first
    backlog: int  # files that a running watcher has yet to finish
    trouble: list[str]
    disk_bytes: int  # in the gallery; from a sample where it has many tracklets

    def to_json(self) -> dict[str, Any]:
        gaps = [{"start": _iso(gap.start), "end": _iso(gap.end)} for gap in self.gaps]
        return vars(self) | {"zone": str(self.zone), "newest": _iso(self.newest), "gaps": gaps}


@dataclass(frozen=True)
class Status:
    cameras: list[CameraStatus]
    watchers: list[Watcher]  # those that run now
    trouble: list[str]  # that belongs to no camera
    model: str
    model_note: str | None  # if the bundled model is another
    horizon: datetime | None  # of retention
    disk_bytes: int
    free_bytes: int | None

    @property
    def watching(self) -> bool:
        return bool(self.watchers)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "cameras": [camera.to_json() for camera in self.cameras],
            "watching": self.watching,
            "watchers": [watcher.model_dump() for watcher in self.watchers],
            "horizon": _iso(self.horizon),
        }


def status(gallery: StrPath | Gallery) -> Status:
    """Each camera's newest footage, gaps, backlog, trouble and disk use. No recording is opened."""
    if not isinstance(gallery, Gallery):
        with Gallery(gallery, create=False) as opened:
            return status(opened)
    watchers = running(gallery.path)
    backlog = _backlog(gallery, watchers)
    cameras = [_camera(gallery, own, backlog.pop(own.camera.name, 0)) for own in gallery.coverage.watched(Filter())]
    cameras += [_awaited(gallery, name, files) for name, files in backlog.items()]
    trouble = [f"{path} has vanished, and is awaited." for watcher in watchers for path in watcher.unreachable]
    return Status(
        sorted(cameras, key=lambda camera: camera.name),
        watchers,
        trouble + _trouble(gallery, Filter(), {"unreadable"}),
        gallery.config.name,
        _model_note(gallery),
        gallery.recordings.horizon,
        _bytes_in(gallery.path) if gallery.path else 0,
        shutil.disk_usage(gallery.path).free if gallery.path else None,
    )


def _backlog(gallery: Gallery, watchers: list[Watcher]) -> Counter[str]:
    """By the cameras' present names."""
    files = Counter[str]()
    for label, count in (item for watcher in watchers for item in watcher.backlog.items()):
        camera = gallery.site.find(label, label=True)
        files[camera.name if camera else label] += count
    return files


def _camera(gallery: Gallery, own: Watched, backlog: int) -> CameraStatus:
    camera, hours = own.camera, unbroken(own.spans)

    def moment(seconds: float) -> datetime:
        return in_zone(datetime.fromtimestamp(seconds, UTC), camera.zone)

    newest = hours.max() if len(hours) else gallery.holdings.last_seen(camera.id)
    gaps = hours.ravel()[1:-1].reshape(-1, 2)
    kinds = {"damaged", "noted"} if backlog else {"damaged", "noted", "partial"}  # a file under way is no trouble
    return CameraStatus(
        camera.name,
        camera.zone,
        None if newest is None else moment(newest),
        len(own.spans) + len(own.untimed),
        own.tracklets,
        len(gaps),
        [Gap(moment(start), moment(end)) for start, end in gaps[-GAPS_KEPT:]],
        backlog,
        _trouble(gallery, Filter([camera.name]), kinds),
        gallery.holdings.bytes_of(camera.id),
    )


def _awaited(gallery: Gallery, name: str, backlog: int) -> CameraStatus:
    """A camera of which nothing is indexed yet."""
    known = gallery.site.find(name)
    return CameraStatus(name, known.zone if known else local_zone(), None, 0, 0, 0, [], backlog, [], 0)


def _trouble(gallery: Gallery, where: Filter, kinds: set[str]) -> list[str]:
    return [line for one in gallery.coverage.trouble(where) if one.kind in kinds for line in trouble_lines(one)]


def _model_note(gallery: Gallery) -> str | None:
    bundled = read_config(BUNDLED)
    if same_model(gallery.config, bundled) or any(t.is_gallery for t in gallery.config.trained_on):
        return None
    return (
        f"This gallery's model, '{gallery.config.name}', is not the bundled one, '{bundled.name}'. "
        "To change over, run: resight reembed GALLERY --model bundled"
    )


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # journals and drafts come and go
            total += path.stat().st_size
    return total


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
