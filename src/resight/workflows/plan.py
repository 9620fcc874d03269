"""What `index` would do, without doing it."""

from collections.abc import Iterable
from datetime import datetime

from resight.files import StrPath
from resight.gallery.search import Filter
from resight.gallery.sources import Recording
from resight.reports.coverage import camera_lines
from resight.times import as_moment, clock
from resight.workflows.discovery import discover
from resight.workflows.index import narrow

QUIET, BUSY = 0.05, 1.0  # seconds of work on two cores, for each second of video


def plan(
    paths: Iterable[StrPath],
    *,
    camera: str | None = None,
    start: datetime | str | None = None,
    pattern: str | None = None,
    after: datetime | str | None = None,
    before: datetime | str | None = None,
) -> list[str]:
    """Lines that give the cameras, their hours and gaps, and the expected time."""
    found = discover(paths, camera, as_moment(start), pattern)
    skipped = narrow(found, Filter((), as_moment(after), as_moment(before)))
    recordings = [
        Recording(s.camera, s.path, s.kind, s.started_at, found.seconds.get(s.path) or 0, "done", None)
        for s in found.videos + found.crops
    ]
    lines = camera_lines(recordings) + list(found.problems.values())
    if skipped:
        lines.append(f"{len(skipped)} videos lie outside the times asked for.")
    if seconds := sum(recording.seconds for recording in recordings):
        lines.append(
            f"Expected time on two cores: {clock(QUIET * seconds)} if empty, up to {clock(BUSY * seconds)} if busy."
        )
    return lines
