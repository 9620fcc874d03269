import numpy as np
import pytest
from helpers import crossing, scene, walk, write_video
from PIL import Image

import resight
from resight import Gallery
from resight.footage import stretches
from resight.footage.mot import read_mot
from resight.footage.video import Video
from resight.operating import stitching


def indexed(*paths, **options):
    gallery = Gallery()
    resight.index(gallery, paths, **options)
    return gallery


def test_two_videos_and_a_photo_give_ranked_sightings(tmp_path, cli, detector):
    videos = [crossing(tmp_path / f"{camera}_20260314_09{n}000.mp4", n) for n, camera in enumerate(["gate", "hall"])]
    Image.fromarray(scene([(0, 20, 0), (1, 200, 0)])).save("photo.png")
    unsure = cli("find", "photo.png", *videos)
    assert unsure.status == 2 and "--pick" in unsure.err and (tmp_path / "resight-pick.jpg").exists()
    results = cli("find", "photo.png", *videos, "--pick", 2, "--json", "--keep", "g").json["results"]
    assert [(r["camera"], r["match"], r["frames"]) for r in results] == [("hall", True, 40), ("gate", False, 40)]
    assert results[0]["started_at"].startswith("2026-03-14T09:10:00")
    assert "gate: 1 tracklet; 1 video" in (tmp_path / "resight-report.html").read_text()
    by_moment = cli("search", "g", videos[0], "--at", "0:02", "--json").json["results"]
    assert by_moment == cli("search", "g", 1, "--json").json["results"] and [r["id"] for r in by_moment] == [2]


def test_given_ids_come_back_and_never_merge_across_videos(tmp_path, cli, model, detector):
    for person, camera in enumerate(["gate", "hall"]):
        crossing(tmp_path / "videos" / camera / "001.mp4", person)
    assert cli("index", "g", "videos", "--boxes", "videos").status == 0
    assert [(t["key"], t["camera"]) for t in cli("list", "g", "--json").json] == [("1", "gate"), ("1", "hall")]
    assert len(cli("people", "g", "--json").json) == 2
    assert cli("export", "g", "--mot", "mot", "--clips", "clips", "--crops", "crops").status == 0
    first, _ = sorted((tmp_path / "mot").iterdir())
    np.testing.assert_allclose(read_mot(first).boxes, read_mot(tmp_path / "videos/gate/001.txt").boxes)
    with Video(tmp_path / "clips" / "gate-1.mp4") as clip:
        assert np.abs(next(clip.pictures()).pixels[100, 6:8] - np.array([255, 200, 0])).mean() < 60
    from_files, from_arrays = model.embed([tmp_path / "crops/gate/1", walk(0, "yard", 8)])
    from_video = Gallery(tmp_path / "g").descriptors([1]).vectors[0]
    assert from_video @ from_files > 0.98 and from_video @ from_arrays > 0.9


def test_boxes_that_do_not_fit_are_clipped_or_counted(tmp_path, cli):
    video = crossing(tmp_path / "a.mp4", 0)
    (tmp_path / "a.txt").write_text(
        "1,1,-20,-5,64,128\n2,1,5,5,0,128\n3,1,900,5,64,128\n4,1,5,5,64,128\n99,1,5,5,64,128\n"
    )
    ran = cli("index", "g", video, "--boxes", "a.txt")
    assert "2 boxes were empty or outside" in ran.err and "1 boxes lie after" in ran.err
    assert Gallery(tmp_path / "g").boxes(1).rows[0].tolist() == [0, 0, 0, 0, 43, 122]


def test_bare_detections_are_tracked_and_split_where_the_person_changes(tmp_path):
    video = write_video(tmp_path / "a.mp4", (scene([(0 if n < 30 else 3, 4 * n, n)]) for n in range(60)))
    (tmp_path / "a.txt").write_text("".join(f"{n + 1},-1,{4 * n + 1},33,64,128,0.9\n" for n in range(60)))
    first, second = indexed(video, boxes=tmp_path / "a.txt").tracklets()
    assert first.start == 0 and first.end < 3 <= second.start and second.end == 5.9


def test_no_track_crosses_a_gap_in_time(tmp_path, detector):
    times = [n / 10 + 3 * (n >= 15) for n in range(30)]
    video = write_video(tmp_path / "a.mkv", (scene([(0, 4 * n, n)]) for n in range(30)), times=times)
    assert [(t.start, t.end) for t in indexed(video).tracklets()] == [(0, 1.4), (4.5, 5.9)]


def test_a_poster_is_a_fixture_and_someone_who_stands_five_minutes_is_tracked(tmp_path, detector):
    frames = (scene([(1, 8, 0)] + [(0, max(300 - 30 * (n - 4), 150), min(n, 9))] * (n >= 4)) for n in range(620))
    gallery = indexed(write_video(tmp_path / "a.mp4", frames, rate=2))
    poster, person = gallery.tracklets()
    assert poster.fixture and not person.fixture and (person.start, person.end) == (2, 309.5)
    assert [hit.tracklet for hit in gallery.search(walk(1, "yard"))] == [person]
    assert detector.calls < 30


def test_noise_and_a_clock_hardly_call_the_detector(tmp_path, detector):
    rng = np.random.default_rng(0)

    def frame(n):
        pixels = scene([], (360, 640)) + rng.integers(0, 8, (360, 640, 1), np.uint8)
        pixels[8:22, 20:32] = 255 * (n // 4 % 2)
        return pixels

    assert not indexed(write_video(tmp_path / "a.mp4", map(frame, range(240)), rate=4)).tracklets()
    assert detector.calls < 12


def interrupted_after(monkeypatch, count):
    calls = iter(range(1000))

    def write(*arguments):
        if next(calls) == count:
            raise KeyboardInterrupt
        stitching.write_stretch(*arguments)

    monkeypatch.setattr(stretches, "STRETCH", 2)
    monkeypatch.setattr("resight.operating.run.write_stretch", write)


@pytest.mark.parametrize("erase", [False, True])
def test_indexing_resumes_inside_a_file_and_honours_an_erasure(tmp_path, detector, monkeypatch, erase):
    video, gallery = crossing(tmp_path / "a.mp4", 0, seconds=8), Gallery()
    interrupted_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        resight.index(gallery, [video])
    assert gallery.tracklets()[0].end == 3.9
    if erase:
        gallery.forget(gallery.plan_erasure([1]))
    detector.calls = 0
    resight.index(gallery, [video])
    resumed, unbroken = detector.calls, indexed(video)
    assert resumed <= detector.calls / 3 + 1
    assert gallery.tracklets() == ([] if erase else unbroken.tracklets()) and len(unbroken) == 1
    assert erase or gallery.jpegs(1) == unbroken.jpegs(1)


def test_resuming_finds_someone_who_is_standing_still(tmp_path, detector, monkeypatch):
    video, gallery = write_video(tmp_path / "a.mp4", [scene([(0, 100, 0)])] * 60), Gallery()
    interrupted_after(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        resight.index(gallery, [video])
    resight.index(gallery, [video])
    assert [(t.start, t.end) for t in gallery.tracklets()] == [(0, 5.9)]


def test_many_short_tracks_never_grow_the_trackers_work(tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", (scene([(n // 3 % 10, 100, 0)]) for n in range(600)), rate=5)
    (tmp_path / "a.txt").write_text("".join(f"{n + 1},{n // 3},101,33,64,128\n" for n in range(600)))
    continued, tails = stitching.writing.continuations, []
    monkeypatch.setattr(
        stitching.writing, "continuations", lambda held, *rest: tails.append(len(held)) or continued(held, *rest)
    )
    assert len(indexed(video, boxes=tmp_path / "a.txt")) == 200
    assert 0 < max(tails) < 20


def test_damaged_files_are_reported_and_the_rest_go_on(tmp_path, cli, detector):
    crossing(tmp_path / "videos" / "good.mp4", 0)
    whole = crossing(tmp_path / "videos" / "short.mkv", 1, seconds=8)
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    (tmp_path / "videos" / "bad.mp4").write_bytes(b"not a video")
    ran = cli("index", "g", "videos")
    assert ran.status == 1 and "bad.mp4 is damaged" in ran.err and "short.mkv is damaged or cut short" in ran.err
    assert [t["camera"] for t in cli("list", "g", "--json").json] == ["good", "short"]
    assert "bad.mp4" in cli("search", "g", 1).out


def test_a_recording_that_has_grown_is_carried_on_and_brings_nobody_back(tmp_path, detector):
    frames = (scene([(n // 40, 7 * (n % 40), n)] * (n % 40 < 30)) for n in range(120))
    video, gallery = write_video(tmp_path / "a.ts", frames), Gallery()
    whole = video.read_bytes()
    video.write_bytes(whole[: len(whole) // 2])
    resight.index(gallery, [video])
    gallery.forget(gallery.plan_erasure([1]))
    video.write_bytes(whole)
    resight.index(gallery, [video])
    assert [(t.id, round(t.start), round(t.end)) for t in gallery.tracklets()] == [(2, 4, 7), (3, 8, 11)]


def test_dry_run_and_time_limits_decode_nothing(tmp_path, cli, detector):
    for hour in (9, 10):
        crossing(tmp_path / "videos" / f"ch1_20260314{hour:02}0000.mp4", hour % 2, seconds=2)
    plan = cli("index", "g", "videos", "--dry-run").out
    assert "ch1: 2 videos" in plan and "1 gap" in plan and "Expected time" in plan
    assert not detector.calls and not (tmp_path / "g").exists()
    cli("index", "g", "videos", "--after", "2026-03-14 09:30")
    assert [t["started_at"][11:16] for t in cli("list", "g", "--json").json] == ["10:00"]


def test_the_real_detector_finds_six_visits(real_data):
    visits = [(t.start, t.end) for t in indexed(real_data / "one-by-one").tracklets()]
    np.testing.assert_allclose(visits, [(8, 19), (24, 44), (52, 68), (76, 86), (94, 118), (124, 135)], atol=4)


def test_a_shop_front_keeps_its_walkers_and_sets_its_mannequins_aside(real_data):
    """The moments are model-labelled: for each walker, a second in mid passage, and where they are then."""
    walkers = {
        "EnterExitCrossingPaths1front": [(11.4, 200, 135), (11.4, 235, 105)],
        "OneLeaveShop1front": [(5, 316, 110)],
        "OneLeaveShopReenter1front": [(9, 210, 140), (15, 305, 133)],
    }
    gallery = indexed(real_data / "shop", camera="shop")
    searchable, found = [t for t in gallery.tracklets() if not t.fixture], set()
    for name, moments in walkers.items():
        paths = {t.id: gallery.boxes(t.id).every_frame() for t in searchable if t.source.endswith(f"{name}.mpg")}
        for second, x, y in moments:
            boxes = ((n, box) for n, path in paths.items() for box in path.boxes[path.frames == round(25 * second)])
            [walker] = [n for n, (left, top, right, bottom) in boxes if left < x < right and top < y < bottom]
            found.add(walker)
    assert len(found) == 5 and len(searchable) <= 7
