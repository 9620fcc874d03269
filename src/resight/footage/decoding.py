"""Packets and frames from a local file, as FFmpeg gives them."""

import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av

from resight.errors import ResightError

BARE_STREAMS = ("h264", "hevc", "mjpeg", "jpeg_pipe")
INDEXED = ("mov", "matroska", "avi", "asf", "flv")
BROADCAST = ("mpegts", "mpeg")  # these have no index, and their stamps wrap and may start again anywhere
# No playlist or concat format is on this list, so no file can make FFmpeg open another, or a connection.
FORMATS = (*BARE_STREAMS, *INDEXED, *BROADCAST, "mpegvideo", "m4v", "dhav")
UNSTATED_RATE = 1201  # what a bare stream reports back if it has no rate of its own
PROGRESSIVE = (0, 1)  # FFmpeg's field orders in which a packet is a whole frame
PROBES = 32

warnings.filterwarnings("ignore", "The demuxer did not use")  # only bare streams take the option "framerate"


class Decoded(NamedTuple):
    frame: av.VideoFrame
    skipped: int  # the frames just before it that were left undecoded


class Decoder:
    """One pass over a file's largest video stream."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        options = {"protocol_whitelist": "file", "format_whitelist": ",".join(FORMATS), "framerate": str(UNSTATED_RATE)}
        try:
            self.container = av.open(f"file:{path}", container_options=options)
        except av.FFmpegError as error:
            raise ResightError(f"{path} is damaged, or is not a video that can be read.") from error
        videos = self.container.streams.video
        streams = [s for s in videos if s.cctx and not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            self.close()
            raise ResightError(f"{path} holds no video that can be decoded.")
        self.stream = max(streams, key=lambda stream: stream.cctx.width * stream.cctx.height)
        self.stream.cctx.thread_type, self.stream.cctx.thread_count = "AUTO", threads or 0
        self.format = self.container.format.name.partition(",")[0]
        self.failed = False  # some of it could not be read
        self.reached = 0.0  # the latest stamp so far in any stream, sound included
        self._unit = float(self.stream.time_base or 1)
        self._packets = self._demuxed()

    def close(self) -> None:
        self.container.close()

    def stamp(self, ticks: int | None) -> float | None:
        """In seconds."""
        return None if ticks is None or self.format in BARE_STREAMS else ticks * self._unit

    def packets(self) -> Iterator[av.Packet[Any]]:
        return (packet for packet in self._packets if packet.size)

    def frames(self, every: float | None = None) -> Iterator[Decoded]:
        """With `every`, a frame that no other needs is decoded only if it is the first in that many seconds."""
        codec = self.stream.cctx
        stamped = self.format in ("mov", "matroska", "mpegts", "flv") and codec.field_order in PROGRESSIVE
        period = every / self._unit if every and stamped and codec.name in ("h264", "hevc") else None
        optional: deque[int] = deque(maxlen=64)
        previous, started = None, False
        for packet in chain(self.packets(), [None]):
            if period and packet:
                pts, length = packet.pts, packet.duration
                if (
                    pts is None
                    or not length
                    or pts // period != (pts - length) // period
                    or _far(pts, previous, period)
                ):
                    codec.skip_frame = "DEFAULT"
                else:
                    codec.skip_frame = "NONREF"
                    optional.append(pts)
                previous = pts
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                frames, self.failed = [], True
            for frame in frames:
                if self.format == "avi":  # it stamps frames in the order of decoding only
                    frame.pts = frame.dts
                now = frame.pts
                passed = [p for p in optional if now is not None and period and p <= now and not _far(p, now, period)]
                for pts in passed:
                    optional.remove(pts)
                yield Decoded(frame, sum(pts != now for pts in passed) if started else 0)
                started = True

    def seek(self, stamp: float) -> bool:
        """Go to a key frame at or before `stamp`. If that fails, this decoder is of no more use."""
        if self.format not in INDEXED and not (self.format in BROADCAST and self.is_steady()):
            return False
        if self.format == "avi":
            stamp -= self.stream.cctx.reorder_depth * self._unit
        with suppress(av.FFmpegError):
            for lead in (0, 1, 4, 16, 64):  # without an index, a seek lands on any frame
                self.container.seek(round((stamp - lead) / self._unit), stream=self.stream)
                self._packets = self._demuxed()
                key = next((packet for packet in self.packets() if packet.is_keyframe), None)
                found = key and self.stamp(key.dts if key.pts is None else key.pts)
                if key and found is not None and found <= stamp:
                    self._packets = chain([key], self._packets)
                    return True
        return False

    def is_steady(self) -> bool:
        """Whether the stamps of a file without an index rise all through it, as far as a few probes tell."""
        stamps = []
        try:
            for probe in range(PROBES):
                self.container.seek((self.container.size or 0) * probe // PROBES, unsupported_byte_offset=True)
                stamps.append(next((p.dts for p in self._demuxed() if p.dts is not None), None))
        except av.FFmpegError:
            return False
        found = [stamp for stamp in stamps if stamp is not None]
        return all(0 <= later - earlier < 2**32 for earlier, later in pairwise(found))

    def _demuxed(self) -> Iterator[av.Packet[Any]]:
        try:
            for packet in self.container.demux():
                ticks = packet.dts if packet.pts is None else packet.pts
                if ticks is not None:
                    self.reached = max(self.reached, (ticks + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream_index == self.stream.index:
                    yield packet
        except av.FFmpegError:
            self.failed = True


def _far(pts: int, other: int | None, period: float) -> bool:
    """Further apart than frames are ever reordered, so one of them is a stray or lies across a gap."""
    return other is None or abs(pts - other) > 8 * period
