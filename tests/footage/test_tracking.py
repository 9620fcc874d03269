import json
import threading
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from helpers import FigureDetector, crossing, scene, write_video

from resight import ResightError
from resight.footage import stretches as stretching
from resight.footage.boxes import Detections, rescaled
from resight.footage.detected import Detected
from resight.footage.mot import read_mot
from resight.footage.tracker import Tracker
from resight.footage.tracks import continuations, joined
from resight.footage.video import Video
from resight.frames.images import resize
from resight.operating import analysis
from resight.read_ahead import ReadAhead


def analysed(path, model, detector=None, resume=None):
    with Video(path) as video:
        return list(
            stretching.stretches(video, Detected(detector or FigureDetector(), model, resume or {}), resume or {})
        )


def plain(stretches):
    return [
        (s._replace(tracks=None), [(t.trajectory.rows.tolist(), t.crops, t.vector.tolist(), t.still) for t in s.tracks])
        for s in stretches
    ]


def test_the_tracker_keeps_ids_through_a_crossing_and_resets():
    tracker, found = Tracker(), []
    for n in (0, 1, 2, 3, 7, 8, 9):  # they meet unseen
        lefts = np.array([20 + 28 * n, 300 - 28 * n])
        detections = Detections(np.column_stack([lefts, [32, 32], lefts + 64, [160, 160]]), np.full(2, 0.9))
        pixels = scene([(0, lefts[0], n), (3, lefts[1], n)])
        found.append(tracker.update(detections, pixels, n / 5))
    assert found == [[1, 2]] * 7
    with pytest.raises(ResightError, match="reset"):
        tracker.update(detections, pixels, 0)
    tracker.reset()
    assert tracker.update(detections[::-1], pixels, 0) == [1, 2]


@pytest.mark.parametrize("people", [(0, 3), (1, 2), (4, 5), (2, 6)])
def test_two_people_who_swap_at_a_boundary_are_never_merged(tmp_path, model, monkeypatch, people):
    monkeypatch.setattr(stretching, "STRETCH", 2)

    def links(second):
        frames = (scene([(people[0] if n < 20 else second, 7 * n, n)]) for n in range(40))
        earlier, later = (s.tracks for s in analysed(write_video(tmp_path / "a.mp4", frames), model))
        erased = [replace(track, crops=(), vector=None) for track in earlier]
        return continuations(earlier, later, model), continuations(erased, later, model)

    assert links(people[0]) == ({0: 0}, {0: 0})
    assert links(people[1]) == ({}, {0: 0})


def test_no_crop_is_embedded_twice(tmp_path, model, monkeypatch):
    monkeypatch.setattr(stretching, "STRETCH", 3)
    embedded, describe = [], model.describe
    monkeypatch.setattr(model, "describe", lambda clips: embedded.extend(clips[0]) or describe(clips))
    parts = [t for s in analysed(crossing(tmp_path / "a.mp4", 0, seconds=9), model) for t in s.tracks]
    whole = reduce(lambda a, b: joined(a, b, model), parts)
    assert len(embedded) == sum(len(part.crops) for part in parts) <= 24 and len(whole.crops) == 8
    assert whole.vector @ describe([embedded])[0].vector > 0.95


def test_someone_who_stands_while_the_picture_changes_size_is_one_track(tmp_path, cli, detector):
    sizes, frame = [(768, 432), (384, 216), (640, 480)], scene([(0, 100, 0)], (216, 384))
    parts = [write_video(tmp_path / f"{w}.264", [resize(frame, h, w)] * 20, container="h264") for w, h in sizes]
    (tmp_path / "a.264").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert cli("index", "g", "a.264").status == cli("export", "g", "--mot", "mot").status == 0
    found = read_mot(tmp_path / "mot/a.txt")
    expected = [rescaled(np.array([100, 32, 164, 160]), sizes[1], size) for size in sizes]
    assert found.ids.tolist() == [1] * 60 and np.abs(found.boxes - np.repeat(expected, 20, axis=0)).max() < 6


@pytest.mark.parametrize("arrives", [True, False])
def test_a_poster_is_still_but_not_someone_who_comes_or_goes(tmp_path, model, arrives):
    frames = [scene([(1, 8, 0), (0, max(300 - 15 * n, 180), min(n, 8))]) for n in range(60)]
    (stretch,) = analysed(write_video(tmp_path / "a.mp4", frames if arrives else frames[::-1]), model)
    found = {track.still: track.trajectory for track in stretch.tracks}
    assert len(stretch.tracks) == 2 and found[True].place[0] < 20 and found[False].frame_count == 60


def test_a_walker_who_vanishes_at_a_mannequin_is_not_joined_to_it(tmp_path, model):
    class ShyDetector(FigureDetector):
        """Notices the mannequin only once the walker, who is dressed alike, has gone."""

        settings = FigureDetector.settings.model_copy(update={"least_side": 512})

        def __call__(self, pixels, scale=None):
            found = super().__call__(pixels)
            return found[found.boxes[:, 0].argsort()[-1:]] if self.calls > 1 else found[:0]

    frames = (scene([(0, 60, 0)] + [(0, 310 - 6 * n, n)] * (n < 31)) for n in range(60))
    (stretch,) = analysed(write_video(tmp_path / "a.mp4", frames), model, ShyDetector())
    (walker,) = (track for track in stretch.tracks if not track.still)
    assert walker.trajectory.boxes[:, 0].min() > 110 and len(stretch.tracks) == 2


def test_finding_nobody_in_moving_footage_is_noted(tmp_path, model):
    class Blind(FigureDetector):
        def __call__(self, pixels, scale=None):
            return Detections.empty()

    walk, empty = crossing(tmp_path / "a.mp4", 0), write_video(tmp_path / "b.mp4", [scene([])] * 40)
    assert "found nobody" in analysed(walk, model, Blind())[-1].note
    assert analysed(walk, model)[-1].note is None and analysed(empty, model, Blind())[-1].note is None


def test_a_jolting_camera_does_not_break_a_track(tmp_path, model):
    ground = np.random.default_rng(0).choice([132, 168], (24, 100, 1)).repeat(8, 0).repeat(8, 1)
    standing = scene([(0, 400, 0)], (192, 800))
    world = np.where(standing == 150, ground, standing).astype(np.uint8)
    frames = (world[:, 160 * (n // 10 % 2) :][:, :640] for n in range(40))

    class Keen(FigureDetector):
        def __call__(self, pixels, scale=None):
            return super().__call__(np.where(np.abs(pixels - 150.0) < 26, 150, pixels))

    (stretch,) = analysed(write_video(tmp_path / "a.mp4", frames), model, Keen())
    assert [track.trajectory.frame_count for track in stretch.tracks] == [40]


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_resuming_gives_exactly_what_an_unbroken_run_gives(tmp_path, model, monkeypatch, name):
    monkeypatch.setattr(stretching, "STRETCH", 1.5)
    frames = (scene([(1, 0, 0), (0, 80 + 2 * n, n // 3)]) for n in range(110))
    video = write_video(tmp_path / name, frames, 25, prepare=lambda s: setattr(s.cctx, "options", {"g": "20"}))
    unbroken = analysed(video, model)
    resumed = analysed(video, model, resume=json.loads(json.dumps(unbroken[0].resume)))
    assert len(resumed) == 2 and plain(resumed) == plain(unbroken[1:])


def test_videos_side_by_side_equal_one_core_and_keep_their_order(tmp_path, model, detector, monkeypatch):
    paths = [crossing(tmp_path / f"{n}.mp4", n, seconds) for n, seconds in enumerate([4, 1, 2])]
    jobs = [analysis.Job(n, str(path), {}, None, None, None) for n, path in enumerate(paths)]
    threads, found = threading.active_count(), {}
    for cores in (1, 2):
        monkeypatch.setattr(analysis, "core_count", lambda cores=cores: cores)
        with analysis.analysers(None) as each:
            found[cores] = [(job, plain(outcome)) for job, outcome in each(jobs, model)]
    assert found[2] == found[1] and [job for job, _ in found[2]] == jobs
    with pytest.raises(KeyError), analysis.analysers(None) as each:
        outcomes = each(jobs, model)
        raise KeyError(next(outcomes))
    assert threading.active_count() == threads


def test_reading_ahead_is_bounded_and_passes_errors_on():
    made = []

    def items():
        for n in range(100):
            made.append(n)
            yield n
        raise KeyError

    for count, n in enumerate(ahead := ReadAhead(items(), lambda n: 1, 3), 1):
        assert len(made) <= count + 3
        if n == 50:
            break
    with pytest.raises(KeyError):
        list(ahead)
    assert len(made) == 100


def test_a_reader_that_stops_early_stops_the_thread_and_closes_the_source():
    threads, made = threading.active_count(), []

    def items():
        try:
            for n in range(100):
                made.append(n)
                yield n
        finally:
            made.append("closed")

    ahead = ReadAhead(items(), lambda n: 1, 3)
    assert next(iter(ahead)) == 0
    ahead.close()
    assert made[-1] == "closed" and len(made) <= 5 and threading.active_count() == threads
