"""How a watcher tells other processes that it runs: by a small file in the gallery, and not by a lock."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from uuid import uuid4

from pydantic import BaseModel, Field

from resight.files import write_text

FILES = ".watcher-{}.json"
LOOK, BEAT, SILENCE = 1, 20, 60  # seconds: between looks for news, between writes without any, and until it is dead


class Watcher(BaseModel):
    """What a running `watch` says of itself."""

    paths: list[str]
    retain: float | None = None  # seconds
    backlog: dict[str, int] = {}  # files that wait or are being written, by the camera that their paths name
    unreachable: list[str] = []  # those of `paths` that have vanished
    host: str = Field(default_factory=socket.gethostname)
    pid: int = Field(default_factory=os.getpid)


@contextmanager
def beating(gallery: Path | None, watcher: Watcher) -> Iterator[None]:
    """Publish `watcher`, and every change to it, until the block ends."""
    if gallery is None:
        yield
        return
    for left_behind in gallery.glob(FILES.format("*")):
        if not _read(left_behind):
            left_behind.unlink(missing_ok=True)
    file, over = gallery / FILES.format(uuid4().hex), Event()
    write_text(file, watcher.model_dump_json())

    def beat() -> None:
        said, due = "", 0.0
        while not over.wait(LOOK):
            if (news := watcher.model_dump_json()) != said or time.monotonic() > due:
                with suppress(OSError):  # a full disk is for indexing to report
                    write_text(file, news)
                said, due = news, time.monotonic() + BEAT

    thread = Thread(target=beat)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        file.unlink(missing_ok=True)


def running(gallery: Path | None) -> list[Watcher]:
    files = sorted(gallery.glob(FILES.format("*"))) if gallery else []
    return [watcher for file in files if (watcher := _read(file))]


def _read(file: Path) -> Watcher | None:
    """None if its watcher has died."""
    try:
        watcher = Watcher.model_validate_json(file.read_bytes())
        if os.name == "posix" and watcher.host == socket.gethostname():
            with suppress(PermissionError):  # it runs as another user
                os.kill(watcher.pid, 0)  # sends nothing, and fails if there is no such process
        return watcher if time.time() - file.stat().st_mtime < SILENCE else None
    except OSError, ValueError:
        return None
