"""Crops of every frame, for a model that reads motion. Tracks come from a few looks, so this takes a second pass."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from resight.embedding.embedder import Embedder
from resight.footage.boxes import clipped, rescaled
from resight.footage.clock import INSTANT
from resight.footage.tracks import Track
from resight.footage.video import Video
from resight.frames.images import Crop, from_jpeg, to_jpeg


def with_consecutive_crops(tracks: Sequence[Track], video: Video, model: Embedder) -> list[Track]:
    """Each with its first frames, as many as the model takes, and their descriptor."""
    runs: list[list[Crop]] = [[] for _ in tracks]

    def wanting(time: float) -> list[int]:
        unfinished = (n for n, track in enumerate(tracks) if time <= track.trajectory.end + INSTANT)
        return [n for n in unfinished if len(runs[n]) < model.config.frames_kept]

    pictures = video.pictures_from(min(track.trajectory.start for track in tracks))
    for picture in takewhile(lambda picture: wanting(picture.time), pictures):
        for n in wanting(picture.time):
            path, size = tracks[n].trajectory, tracks[n].size
            if picture.time >= path.start - INSTANT:
                box = clipped(rescaled(path.box_at(picture.time), size, picture.size), picture.size)
                runs[n].append(Crop(picture.time, 1, to_jpeg(picture.crop(box))))
    runs = [run or list(track.crops) for run, track in zip(runs, tracks, strict=True)]
    vectors = (model.describe([[from_jpeg(crop.jpeg) for crop in run]])[0].vector for run in runs)
    return [replace(track, crops=run, vector=vector) for track, run, vector in zip(tracks, runs, vectors, strict=True)]
