"""Streaming a local video file, upright and with its true times."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Self

import av

from resight.errors import ResightError
from resight.files import StrPath
from resight.footage.clock import GAP, INSTANT, LOOKAHEAD, Clock
from resight.footage.decoding import BARE_STREAMS, BROADCAST, UNSTATED_RATE, Decoded, Decoder
from resight.footage.picture import Picture
from resight.runtime import core_count

WRAP = 2**33 / 90_000  # seconds: MPEG's stamps have 33 bits
QUICK_TO_READ = 32_000_000  # bytes


class Video:
    """A recording, known by its content. `rate` is used only if the file states none."""

    def __init__(self, path: StrPath, rate: float | None = None, threads: int | None = None) -> None:
        self.path, self.damaged, self.threads = Path(path).resolve(), False, threads or core_count()
        self._held = ExitStack()
        self._header = self._held.enter_context(closing(Decoder(self.path, self.threads)))
        self._unread: Decoder | None = self._header
        stream, self._bare = self._header.stream, self._header.format in BARE_STREAMS
        stated = stream.cctx.framerate if self._bare else stream.guessed_rate
        self.rate = float(stated) if stated and stated < UNSTATED_RATE / 2 else rate
        self._start = Clock(1 / (self.rate or 25), WRAP if self._header.format in BROADCAST else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @cached_property
    def seconds(self) -> float | None:
        """The video's length: as the file states it or, where that is a guess, as its packets' stamps give it."""
        container, stream = self._header.container, self._header.stream
        if self._bare or not container.duration:
            return None
        if container.duration_estimation_method == "bitrate" or (
            self._header.format in BROADCAST and ((container.size or 0) < QUICK_TO_READ or not self._pass().is_steady())
        ):
            return self._counted_seconds()
        if length := self._header.stamp(stream.duration or None):
            return length
        end, start = container.duration / av.time_base, self._header.stamp(stream.start_time) or 0
        with suppress(KeyError, ValueError):  # Matroska states each stream's end as a tag
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            end = min(end, 3600 * hours + 60 * minutes + seconds) or end
        return end - start if end > start else end

    @property
    def created_at(self) -> datetime | None:
        tags = {name.lower(): value for name, value in self._header.container.metadata.items()}
        try:
            moment = datetime.fromisoformat(tags.get("creation_time", ""))
        except ValueError:
            return None
        return moment.astimezone() if moment.year > 2000 else None  # a clock that was never set

    def packets(self) -> Iterator[bytes]:
        """The video stream's payloads, undecoded, as far as they can be read."""
        return map(bytes, self._pass().packets())

    def pictures(self, every: float | None = None) -> Iterator[Picture]:
        """The frames that can be decoded. Afterwards `damaged` says whether some could not.

        With `every`, frames that cost less to leave out are left out, but one comes about every so many seconds.
        """
        decoder = self._pass()
        pictures = self._timed(decoder, decoder.frames(every), self._start)
        if (first := next(pictures, None)) is None:
            raise ResightError(f"{self.path} holds no frame that can be decoded.")
        yield from chain([first], pictures)

    def pictures_after(self, clock: Clock, pts: int | None, every: float | None = None) -> Iterator[Picture]:
        """Exactly what `pictures` gives after the picture with this `clock` and `pts`. It seeks where that is safe."""
        decoder, stamp = self._pass(), self._header.stamp(pts)
        if stamp is not None and not clock.was_set_back and not clock.strays and decoder.seek(stamp):
            frames = decoder.frames(every)
            for frame, _ in frames:
                if frame.pts == pts:
                    return self._timed(decoder, frames, clock)
                if (decoder.stamp(frame.pts) or 0) > stamp + GAP:
                    break
        return (picture for picture in self.pictures(every) if picture.number > clock.number)

    def pictures_from(self, seconds: float) -> Iterator[Picture]:
        """The frames from `seconds` on. Their numbers mean nothing, since it seeks where the format allows."""
        first = next(self.pictures()).clock
        decoder = self._pass()
        if first.origin is not None and decoder.seek(first.origin + seconds):
            frames = decoder.frames()
            landed = list(islice(frames, 1))
            stamp = decoder.stamp(landed[0].frame.pts) if landed else None
            time = (first.origin + seconds if stamp is None else stamp) - first.origin
            pictures = self._timed(decoder, chain(landed, frames), first._replace(time=time - first.step))
        else:
            pictures = self.pictures()
        yield from (picture for picture in pictures if picture.time >= seconds - INSTANT)

    def _pass(self) -> Decoder:
        """A decoder at the file's start."""
        decoder, self._unread = self._unread, None
        return decoder or self._held.enter_context(closing(Decoder(self.path, self.threads)))

    def _timed(self, decoder: Decoder, frames: Iterator[Decoded], clock: Clock) -> Iterator[Picture]:
        if self._bare and not self.rate:
            raise ResightError(f"{self.path} is a bare stream that states no frame rate. Give it with --fps.")
        pixel_shape = float(decoder.stream.sample_aspect_ratio or 1)
        for (frame, skipped), stamp, ahead in _with_stamps((f, decoder.stamp(f.frame.pts)) for f in frames):
            clock = clock.after(stamp, ahead, skipped + 1)
            self.damaged |= decoder.failed
            yield Picture(clock, frame, pixel_shape)
        container = decoder.container
        stated = (container.duration or 0) / av.time_base if container.duration_estimation_method == "stream" else 0
        self.damaged |= decoder.failed or decoder.reached + max(3 * clock.step, 1) < stated

    def _counted_seconds(self) -> float:
        decoder, clock = self._pass(), self._start
        for _, stamp, ahead in _with_stamps((None, decoder.stamp(packet.dts)) for packet in decoder.packets()):
            clock = clock.after(stamp, ahead)
        return clock.time + clock.step


def _with_stamps[T](items: Iterable[tuple[T, float | None]]) -> Iterator[tuple[T, float | None, list[float]]]:
    """Each item with its stamp, and the stamps of the few after it."""
    rest = iter(items)
    waiting = deque(islice(rest, LOOKAHEAD))
    while waiting:
        waiting.extend(islice(rest, 1))
        item, stamp = waiting.popleft()
        yield item, stamp, [later for _, later in waiting if later is not None]
