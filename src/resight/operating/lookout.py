"""A thread that reports new and changed files: from the system's events where there are any, and by looking."""

import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

import watchfiles

from resight.operating.folders import Folders
from resight.progress import log

TICK = 1.0  # seconds
SWEEP = 0.02  # seconds at a time
DEAF_FOR = 3600  # ticks after which events that failed are asked for again


class Allowance:
    """Spaces out a job, so that it takes no more than a share of one core however large it is."""

    def __init__(self, share: float) -> None:
        self._share, self._next = share, 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    @contextmanager
    def spent(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        self._next = time.monotonic() + max((time.thread_time() - began) / self._share, TICK / 2)


class Lookout:
    """Its first news is every file that is there already."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots, self._folders = roots, Folders(roots)
        self._glances, self._listings, self._sweeps = Allowance(0.003), Allowance(0.1), Allowance(0.002)
        self._news = SimpleQueue[list[str] | Exception]()
        self._over = Event()
        self.unreachable: list[str] = []
        self._thread = Thread(target=self._work, daemon=True)  # a dead mount can hold it for ever
        self._thread.start()

    def close(self) -> None:
        self._over.set()
        self._thread.join(5)

    def news(self, wait: float) -> list[str]:
        """The files since the last call. If there are none, it waits so many seconds for some."""
        paths: list[str] = []
        with suppress(Empty):
            while True:
                news = self._news.get(timeout=0 if paths else wait)
                if isinstance(news, Exception):
                    raise news
                paths += news
        return list(dict.fromkeys(paths))

    def _work(self) -> None:
        try:
            while not self._over.is_set():
                mounts = self._mounts()
                with closing(self._events(list(mounts))) as events:
                    for paths in events:
                        if news := self._look(paths):
                            self._news.put(news)
                        if self._mounts() != mounts:  # events end with the mount that gave them
                            break
        except Exception as error:  # the reader raises it
            self._news.put(error)

    def _mounts(self) -> dict[str, tuple[int, int]]:
        found = {}
        for root in self._roots:
            with suppress(OSError):
                found[root] = (stat := os.stat(root)).st_dev, stat.st_ino
        return found

    def _events(self, roots: list[str]) -> Generator[list[str]]:
        """The paths that were written, at least once a tick."""
        tick = int(1000 * TICK)
        try:
            for changes in watchfiles.watch(
                *roots,
                watch_filter=None,
                debounce=tick,
                step=tick // 5,
                stop_event=self._over,
                rust_timeout=tick,
                yield_on_timeout=True,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                yield [path for change, path in changes if change != watchfiles.Change.deleted]
        except (OSError, RuntimeError) as error:  # too many folders for the system, or a name that is not UTF-8
            log.debug("Looking for files without events: %s", error)
        for _ in range(DEAF_FOR):
            if self._over.wait(TICK):
                return
            yield []

    def _look(self, events: list[str]) -> list[str]:
        folders = self._folders
        news = [path for event in events for path in folders.heard(event)]
        if self._glances.is_due and self._listings.is_due:
            with self._glances.spent():
                changed = folders.changed()
            with self._listings.spent():
                news += [path for folder in changed for path in folders.listed(folder)]
        if self._sweeps.is_due:
            with self._sweeps.spent():
                news += folders.swept(SWEEP)
        self.unreachable = sorted(folders.unreachable)
        return news
