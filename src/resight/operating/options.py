"""How footage is to be read and analysed: the options that `index`, `find` and `watch` share."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from typing import TypedDict

from resight.embedding.embedder import Embedder
from resight.errors import ResightError
from resight.files import StrPath
from resight.footage.detector import detector_identity
from resight.footage.sources import Source
from resight.gallery.cameras import Camera, tidy, zone_name
from resight.gallery.filter import Filter
from resight.gallery.gallery import Gallery
from resight.gallery.given import Moment
from resight.operating.discovery import Discovery
from resight.runtime import choose_device
from resight.times import as_zone, local_zone


class Keywords(TypedDict, total=False):
    camera: str | None
    start: Moment
    pattern: str | None
    timezone: tzinfo | str | None
    after: Moment
    before: Moment
    boxes: StrPath | None
    fps: float | None
    model: StrPath | Embedder | None
    detector: str | None
    device: str
    cluster: str | None
    redo: bool


@dataclass(frozen=True)
class IndexOptions:
    """Each is the command's option of the same name. A mistake in one raises ResightError at once."""

    camera: str | None = None
    start: Moment = None
    pattern: str | None = None
    timezone: tzinfo | str | None = None
    after: Moment = None
    before: Moment = None
    boxes: StrPath | None = None
    fps: float | None = None
    model: StrPath | Embedder | None = None
    detector: str | None = None
    device: str = "auto"
    cluster: str | None = None
    redo: bool = False

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < 1000:
            raise ResightError(f"{self.fps} is no frame rate.")
        if self.device != "auto":
            choose_device(self.device)
        if self.detector and self.boxes:
            raise ResightError("--boxes takes the detector's place. Leave out one of --boxes and --detector.")
        if self.detector:
            detector_identity(self.detector)
        self.window.window(self.zone or local_zone())

    @cached_property
    def zone(self) -> tzinfo | None:
        return as_zone(self.timezone) if isinstance(self.timezone, str) else self.timezone

    @cached_property
    def window(self) -> Filter:
        return Filter((), self.after, self.before)

    def discovery(self, gallery: Gallery | None) -> Discovery:
        """A finished video is not even opened, unless an option may differ from how it was indexed."""
        to_check = any(
            [self.camera, self.start, self.pattern, self.zone, self.boxes, self.fps, self.detector, self.redo]
        )
        return Discovery(
            None if self.camera is None else tidy(self.camera),
            self.start,
            self.pattern,
            lambda camera: self.zone_of(gallery, camera),
            gallery.recordings.is_done if gallery is not None and not to_check else lambda path: False,
        )

    def zone_of(self, gallery: Gallery | None, camera: str) -> tzinfo:
        known = self._known(gallery, camera)
        if known and self.zone and zone_name(self.zone) != zone_name(known.zone):
            raise ResightError(
                f"The camera '{known.name}' is in the zone {known.zone}. "
                f"Change that with: resight camera GALLERY '{known.name}' --timezone {self.zone}"
            )
        return known.zone if known else self.zone or local_zone()

    def is_outside(self, gallery: Gallery | None, source: Source) -> bool:
        """Whether a video lies wholly outside the times asked for. An unknown time does not."""
        if not self.window.timed or source.started_at is None:
            return False
        after, before = self.window.window(self.zone_of(gallery, source.camera))
        began = self.corrected_start(gallery, source)
        return not after - (source.seconds or float("inf")) < began < before

    def ends_before(self, gallery: Gallery, source: Source, moment: float) -> bool:
        """An unknown time or length does not."""
        length = 0 if source.kind == "crops" else source.seconds or float("inf")
        return source.started_at is not None and self.corrected_start(gallery, source) + length < moment

    def corrected_start(self, gallery: Gallery | None, source: Source) -> float:
        """In Unix seconds, after its camera's shift."""
        assert source.started_at
        known = self._known(gallery, source.camera)
        return (source.started_at + known.shift if known else source.started_at).timestamp()

    def _known(self, gallery: Gallery | None, camera: str) -> Camera | None:
        return None if gallery is None else gallery.site.find(camera, label=self.camera is None)
