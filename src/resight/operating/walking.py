"""Going through folders, where no single entry may stop the rest."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from resight.datasets import find_benchmark
from resight.files import LEFT_BEHIND, entries, legible
from resight.footage.sources import Source
from resight.frames.images import FORMATS, is_image
from resight.gallery import DATABASE

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mkv", ".webm", ".avi", ".mov", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ps", ".dav"),
    *(".asf", ".wmv", ".flv", ".264", ".h264", ".265", ".h265", ".hevc", ".mjpg", ".mjpeg"),
)
SIDECAR_SUFFIXES = (".txt", ".csv", ".json", ".xml", ".idx", ".log", ".ini", ".db", ".md", ".html", ".srt", ".thumb")


class Unreadable(NamedTuple):
    path: str
    message: str


class Snapshots(NamedTuple):
    path: str


Item = str | Source | Snapshots | Unreadable  # a string is a file that may be a video


def named_like_video(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


def may_be_video(path: str) -> bool:
    """Videos are known by their content, so only what is plainly something else is passed over."""
    return not is_image(path) and not path.lower().endswith(SIDECAR_SUFFIXES)


def would_be_walked(path: str, roots: Iterable[str]) -> bool:
    """Whether `walk` would offer this file: it lies in no recycle bin or gallery below its root."""
    root = next((root for root in roots if path.startswith(root + os.sep)), os.path.dirname(path))
    below = Path(path).relative_to(root)
    in_gallery = any(os.path.exists(Path(root, folder, DATABASE)) for folder in below.parents)
    return may_be_video(path) and not in_gallery and not any(map(LEFT_BEHIND.fullmatch, below.parts))


def walk(folder: str, seen: set[str]) -> Iterator[Item]:
    """`seen` holds the real paths that were met before, by any link."""
    real = os.path.realpath(folder)
    if real in seen:
        return
    seen.add(real)
    try:
        listed = entries(folder)
    except OSError as error:
        yield Unreadable(folder, f"{folder} cannot be read: {error.strerror}.")
        return
    if any(entry.name == DATABASE for entry in listed):
        return
    has_videos = any(named_like_video(entry.name) for entry in listed)
    if not has_videos and (tracklets := _benchmark(folder)):
        yield from tracklets
        return
    pictures, others = [], []
    for entry in listed:
        if is_image(entry.name) and _is_file(entry):
            pictures.append(entry.path)
        else:
            others.append(entry)
    if pictures and not has_videos:  # beside videos they are a recorder's snapshots, or the query
        yield _tracklet(Path(folder), pictures)
    for entry in others:
        if not _is_file(entry):
            yield from walk(entry.path, seen) if os.path.isdir(entry) else _oddity(entry.path)
        elif may_be_video(entry.name):
            target = os.path.realpath(entry) if entry.is_symlink() else os.path.join(real, entry.name)
            if target not in seen:
                seen.add(target)
                yield entry.path


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _oddity(path: str) -> Iterator[Unreadable]:
    """A pipe, a device or a link to nowhere. It is never opened."""
    if not os.path.exists(path):
        yield Unreadable(path, f"{path} is a link that leads nowhere.")
    elif named_like_video(path) or is_image(path):
        yield Unreadable(path, f"{path} is not a plain file.")


def _benchmark(folder: str) -> list[Source]:
    try:
        layout, root = find_benchmark(Path(folder)) or (None, None)
    except OSError:  # the folder below that cannot be read is reported in its turn
        return []
    return [
        Source("crops", t.source or os.path.dirname(t.images[0]), t.images, t.camera, key=Path(t.images[0]).stem)
        for t in (layout.read(root, "all").tracklets if layout else [])
    ]


def _tracklet(folder: Path, pictures: list[str]) -> Source | Snapshots:
    if all(_is_scene(pictures[place]) for place in (0, len(pictures) // 2, -1)):
        return Snapshots(str(folder))
    return Source("crops", str(folder), pictures, legible(folder.parent.name), key=legible(folder.name))


def _is_scene(path: str) -> bool:
    """A crop of a person is upright, or small. Only the picture's header is read."""
    try:
        with Image.open(path, formats=FORMATS) as picture:
            width, height = picture.size
    except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
        return False  # it is reported when it is indexed
    return (width >= 320 and width > 1.15 * height) or (width >= 720 and height < 1.8 * width)
