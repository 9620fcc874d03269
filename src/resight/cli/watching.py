"""The command that indexes until it is stopped."""

import signal
import sys
from contextlib import suppress
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from resight.cli.common import (
    After,
    Boxes,
    Cluster,
    Detector,
    Device,
    Fps,
    GalleryPath,
    Model,
    Pattern,
    StatedCamera,
    Timezone,
    print_json,
)

if TYPE_CHECKING:
    from resight.operating.run import Indexed

app = typer.Typer()


@app.command()
def watch(
    gallery: GalleryPath,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="The folders that a recorder writes to.")],
    retain: Annotated[str | None, Option(metavar="30d", help="Erase tracklets once they are so old.")] = None,
    camera: StatedCamera = None,
    pattern: Pattern = None,
    timezone: Timezone = None,
    after: After = None,
    boxes: Boxes = None,
    fps: Fps = None,
    model: Model = None,
    detector: Detector = None,
    device: Device = "auto",
    cluster: Cluster = None,
    json: Annotated[bool, Option("--json", help="Print a line of JSON for each few videos.")] = False,
) -> None:
    """Index new and growing videos until stopped."""
    stop = Event()

    def end(*_: object) -> None:
        stop.set()
        raise KeyboardInterrupt  # which also ends a wait for another process; the gallery is whole at any moment

    def show(done: Indexed) -> None:
        if json:
            print_json(done.to_json())
        elif done.added:
            print(done.summary)
        sys.stdout.flush()

    before = {number: signal.signal(number, end) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with suppress(KeyboardInterrupt):
            from resight.operating.watch import watch as run

            run(
                gallery,
                paths,
                retain=retain,
                stop=stop,
                on_indexed=show,
                camera=camera,
                pattern=pattern,
                timezone=timezone,
                after=after,
                boxes=boxes,
                fps=fps,
                model=model,
                detector=detector,
                device=device,
                cluster=cluster,
            )
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
