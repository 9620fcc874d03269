"""The files that have work left in them: when each is fit to be read, and whose turn it is."""

import os
import time
from bisect import insort
from collections import Counter
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Literal, NamedTuple

from resight.footage.sources import Source

# No system tells of a file that another machine has closed, so it is judged by the seconds since it last changed.
FOLLOWED, QUIET, ABANDONED = 2.0, 8.0, 60.0  # closed if its camera has a newer one; probably closed; closed
REREAD_AFTER, REREAD_RATE = 60.0, 5e6  # a growing file: seconds, and bytes a second, since all of it is read each time
RETRIES = (5.0, 60.0, 600.0)  # seconds after each failure
REMEMBERED, REMEMBERED_FOR = 256, 300.0  # files that were read, and seconds: they may turn out to grow after all
OLDEST_EVERY = 4  # turns

Rank = tuple[float, str]
Progress = Literal["growing", "quiet", "closed"]


class State(NamedTuple):
    modified: int
    size: int

    @classmethod
    def of(cls, path: str) -> State | None:
        try:
            stat = os.stat(path)
        except OSError:
            return None
        return cls(stat.st_mtime_ns, stat.st_size)


@dataclass(slots=True, eq=False)
class File:
    path: str
    camera: str | None  # None if it may be no video
    started_at: float | None  # as its path says, in Unix seconds
    state: State
    changed_at: float  # these three by `time.monotonic`
    read_at: float
    retry_at: float = -inf
    patience: float = 1  # how many times `QUIET` it has to be quiet for
    failures: int = 0
    is_reported: bool = False  # as unreadable
    progress: Progress = "growing"  # when it was taken
    result: Literal["read", "interrupted", "failed"] = "read"  # of that turn

    @property
    def rank(self) -> Rank:
        """Copying a file changes its own time, so its path's comes first."""
        return self.started_at or self.state.modified / 1e9, self.path


class Backlog:
    def __init__(self) -> None:
        self._waiting: dict[str, File] = {}  # being written, or to be tried again
        self._ready: dict[str, File] = {}
        self._order: list[Rank] = []  # of those that are ready, oldest first
        self._recent: dict[str, File] = {}
        self._newest: dict[str | None, Rank] = {}
        self._turns = count(1)

    def __contains__(self, path: str) -> bool:
        return path in self._waiting or path in self._ready

    @property
    def has_ready(self) -> bool:
        return bool(self._ready)

    def by_camera(self) -> dict[str, int]:
        files = (file for some in (self._waiting, self._ready) for file in some.values())
        return dict(Counter(file.camera for file in files if file.camera and not file.failures))

    def add(self, path: str, named: Source | None = None) -> None:
        """A file that is new, or may have changed, with what its path says."""
        if path in self._ready or (state := State.of(path)) is None:
            return
        now, is_old = time.monotonic(), time.time() - state.modified / 1e9 > ABANDONED
        file = self._waiting.get(path) or self._recent.get(path)
        file = file or File(path, None, None, state, -inf if is_old else now, now)
        if named:
            file.camera, file.started_at = named.camera, named.started_at.timestamp() if named.started_at else None
        file.retry_at, self._waiting[path] = -inf, file
        self._observe(file)

    def take(self, most: int) -> tuple[list[File], list[File]]:
        """The newest files, or now and then the oldest; and those that have vanished. Give each back once read."""
        self._review()
        taken, vanished = list[File](), list[File]()
        end = 0 if self._ready and next(self._turns) % OLDEST_EVERY == 0 else -1
        while self._order and len(taken) < most:
            file = self._ready.pop(self._order.pop(end)[1])
            (taken if self._observe(file) else vanished).append(file)
            file.progress, file.result = self._progress(file), "read"
        for file in vanished:
            self._retry(file)
        return sorted(taken, key=lambda file: file.rank), vanished

    def give_back(self, file: File) -> None:
        if file.result == "interrupted":
            self._make_ready(file)
            return
        file.read_at = time.monotonic()
        self._recent.pop(file.path, None)
        self._recent[file.path] = file
        if len(self._recent) > REMEMBERED:
            del self._recent[next(iter(self._recent))]
        if file.progress == "growing":
            self._waiting[file.path] = file
        elif file.result == "failed" or State.of(file.path) is None:
            self._retry(file)

    def _review(self) -> None:
        now = time.monotonic()
        for file in list(self._recent.values()):
            if now - file.read_at > REMEMBERED_FOR:
                del self._recent[file.path]
            elif State.of(file.path) not in (None, file.state):
                self.add(file.path)
        for file in sorted((file for file in self._waiting.values() if file.retry_at <= now), key=lambda f: f.rank):
            is_due = now - file.read_at >= max(REREAD_AFTER, file.state.size / REREAD_RATE)
            if not self._observe(file):
                self._retry(self._waiting.pop(file.path))
            elif is_due or self._progress(file) != "growing":
                self._make_ready(self._waiting.pop(file.path))

    def _observe(self, file: File) -> bool:
        """Note any change. False if the file is gone."""
        state = State.of(file.path)
        if state and state != file.state:
            if file.progress != "growing" and not file.failures:  # its recorder writes in bursts
                file.patience *= 2
            file.state, file.changed_at, file.progress = state, time.monotonic(), "growing"
            file.failures, file.is_reported = 0, False
        self._newest[file.camera] = max(file.rank, self._newest.get(file.camera, file.rank))
        return state is not None

    def _progress(self, file: File) -> Progress:
        quiet = time.monotonic() - file.changed_at
        is_followed = file.camera and file.rank < self._newest[file.camera]
        if quiet >= min(FOLLOWED * file.patience if is_followed else inf, ABANDONED):
            return "closed"
        return "quiet" if quiet >= QUIET * file.patience else "growing"

    def _make_ready(self, file: File) -> None:
        self._ready[file.path] = file
        insort(self._order, file.rank)

    def _retry(self, file: File) -> None:
        if file.failures < len(RETRIES):
            file.retry_at, self._waiting[file.path] = time.monotonic() + RETRIES[file.failures], file
        file.failures += 1
