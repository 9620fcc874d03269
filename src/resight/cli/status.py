"""The command that says whether a gallery is current."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import typer

from resight.cli.common import GalleryPath, Json, print_json, print_table

if TYPE_CHECKING:
    from resight.operating.status import CameraStatus, Status

app = typer.Typer()
COLUMNS = ("camera", "zone", "newest footage", "age", "videos", "tracklets", "gaps", "backlog", "disk")
GAPS_LISTED = 3


@app.command()
def status(gallery: GalleryPath, json: Json = False) -> None:
    """Show each camera's newest footage, gaps, backlog, trouble and disk use."""
    from resight.operating.status import status as status_of

    found = status_of(gallery)
    if json:
        print_json(found.to_json())
        return
    print_table([COLUMNS, *map(_cells, found.cameras)])
    print_table([[line] for line in ["", *_remarks(found)]])


def _cells(camera: CameraStatus) -> list[object]:
    from rich.filesize import decimal

    from resight.times import shown

    newest, age = "-", "-"
    if camera.newest:
        seconds = int((datetime.now(UTC) - camera.newest).total_seconds())
        newest, age = shown(camera.newest), str(timedelta(seconds=seconds)) if seconds >= 0 else "in the future"
    counts = camera.videos, camera.tracklets, camera.gap_count, camera.backlog
    return [camera.name, camera.zone, newest, age, *counts, decimal(camera.disk_bytes)]


def _remarks(found: Status) -> list[str]:
    from rich.filesize import decimal

    from resight.times import shown

    lines = []
    for camera in found.cameras:
        lines += [f"Gap in {camera.name}: {shown(a)} to {shown(b)}." for a, b in camera.gaps[-GAPS_LISTED:]]
        lines += [f"Trouble in {camera.name}: {line}" for line in camera.trouble]
    lines += [f"Trouble: {line}" for line in found.trouble]
    watchers = [f"Process {w.pid} on {w.host} is watching {', '.join(w.paths)}." for w in found.watchers]
    lines += watchers or ["No watcher is running."]
    if found.horizon:
        lines.append(f"Retention has erased what was before {shown(found.horizon)}.")
    lines.append(f"The gallery takes {decimal(found.disk_bytes)}, and {decimal(found.free_bytes or 0)} are free.")
    return [*lines, found.model_note] if found.model_note else lines
