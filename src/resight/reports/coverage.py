"""What was looked at, so that "no match" never means "never looked"."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby

from resight.gallery.cameras import find_camera
from resight.gallery.search import Filter
from resight.gallery.sources import Recording, recordings
from resight.gallery.store import Store
from resight.times import clock

GAP = timedelta(minutes=1)
GAPS_LISTED = 5
STATUS = {"partial": "was not indexed to its end", "damaged": "is damaged or cut short", "erased": "was erased"}


def camera_lines(found: Sequence[Recording]) -> list[str]:
    """One line for each camera: how much of it there is, from when to when, and its gaps."""
    lines = []
    for camera, group in groupby(sorted(found, key=lambda r: r.camera), lambda r: r.camera):
        own = list(group)
        videos = [r for r in own if r.kind == "video"]
        parts = [f"{len(own) - len(videos)} folders of crops"] * (len(own) > len(videos))
        parts += [f"{len(videos)} videos, {clock(sum(r.seconds for r in videos))} in all"] * bool(videos)
        spans = sorted((r.started_at, r.started_at + timedelta(seconds=r.seconds)) for r in videos if r.started_at)
        if spans:
            gaps, reached = [], spans[0][1]
            for start, end in spans:
                gaps += [f"{reached:%Y-%m-%d %H:%M} to {start:%Y-%m-%d %H:%M}"] * (start - reached > GAP)
                reached = max(reached, end)
            parts.append(f"{spans[0][0]:%Y-%m-%d %H:%M:%S} to {reached:%Y-%m-%d %H:%M:%S}")
            parts += [f"{len(gaps)} gaps: {', '.join(gaps[:GAPS_LISTED])}{', ...' * (len(gaps) > GAPS_LISTED)}"] * bool(
                gaps
            )
        parts += [f"{len(videos) - len(spans)} of unknown time"] * (len(videos) > len(spans))
        lines.append(f"{camera}: {'; '.join(parts)}")
    return lines


def covered(store: Store, where: Filter) -> list[str]:
    searched = {
        store.value("SELECT name FROM cameras WHERE id = ?", find_camera(store, name)) for name in where.cameras
    }
    lines = camera_lines(
        [r for r in recordings(store) if r.status != "erased" and (not searched or r.camera in searched)]
    )
    query = (
        "SELECT name, count(*) FROM tracklets JOIN cameras c ON c.id = camera_id WHERE source_id IS NULL GROUP BY name"
    )
    return lines + [
        f"{name}: {n} tracklets added by a program"
        for name, n in store.db.execute(query)
        if not searched or name in searched
    ]


def left_out(store: Store, where: Filter) -> list[str]:
    """Everything that a search with this filter does not see."""
    unfinished = store.db.execute("SELECT path, status FROM sources WHERE status != 'done' AND kind = 'video'")
    lines = [f"{path} {STATUS[status]}." for path, status in unfinished]
    lines += store.column("SELECT path || ': ' || note || '.' FROM sources WHERE note IS NOT NULL")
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
            lines.append(f"{unknown} tracklets whose time is unknown.")
    if fixtures := store.value(
        "SELECT count(*) FROM tracklets WHERE camera_id IN (SELECT id FROM cameras) AND fixture = 1"
    ):
        lines.append(f"{fixtures} fixtures, such as posters or statues.")
    return lines
