"""One pass of indexing, over the sources that were found."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any

from resight.errors import ResightError
from resight.files import legible
from resight.footage.sources import Source
from resight.gallery.appearance import Appearance
from resight.gallery.gallery import Gallery
from resight.gallery.identity import Content
from resight.operating.admission import Admission
from resight.operating.analysis import Job, Outcome
from resight.operating.discovery import Found
from resight.operating.options import IndexOptions
from resight.operating.stitching import write_stretch
from resight.progress import log, progress
from resight.times import shown

CROP_BATCH = 64  # tracklets in one transaction
PROBLEMS_LOGGED = 20


@dataclass
class Indexed:
    """What a call to `index` did."""

    added: int = 0  # tracklets
    analysed: int = 0  # sources, from their start or from where they were left
    known: int = 0  # sources that were there already
    skipped: list[str] = field(default_factory=list)  # sources outside `after` and `before`
    expired: list[str] = field(default_factory=list)  # sources from before retention's horizon
    problems: dict[str, str] = field(default_factory=dict)  # a message for each path that could not be read whole
    differing: dict[str, str] = field(default_factory=dict)  # and for each that only `redo` would index as asked
    notes: dict[str, str] = field(default_factory=dict)  # what was read, but not for certain

    @property
    def summary(self) -> str:
        counts = {
            "were indexed before": self.known,
            "lie outside the times asked for": len(self.skipped),
            "are older than the gallery keeps": len(self.expired),
            "could not be read whole": len(self.problems),
            "differ from what was asked for, and need --redo": len(self.differing),
        }
        others = [f"{count} sources {what}" for what, count in counts.items() if count]
        return "; ".join([f"Added {self.added} tracklets", *others]) + "."

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Run:
    """One pass over what was found, in its order."""

    gallery: Gallery
    options: IndexOptions
    analyse: Callable[..., Iterator[tuple[Job, Outcome]]]
    boxes: dict[str, Path]
    result: Indexed = field(default_factory=Indexed)

    def over(self, found: Found) -> Indexed:
        gallery, result = self.gallery, self.result
        result.known, result.problems, result.notes = found.known, dict(found.problems), dict(found.notes)
        with gallery.indexing():
            newest = gallery.tracks.newest_id()
            self._index_crops([source for source in found.crops if self._is_wanted(source)])
            self._index_videos([video for video in found.videos if self._is_wanted(video)])
            result.added = gallery.tracks.count_after(newest)
            outside = {
                path: f"{path} lay outside the times asked for when indexing."
                for path in result.skipped
                if not gallery.recordings.is_done(path)
            }
            unread = {path: text for path, text in result.problems.items() if not gallery.recordings.is_done(path)}
            tried = (source.files[0] for source in [*found.crops, *found.videos])
            gallery.coverage.note_unread(tried, {"outside": outside, "unreadable": unread})
        self._report()
        return result

    def _is_wanted(self, source: Source) -> bool:
        horizon = self.gallery.recordings.horizon if source.started_at else None
        if horizon and self.options.ends_before(self.gallery, source, horizon.timestamp()):
            self.result.expired.append(source.path)
        elif source.kind == "video" and self.options.is_outside(self.gallery, source):
            self.result.skipped.append(source.path)
        else:
            return True
        return False

    def _examined(self, sources: Iterable[Source]) -> Iterator[tuple[Source, Content]]:
        for source in sources:
            try:
                yield source, self.gallery.recordings.examine(source)
            except (OSError, ResightError) as error:
                reason = (
                    f"{source.path} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
                )
                self.result.problems[source.files[0]] = legible(reason)

    @contextmanager
    def _admitting(self, source: Source) -> Iterator[Admission]:
        try:
            yield Admission(self.gallery, self.options)
        except ResightError as error:
            self.result.differing[source.path] = legible(str(error))

    def _index_crops(self, sources: list[Source]) -> None:
        waiting = []
        for source, content in self._examined(sources):
            with self._admitting(source) as admit:
                if admit.crops(source, content):
                    waiting.append((source, content))
                else:
                    self.result.known += 1
        if not waiting:
            return
        gallery, model, admit = self.gallery, self.gallery.model, Admission(self.gallery, self.options)

        def appearance(source: Source) -> Appearance | ResightError:
            try:
                return Appearance.of_frames(model, source.files)
            except ResightError as error:
                return error

        with ThreadPoolExecutor(model.threads) as pool, progress("Indexing crops", len(waiting)) as advance:
            for batch in batched(waiting, CROP_BATCH, strict=False):
                made = list(pool.map(appearance, (source for source, _ in batch)))
                with gallery.transaction():
                    for (source, content), looks in zip(batch, made, strict=True):
                        if isinstance(looks, ResightError):
                            self.result.problems[source.files[0]] = f"{looks} Its tracklet was left out."
                        else:
                            gallery.recordings.add_crops(source, content, admit.camera_of(source), looks)
                            self.result.analysed += 1
                advance(len(batch))

    def _index_videos(self, videos: list[Source]) -> None:
        """A copy of a video that is under way waits for a second round, when that one is done."""
        if not videos:
            return
        begun, copies = set[int](), list[Source]()
        with progress("Indexing video", sum(video.seconds or 0 for video in videos)) as advance:
            for sources, waiting in ((videos, copies), (copies, None)):
                for job, outcome in self.analyse(self._jobs(sources, begun, waiting), self.gallery.model):
                    self._write(job, outcome, advance)

    def _jobs(self, videos: list[Source], begun: set[int], waiting: list[Source] | None) -> Iterator[Job]:
        options = self.options
        for video, content in self._examined(videos):
            if content.recording in begun:
                if waiting is not None:
                    waiting.append(video)
                    continue
                if not content.grown:
                    self.gallery.recordings.remember(video, content)
                    self.result.known += 1
                    continue
            analysis = None
            with self._admitting(video) as admit:
                analysis = admit.video(video, content, self.boxes.get(video.path))
                self.result.known += analysis is None
            if analysis:
                begun.add(analysis.recording.id)
                if analysis.resume:
                    log.info("Resuming %s.", legible(video.path))
                yield Job(
                    analysis.recording.id,
                    video.path,
                    analysis.resume,
                    self.boxes.get(video.path),
                    options.fps,
                    options.detector,
                )

    def _write(self, job: Job, outcome: Outcome, advance: Callable[[float], None]) -> None:
        done = 0.0
        for stretch in outcome:
            if isinstance(stretch, str):
                self.result.problems[job.path] = legible(stretch)
                return
            write_stretch(self.gallery, job.source, stretch)
            advance(stretch.seconds - done)
            done = stretch.seconds
            if stretch.note:
                self.result.notes[job.path] = legible(f"{job.boxes or job.path}: {stretch.note}.")
            if stretch.status == "damaged":
                self.result.problems[job.path] = legible(
                    f"{job.path} is damaged or cut short. Its first {done:.0f} s are indexed."
                )
        self.result.analysed += 1

    def _report(self) -> None:
        result, horizon = self.result, self.gallery.recordings.horizon
        for messages in (result.notes, result.problems, result.differing):
            for message in list(messages.values())[:PROBLEMS_LOGGED]:
                log.warning("%s", message)
            if len(messages) > PROBLEMS_LOGGED:
                log.warning("There are %d more like these, which --json lists.", len(messages) - PROBLEMS_LOGGED)
        if result.expired and horizon:
            log.info("Retention has erased all before %s, so this gallery takes no older footage.", shown(horizon))
