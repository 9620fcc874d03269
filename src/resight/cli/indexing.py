"""The command that fills a gallery."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from resight.cli.common import (
    After,
    Before,
    Boxes,
    Cluster,
    Detector,
    Device,
    Fps,
    GalleryPath,
    Json,
    Model,
    Paths,
    Pattern,
    StatedCamera,
    Timezone,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from resight.operating.options import Keywords
    from resight.operating.run import Indexed

app = typer.Typer()


@app.command()
def index(
    gallery: GalleryPath,
    paths: Paths,
    camera: StatedCamera = None,
    start: Annotated[str | None, Option(metavar="T", help="When the video began, whatever its path says.")] = None,
    pattern: Pattern = None,
    timezone: Timezone = None,
    after: After = None,
    before: Before = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List cameras, hours, gaps and the expected time.")] = False,
    boxes: Boxes = None,
    fps: Fps = None,
    model: Model = None,
    detector: Detector = None,
    device: Device = "auto",
    cluster: Cluster = None,
    redo: Annotated[
        bool, Option("--redo", help="Analyse again what is indexed, keeping decisions and erasures.")
    ] = False,
    json: Json = False,
) -> None:
    """Add videos or crops to a gallery. Run it again to resume."""
    from resight.operating.index import index as run_index
    from resight.operating.plan import plan

    options: Keywords = {
        "camera": camera,
        "start": start,
        "pattern": pattern,
        "timezone": timezone,
        "after": after,
        "before": before,
        "boxes": boxes,
        "fps": fps,
        "model": model,
        "detector": detector,
        "device": device,
        "cluster": cluster,
        "redo": redo,
    }
    if dry_run:
        lines = plan(gallery, paths, **options)
        if json:
            print_json({"plan": lines})
        else:
            print_table([[line] for line in lines])
        return
    done = run_index(gallery, paths, **options)
    if json:
        print_json(done.to_json())
    else:
        print(done.summary)
    raise typer.Exit(exit_status(done))


def exit_status(done: Indexed) -> int:
    """1 if some files were indexed as asked and others not; 2 if none was."""
    if not (done.problems or done.differing):
        return 0
    return 1 if done.added or done.known or len(done.problems) < done.analysed else 2
