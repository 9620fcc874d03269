"""Options that several commands take, and printing."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from resight.errors import ResightError
from resight.files import legible

if TYPE_CHECKING:
    from resight.gallery.gallery import Gallery
    from resight.tracklet import Tracklet

GalleryPath = Annotated[Path, Argument(metavar="GALLERY", help="The gallery's folder.")]
Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Videos, or folders of videos or of crops.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV alone.")]
Model = Annotated[str | None, Option(metavar="M", help="A model folder or Hugging Face repository. Default: bundled.")]
Detector = Annotated[str | None, Option(metavar="D", help="An ONNX file or Hugging Face model. Default: bundled.")]
After = Annotated[str | None, Option(metavar="T", help="Only after this time, such as '2026-03-14 09:30' or 2h.")]
Before = Annotated[str | None, Option(metavar="T", help="Only before this time.")]
Pattern = Annotated[str | None, Option(metavar="P", help="How paths spell camera and time: '{camera}/%Y%m%d-%H%M%S'.")]
Timezone = Annotated[str | None, Option(metavar="ZONE", help="The cameras' zone, such as Europe/Berlin.")]
Cameras = Annotated[list[str] | None, Option(metavar="NAME", help="Only this camera; may be repeated.")]
StatedCamera = Annotated[str | None, Option(metavar="NAME", help="The camera, whatever the paths say.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Spread videos over a Dask cluster.")]
Area = Annotated[str | None, Option(metavar="NAME", help="Only those who pass this area.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")]
Boxes = Annotated[Path | None, Option(metavar="FILE|DIR", help="Your own MOT boxes, in place of the detector.")]
Fps = Annotated[float | None, Option(metavar="N", help="The frame rate of bare streams that state none.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained page.")]


def existing(path: Path) -> Gallery:
    from resight.gallery.gallery import Gallery

    return Gallery(path, create=False)


def require_one_format(json: bool, csv: bool) -> None:
    if json and csv:
        raise ResightError("Choose one of --json and --csv.")


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Names come from users' files, so control characters never reach the terminal."""
    cells = [["".join(c if c.isprintable() else "?" for c in legible(str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


TRACKLET_COLUMNS = ("id", "visit", "camera", "when", "frames", "key", "case", "source")


def tracklet_cells(t: Tracklet) -> list[object]:
    when, case = f"{t.when} (fixture)" if t.fixture else t.when, t.case or (f"#{t.case_id}" if t.case_id else "-")
    return [t.id, t.visit, t.camera, when, t.frames, t.key or "-", case, t.source or "-"]


def print_tracklets(title: str, tracklets: Sequence[Tracklet]) -> None:
    if tracklets:
        print(title)
        print_table([TRACKLET_COLUMNS, *map(tracklet_cells, tracklets)])
