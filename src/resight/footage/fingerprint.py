"""What a video holds, whatever its container says: a header that is rewritten, or a remux, changes nothing."""

import hashlib
import os
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from resight.files import digest
from resight.footage.video import Video


class Fingerprint(NamedTuple):
    opening: str  # the digest of the first packet
    packets: int  # all but the last, which a recorder may still be writing
    digests: dict[int, str]  # of the first so many packets

    @property
    def digest(self) -> str:
        return self.digests[self.packets]


def opening_of(path: str) -> str:
    with Video(path) as video:
        return _short(hashlib.sha256(next(video.packets(), b"")))


def fingerprint(path: str, prefixes: Collection[int] = ()) -> Fingerprint:
    """Nothing is decoded. `prefixes` are the lengths of known recordings that this one may begin with."""
    content, count = hashlib.sha256(), 0
    digests = {0: _short(content)}
    with Video(path) as video:
        for count, (packet, _) in enumerate(pairwise(video.packets()), 1):
            content.update(packet)
            if count in prefixes:
                digests[count] = _short(content)
    return Fingerprint(opening_of(path), count, digests | {count: _short(content)})


def stamp_of(files: Sequence[str]) -> str:
    """Of names, sizes and modification times. Take it before reading, so that a file that grows meanwhile differs."""
    return digest([(os.path.basename(path), (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in files])


def _short(content: hashlib._Hash) -> str:
    return content.hexdigest()[:24]
