"""What was looked at, so that "no match" never means "never looked"."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import groupby

from resight.gallery.cameras import find_camera
from resight.gallery.search import Filter
from resight.gallery.sources import Recording, recordings
from resight.gallery.store import Store
from resight.progress import counted
from resight.times import clock

GAP = timedelta(minutes=1)
GAPS_LISTED = 5
STATUS = {"partial": "was not indexed to its end", "damaged": "is damaged or cut short", "erased": "was erased"}


def camera_lines(videos: Sequence[Recording], tracklets: Mapping[str, int]) -> dict[str, str]:
    """One line for each camera: how much of it there is, from when to when, and its gaps."""
    parts = defaultdict(list, {camera: [counted(count, "tracklet")] for camera, count in tracklets.items()})
    for camera, own in groupby(sorted(videos, key=lambda r: r.camera), lambda r: r.camera):
        parts[camera] += _hours(list(own))
    return {camera: f"{camera}: {'; '.join(parts[camera])}" for camera in sorted(parts)}


def covered(store: Store, where: Filter) -> list[str]:
    tracklets = dict(store.db.execute("SELECT name, tracklets FROM cameras WHERE tracklets"))
    searched = [store.value("SELECT name FROM cameras WHERE id = ?", find_camera(store, n)) for n in where.cameras]
    lines = camera_lines(recordings(store), tracklets)
    return [line for camera, line in lines.items() if not searched or camera in searched]


def _hours(videos: list[Recording]) -> list[str]:
    parts = [f"{counted(len(videos), 'video')}, {clock(sum(r.seconds for r in videos))} in all"]
    if spans := sorted((r.started_at, r.started_at + timedelta(seconds=r.seconds)) for r in videos if r.started_at):
        gaps, reached = [], spans[0][1]
        for start, end in spans:
            if start - reached > GAP:
                gaps.append(f"{reached:%Y-%m-%d %H:%M} to {start:%Y-%m-%d %H:%M}")
            reached = max(reached, end)
        parts.append(f"{spans[0][0]:%Y-%m-%d %H:%M:%S} to {reached:%Y-%m-%d %H:%M:%S}")
        if gaps:
            listed = gaps[:GAPS_LISTED] + ["..."] * (len(gaps) > GAPS_LISTED)
            parts.append(f"{counted(len(gaps), 'gap')}: {', '.join(listed)}")
    return parts + [f"{len(videos) - len(spans)} of unknown time"] * (len(videos) > len(spans))


def left_out(store: Store, where: Filter) -> list[str]:
    """Everything that a search with this filter does not see."""
    lines = []
    for path, status, note in store.db.execute(
        "SELECT path, status, note FROM sources WHERE status != 'done' OR note IS NOT NULL"
    ):
        lines += [f"{path} {STATUS[status]}."] if status in STATUS else []
        lines += [f"{path}: {note}."] if note else []
    lines += store.column("SELECT problem FROM unread")
    if where.cameras:
        lines.append(f"Every camera other than {', '.join(where.cameras)}.")
    if where.timed:
        lines += [
            f"Everything {side} {t:%Y-%m-%d %H:%M:%S %z}."
            for side, t in (("before", where.after), ("after", where.before))
            if t
        ]
        if unknown := store.value("SELECT count(*) FROM tracklets WHERE started_at IS NULL"):
            lines.append(f"{counted(unknown, 'tracklet')} whose time is unknown.")
    if fixtures := store.value(
        "SELECT count(*) FROM tracklets WHERE camera_id IN (SELECT id FROM cameras) AND fixture = 1"
    ):
        lines.append(f"{counted(fixtures, 'fixture')}, such as posters or statues.")
    return lines
