"""A finished track, and how one carries another on: within a stretch, across stretches and across files."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from resight.embedding.embedder import Embedder
from resight.embedding.policy import best_in_spans, crop_merit
from resight.footage.boxes import Size, Trajectory
from resight.footage.colours import SIZE, colours_of
from resight.footage.linking import Tips, TrackerSettings, chains, links
from resight.footage.observations import Observation, trajectory_of
from resight.frames.flaws import flaws_of
from resight.frames.images import Crop, from_jpeg, to_jpeg
from resight.vectors import Vectors, unit

LONGEST_ABSENCE = 10  # seconds: no track, even one with a key, is carried on after a longer one


@dataclass(frozen=True, eq=False)
class Track:
    """One person's unbroken passage."""

    trajectory: Trajectory
    size: Size  # of the frame that all its boxes are in
    crops: Sequence[Crop] = ()
    vector: Vectors | None = None  # an erased track has none
    flaws: int = 0
    key: str | None = None  # its id in the user's box file
    still: bool = False  # it never moved, and its place looked the same before, during and after it

    @cached_property
    def colours(self) -> Vectors:
        if not self.crops:
            return np.zeros(SIZE, np.float32)
        merits = np.array([crop.merit + 1e-3 for crop in self.crops])
        return unit(merits @ colours_of([from_jpeg(crop.jpeg) for crop in self.crops]))

    def shifted(self, seconds: float) -> Self:
        """On a clock that is `seconds` ahead of its own."""
        crops = [crop._replace(time=crop.time + seconds) for crop in self.crops]
        return replace(self, trajectory=self.trajectory.shifted(seconds), crops=crops)


def tracks_of(people: Sequence[Sequence[Observation]], size: Size, model: Embedder) -> list[Track]:
    """Each with the crops that are worth keeping, and the descriptor of those very crops."""

    def track(observations: Sequence[Observation]) -> Track:
        distinct = list({id(seen.pixels): seen for seen in observations}.values())  # who stands still keeps one crop
        merits = [seen.clearness * crop_merit(seen.pixels) for seen in distinct]
        best = _best_crops([seen.time for seen in distinct], merits, model.config.frames_kept)
        crops = [Crop(distinct[i].time, merits[i], to_jpeg(distinct[i].pixels)) for i in best]
        pixels = [from_jpeg(crop.jpeg) for crop in crops]
        return Track(trajectory_of(observations), size, crops, model.describe([pixels])[0].vector, flaws_of(pixels))

    with ThreadPoolExecutor(model.threads) as pool:
        return list(pool.map(track, people))


def continuations(
    earlier: Sequence[Track], later: Sequence[Track], model: Embedder, settings: TrackerSettings | None = None
) -> dict[int, int]:
    """For each later track that carries an earlier one on, the earlier one's index. A doubtful link is left unmade.

    All times are on one clock. Tracks with keys link by key alone. Without crops or descriptors, motion decides.
    """
    if any(track.key for track in (*earlier, *later)):
        return _by_key(earlier, later)
    settings, unknown = settings or TrackerSettings(), np.full(model.config.size, np.nan, np.float32)
    gaps = np.array([t.trajectory.start for t in later]) - np.array([t.trajectory.end for t in earlier])[:, None]
    rows, columns = (np.unique(side).tolist() for side in np.nonzero((gaps > 0) & (gaps <= settings.longest_gap)))
    if not rows:
        return {}
    before, after = [earlier[i] for i in rows], [later[j] for j in columns]

    def tips(tracks: list[Track], at_end: bool) -> Tips:
        trajectories = [t.trajectory.resized(t.size, before[0].size) for t in tracks]
        return Tips.of(trajectories, [t.colours for t in tracks], at_end)

    def vectors(tracks: list[Track]) -> Vectors:
        return np.array([unknown if t.vector is None else t.vector for t in tracks])

    likeness: Vectors = vectors(before) @ vectors(after).T
    found = links(
        tips(before, True), tips(after, False), settings, settings.longest_gap, likeness, model.config.threshold
    )
    return {columns[j]: rows[i] for j, i in found.items()}


def joined(earlier: Track, later: Track, model: Embedder) -> Track:
    """One track of two, in the earlier one's frame size.

    No crop is embedded again: each descriptor counts by how many of its crops are kept.
    """
    trajectory = Trajectory.concatenated([earlier.trajectory, later.trajectory.resized(later.size, earlier.size)])
    crops = [*earlier.crops, *later.crops]
    if model.config.reads_motion or not crops:  # the longer run of frames, since a gap would read as a leap
        best = [*max(range(len(earlier.crops)), range(len(earlier.crops), len(crops)), key=len)]
    else:
        best = _best_crops([c.time for c in crops], [c.merit for c in crops], model.config.frames_kept)
    from_earlier = sum(i < len(earlier.crops) for i in best)
    shares = [(earlier, from_earlier), (later, len(best) - from_earlier)]
    vectors = [track.vector * (count + 1e-3) for track, count in shares if track.vector is not None]
    return Track(
        trajectory,
        earlier.size,
        [crops[i] for i in best],
        unit(np.sum(vectors, axis=0)) if vectors else None,
        flaws_of([from_jpeg(crops[i].jpeg) for i in best]) if best else 0,
        later.key,
        earlier.still and later.still and not trajectory.has_moved,
    )


def merged(tracks: Sequence[Track], model: Embedder) -> list[Track]:
    """With those that carry each other on joined."""
    found = chains(continuations(tracks, tracks, model), len(tracks))
    return [reduce(lambda a, b: joined(a, b, model), [tracks[i] for i in chain]) for chain in found]


def _best_crops(times: Sequence[float], merits: Sequence[float], count: int) -> list[int]:
    """A good crop from each span of time. Poor ones, such as those with someone else in them, only as a last resort."""
    good = np.flatnonzero(np.array(merits) >= 0.5 * max(merits)).tolist()
    return [good[i] for i in best_in_spans([merits[i] for i in good], [times[i] for i in good], count)]


def _by_key(earlier: Sequence[Track], later: Sequence[Track]) -> dict[int, int]:
    latest = {earlier[i].key: i for i in sorted(range(len(earlier)), key=lambda i: earlier[i].trajectory.end)}
    found = {}
    for j in sorted(range(len(later)), key=lambda j: later[j].trajectory.start):
        i = latest.pop(later[j].key, None) if later[j].key else None
        if i is not None and later[j].trajectory.start - earlier[i].trajectory.end <= LONGEST_ABSENCE:
            found[j] = i
    return found
