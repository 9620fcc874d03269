"""Keeping a gallery current while a recorder writes."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from math import inf
from threading import Event
from typing import Unpack

from resight.errors import ResightError
from resight.files import StrPath, legible
from resight.footage.sources import Source
from resight.gallery.gallery import Gallery
from resight.operating.analysis import MOST_AT_ONCE, analysers
from resight.operating.backlog import Backlog, File
from resight.operating.discovery import Found
from resight.operating.heartbeat import Watcher, beating
from resight.operating.index import if_it_exists
from resight.operating.lookout import Lookout
from resight.operating.options import IndexOptions, Keywords
from resight.operating.retention import Retention, as_age
from resight.operating.run import Indexed
from resight.operating.turn import Turn
from resight.operating.walking import named_like_video
from resight.progress import counted, log
from resight.runtime import core_count

TICK = 0.5  # seconds
SHORT = 60  # seconds: a longer video has a turn to itself, so that it can make way without loss
ON_A_CLUSTER = 64  # videos in one turn
EARLY = 200  # videos, until which a later path can still correct the camera of an earlier one
REFUSED = {
    "start": "it would give every video the same time. Use --pattern",
    "before": "new footage would never be indexed. Use index",
    "redo": "each restart would analyse everything again. Use index",
}


def watch(
    gallery: StrPath | Gallery,
    paths: Iterable[StrPath] | StrPath,
    *,
    retain: timedelta | str | None = None,
    stop: Event | None = None,
    on_indexed: Callable[[Indexed], object] = lambda done: None,
    **options: Unpack[Keywords],
) -> None:
    """Index the videos in some folders as they appear and grow, until `stop` is set. The gallery is made if need be.

    Tracklets older than `retain` are erased. The options are those of `index`, without `start`, `before` and `redo`.
    """
    for name, reason in REFUSED.items():
        if options.get(name):
            raise ResightError(f"watch takes no --{name}: {reason}.")
    wanted, age = IndexOptions(**options), as_age(retain)
    roots = _roots([paths] if isinstance(paths, str | os.PathLike) else paths, wanted)
    with ExitStack() as held:
        opened = held.enter_context(if_it_exists(gallery))
        with analysers(wanted.cluster):  # a mistake in the address or the pattern must leave no gallery behind
            wanted.discovery(opened)
        if opened is None:
            assert not isinstance(gallery, Gallery)
            opened = held.enter_context(Gallery(gallery, wanted.model))
        opened.use(wanted.model, wanted.device)
        with opened.indexing():  # a gallery that cannot be written is refused now
            report = Watcher(paths=[legible(root) for root in roots], retain=age and age.total_seconds())
        held.enter_context(beating(opened.path, report))
        lookout = held.enter_context(closing(Lookout(roots)))
        log.info("Watching %s.", ", ".join(report.paths))
        watching = _Watching(opened, wanted, Retention(opened, age), stop or Event(), _is_one_video(roots))
        for done in watching.turns(lookout, report):
            on_indexed(done)


def _roots(paths: Iterable[StrPath], options: IndexOptions) -> list[str]:
    roots = list(dict.fromkeys(map(os.path.realpath, paths)))
    if not roots:
        raise ResightError("Name a folder to watch.")
    for path in [*roots, options.boxes]:
        if path and not os.path.exists(path):
            raise ResightError(f"{path} does not exist.")
    if options.boxes and not (os.path.isdir(options.boxes) or _is_one_video(roots)):
        raise ResightError("One box file fits one video. Name a folder that gets a NAME.txt for each NAME.mp4.")
    return roots


def _is_one_video(roots: list[str]) -> bool:
    return len(roots) == 1 and os.path.isfile(roots[0])


class _Watching:
    def __init__(self, gallery: Gallery, options: IndexOptions, retention: Retention, stop: Event, alone: bool) -> None:
        self._gallery, self._options, self._retention = gallery, options, retention
        self._stop, self._alone, self._backlog = stop, alone, Backlog()
        self._discovery = replace(options.discovery(gallery), is_done=lambda path: False)
        self._early: dict[str, str] | None = {}  # the camera that each of the first videos was given
        self._misnamed: set[str] = set()
        self._noted: set[str] = set()

    def turns(self, lookout: Lookout, report: Watcher) -> Iterator[Indexed]:
        most = ON_A_CLUSTER if self._options.cluster else min(core_count(), MOST_AT_ONCE)
        reported_at = -inf
        while not self._stop.is_set():
            self._retention.apply_if_due()
            self._take_in(news := lookout.news(0 if self._backlog.has_ready else TICK))
            if news or time.monotonic() - reported_at > TICK:
                self._report(report, [legible(path) for path in lookout.unreachable])
                reported_at = time.monotonic()
            files, vanished = self._backlog.take(most)
            if lost := [file.path for file in vanished if file.camera]:
                log.warning(
                    "%s vanished before being indexed, such as %s.", counted(len(lost), "file"), legible(lost[0])
                )
            if files:
                yield from (done for done in self._read(files) if done != Indexed())

    def _report(self, report: Watcher, unreachable: list[str]) -> None:
        for path in set(unreachable) - set(report.unreachable):
            log.warning("%s has vanished or cannot be read. Waiting for it.", path)
        report.backlog, report.unreachable = self._backlog.by_camera(), unreachable

    def _take_in(self, paths: list[str]) -> None:
        """Paths that are indexed already still help to name the others."""
        unknown = [path for path in paths if path not in self._backlog]
        done = set(filter(self._gallery.recordings.is_done, unknown))
        named = self._discovery.unopened(path for path in unknown if path in done or named_like_video(path))
        for path in paths:
            if path not in done:
                self._backlog.add(path, named.get(path))
        if self._early and not {video.camera for video in named.values()} <= set(self._early.values()):
            for path, video in self._discovery.unopened(self._early).items():
                if video.camera != self._early[path]:
                    self._misnamed.add(path)
                    self._backlog.add(path, video)

    def _read(self, files: list[File]) -> Iterator[Indexed]:
        found, by_path = self._discovery.arrivals(file.path for file in files), {file.path: file for file in files}
        videos = [video for video in found.videos if not self._is_too_old(video)]
        apart = [video for video in videos if self._needs_own_turn(video)]
        together = replace(found, videos=[v for v in videos if v not in apart], notes=self._unsaid(found.notes))
        for part in [together, *(Found(videos=[video]) for video in apart)]:
            if self._stop.is_set():
                return
            options = self._options
            if part.videos and part.videos[0].path in self._misnamed:
                options = replace(options, camera=part.videos[0].camera, redo=True)
            yield Turn(self._gallery, options, by_path, self._stop, self._alone).over(part)
        for file in files:
            self._backlog.give_back(file)
        self._misnamed -= by_path.keys()
        if self._early is not None:
            self._early |= {video.path: video.camera for video in videos}
            self._early = self._early if len(self._early) <= EARLY else None

    def _needs_own_turn(self, video: Source) -> bool:
        return video.path in self._misnamed or ((video.seconds or inf) > SHORT and not self._options.cluster)

    def _is_too_old(self, video: Source) -> bool:
        return self._options.ends_before(self._gallery, video, self._retention.first_kept())

    def _unsaid(self, notes: dict[str, str]) -> dict[str, str]:
        """A doubt that holds for each of a camera's files is said once."""
        kinds = {re.sub(r"\d+| and \d+ more", "", note): path for path, note in notes.items()}
        new = {path: notes[path] for kind, path in kinds.items() if kind not in self._noted}
        self._noted = self._noted | kinds.keys() if len(self._noted) < EARLY else set(kinds)
        return new
