"""The one record that every part shares."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from resight.files import legible
from resight.times import clock, shown

JUNK = "-1"
JSON_FIELDS = (
    *("id", "camera", "source", "key", "start", "end", "started_at", "frames", "fixture"),
    *("ended_at", "visit", "case_id", "case"),
)


@dataclass(frozen=True)
class Tracklet:
    """One person, followed by one camera for a while. What is unknown is None."""

    camera: str
    frames: int
    images: tuple[str, ...] = field(default=(), repr=False)  # a dataset's crop files, in time order
    person: str | None = None  # a dataset's label
    id: int = 0  # given by a gallery, from 1 up
    source: str | None = None  # the video or crop folder
    key: str | None = None  # the caller's own name for the track
    start: float | None = None  # seconds into the video
    end: float | None = None
    started_at: datetime | None = None  # wall clock
    ended_at: datetime | None = None
    fixture: bool = False  # a poster or statue
    visit: int = 0  # shared by the tracklets that carry one passage on across a camera's files
    case_id: int | None = None  # of the case that confirms it,
    case: str | None = None  # and that case's name

    @classmethod
    def of_images(cls, images: list[str], camera: str, person: str | None = None, **known: Any) -> Tracklet:
        return cls(camera, len(images), tuple(images), person, **known)

    @property
    def when(self) -> str:
        into = f"{clock(self.start)}-{clock(self.end or 0)} into the video" if self.start is not None else ""
        wall = shown(self.started_at) if self.started_at else ""
        return f"{wall} ({into})" if wall and into else wall or into or "time unknown"

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in JSON_FIELDS}
        times = {name: at.isoformat(timespec="milliseconds") for name, at in fields.items() if isinstance(at, datetime)}
        return fields | times | {"source": self.source and legible(self.source)}
