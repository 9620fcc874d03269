import base64
import hashlib
import io
import json
import os
import pickle
import re
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from helpers import crossing, save_frames, scene, walk, write_video

import resight
from benchmarks.handover import hand_over
from resight import Detections, Gallery, ResightError
from resight.footage.blurring import Bystanders, blur
from resight.footage.video import Video
from resight.frames.images import from_jpeg
from resight.operating.clips import camera_picture, clip_of

SUBJECT, ERASED, UNLISTED = 10, 160, 300  # how far from the left each one stands
SIZE = (192, 384)


def frames_of(path):
    with Video(path) as video:
        return [picture.pixels for picture in video.pictures()]


def sharpness(pixels, left):
    """Of a figure of `scene`: about 200 as drawn."""
    return np.abs(np.diff(pixels[44:150, left + 6 : left + 58].astype(int), axis=1)).max()


def standing(folder, lefts, listed, frames=30, name="gate_20260314_090000"):
    """A video of figures who tread on the spot, with boxes for the first `listed` of them."""
    people = [[(person, left, step) for person, left in enumerate(lefts)] for step in range(frames)]
    video = write_video(folder / f"{name}.mp4", map(scene, people))
    rows = [f"{n + 1},{i + 1},{x + 1},33,64,128,1\n" for n in range(frames) for i, x in enumerate(lefts[:listed])]
    video.with_suffix(".txt").write_text("".join(rows))
    return video


@pytest.fixture
def gate(tmp_path, model, detector):
    """The case 'Bicycle' confirms tracklet 1. One bystander was erased, and another never indexed."""
    video = standing(tmp_path / "secret place", [SUBJECT, ERASED, UNLISTED], listed=2)
    resight.index(tmp_path / "g", video, boxes=video.with_suffix(".txt"), timezone="Europe/Berlin", model=model)
    with Gallery(tmp_path / "g") as gallery:
        gallery.cases.start(1, "Bicycle")
        gallery.forget(gallery.plan_erasure([2]))
        yield gallery


def stills_on(page):
    return [from_jpeg(base64.b64decode(s)) for s in re.findall(r'src="data:image/jpeg;base64,([^"]*)', page)]


def test_a_handover_shows_the_subject_alone_and_vouches_for_its_files(gate, tmp_path, cli):
    gate.cases.note("Bicycle", "<b>Left by the gate</b>")
    (tmp_path / "secret place" / "broken.mp4").write_bytes(b"no video")
    assert cli("index", "g", "secret place/broken.mp4").status
    ran = cli("export", "g", "--case", "Bicycle", "--handover", "out")
    assert ran.status == 0 and "can miss" in ran.out
    out, source = tmp_path / "out", tmp_path / "secret place/gate_20260314_090000.mp4"
    assert sorted(os.listdir(out)) == ["clips", "index.html", "manifest.json"]
    [own] = json.loads((out / "manifest.json").read_text())["sightings"]
    assert (own["tracklet"], own["camera"], own["source"]) == (1, "gate", source.name)
    assert (own["started_at"], own["start"], own["end"]) == ("2026-03-14T09:00:00.000+01:00", 0, 2.9)
    for name, path in (("source", source), ("clip", out / own["clip"])):
        assert own[f"{name}_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    frames, page = frames_of(out / own["clip"]), (out / "index.html").read_text()
    assert len(frames) == 30 and frames[0].shape[:2] == SIZE
    scenes = [still for still in stills_on(page) if still.shape[:2] == SIZE]
    assert len(scenes) == 1
    for frame in frames + scenes:
        assert sharpness(frame, SUBJECT) > 60 and max(sharpness(frame, ERASED), sharpness(frame, UNLISTED)) < 20
    assert np.abs(frames[0][:16].astype(int) - frames[15][:16]).max() > 100  # the clock runs
    for words in ("&lt;b&gt;Left by", "Europe/Berlin", "09:00:00 CET to 2026-03-14 09:00:02 CET"):
        assert words in page
    assert not any(b"secret place" in file.read_bytes() for file in out.rglob("*.*"))
    assert gate.audit()[-1]["kind"] == "handover"


def test_known_and_erased_people_are_blurred_when_the_detector_is_blind(gate, tmp_path, cli, detector, monkeypatch):
    monkeypatch.setattr(type(detector), "__call__", lambda *_: Detections.empty())
    assert cli("export", "g", "--clips", "out").status == 0
    frames = frames_of(tmp_path / "out/gate-1.mp4")
    assert all(sharpness(frame, ERASED) < 20 < sharpness(frame, UNLISTED) for frame in frames)


def test_a_walker_stays_blurred_while_the_detector_misses_them(tmp_path, model, detector, monkeypatch):
    lefts = np.linspace(100, 316, 40).astype(int)
    video = write_video(tmp_path / "a.mp4", (scene([(0, SUBJECT, n), (1, x, n)]) for n, x in enumerate(lefts)))
    video.with_suffix(".txt").write_text("".join(f"{n + 1},1,11,33,64,128,1\n" for n in range(40)))
    resight.index(tmp_path / "g", video, boxes=video.with_suffix(".txt"), model=model)
    sees = type(detector).__call__

    def patchy(self, pixels, scale=None):
        found = sees(self, pixels)
        left = found.boxes[:, 0] * SIZE[1] / pixels.shape[1]
        return found[(left < 50) | ((left > 120) & (left < 160)) | ((left > 250) & (left < 295))]

    monkeypatch.setattr(type(detector), "__call__", patchy)
    with Gallery(tmp_path / "g") as gallery:
        [clip] = resight.handover(gallery, gallery.cases.start(1), tmp_path / "out").clips
    assert max(sharpness(frame, x) for frame, x in zip(frames_of(clip), lefts, strict=True)) < 20


@pytest.mark.parametrize(("feet", "is_clear"), [(140, True), (180, False)])
def test_only_someone_in_front_hides_the_subject(feet, is_clear):
    pixels = scene([(0, SUBJECT, 0)])
    other = np.array([[SUBJECT - 10.0, feet - 140, SUBJECT + 74, feet]])
    blur(pixels, Bystanders(other, other), np.array([[SUBJECT, 32.0, SUBJECT + 64, 160]]))
    assert (sharpness(pixels, SUBJECT) > 60) == is_clear


def test_sightings_without_video_are_said_plainly_and_their_stills_blurred(tmp_path, model, detector):
    video = standing(tmp_path, [100, 130], listed=2, frames=10)
    resight.index(tmp_path / "g", video, boxes=video.with_suffix(".txt"), model=model)
    resight.index(tmp_path / "g", save_frames(tmp_path / "crops/hall/t", walk(0)))
    video.unlink()
    with Gallery(tmp_path / "g") as gallery:
        gallery.cases.decide(gallery.cases.start(1, "A"), 3, same=True)
        assert clip_of(gallery, 1) is None and camera_picture(gallery, "gate") is None
    made = resight.handover(tmp_path / "g", "A", tmp_path / "out")
    page = made.page.read_text()
    assert not made.clips and "no longer where it was indexed" in page and "Only stills" in page
    assert all(s["clip"] is s["source_sha256"] is None for s in made.to_json()["sightings"])
    shared = [np.abs(np.diff(still[:, 34:].astype(int), axis=1)).max() < 20 for still in stills_on(page)]
    assert sorted(shared) == [False] * 4 + [True] * 5


def test_a_failed_export_leaves_nothing(gate, tmp_path):
    def give_up(share):
        if list(tmp_path.rglob("01-gate-1.mp4")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        resight.handover(gate, "Bicycle", tmp_path / "out", give_up)
    assert not (tmp_path / "out").exists() and gate.audit()[-1]["action"] != "export"
    shares = []
    resight.handover(gate, "Bicycle", tmp_path / "out", shares.append)
    assert sum(shares) == pytest.approx(1) and min(shares) >= 0 and max(shares) < 0.5
    with pytest.raises(ResightError, match="already holds files"):
        resight.handover(gate, "Bicycle", tmp_path / "out")


def test_someone_erased_during_the_export_does_not_leave(gate, tmp_path):
    def erase(share):
        if len(gate):
            gate.forget(gate.plan_erasure([1]))

    with pytest.raises(ResightError):
        resight.handover(gate, "Bicycle", tmp_path / "out", erase)
    assert not (tmp_path / "out").exists()


def test_a_case_limits_every_export_and_mistakes_write_nothing(tmp_path, cli, model, detector):
    video = standing(tmp_path, [SUBJECT, ERASED], listed=2, frames=5)
    resight.index(tmp_path / "g", video, boxes=video.with_suffix(".txt"), model=model)
    cli("case", "g", "A", "--confirm", 2, "--reject", 1)
    cli("case", "g", "Empty")
    for wrong in (
        "--handover x",
        "--case B --handover x",
        "--case Empty --handover x",
        "--case Empty --crops x",
        "--mot x --detector d",
        "--case A --handover x --crops x/crops",
        "--case A --handover x --crops g",
    ):
        assert cli("export", "g", *wrong.split()).status == 2 and not (tmp_path / "x").exists(), wrong
    kinds = [word for kind in ("mot", "crops", "clips", "dataset", "vectors") for word in (f"--{kind}", kind)]
    assert cli("export", "g", "--case", "A", *kinds).status == 0
    assert os.listdir("clips") == ["gate-2.mp4"] and np.load("vectors")["ids"].tolist() == [2]
    assert os.listdir("crops/gate") == os.listdir("dataset/person-2/gate") == ["2"]
    assert {line.split(",")[1] for line in next((tmp_path / "mot").iterdir()).read_text().split()} == {"2"}


@pytest.mark.parametrize("second_begins", [4, 2])
def test_a_visit_across_two_files_plays_once_and_whole(tmp_path, model, second_begins):
    lefts = np.linspace(8, 300, 80).astype(int)
    for first, last in ((0, 40), (10 * second_begins, 80)):
        path = tmp_path / "videos" / f"gate_20260314_09000{first // 10}.mp4"
        write_video(path, (scene([(0, lefts[n], n)]) for n in range(first, last)))
        rows = (f"{n + 1},1,{x + 1},33,64,128,1\n" for n, x in enumerate(lefts[first:last]))
        path.with_suffix(".txt").write_text("".join(rows))
    resight.index(tmp_path / "g", tmp_path / "videos", boxes=tmp_path / "videos", model=model)
    with Gallery(tmp_path / "g") as gallery:
        clip = pickle.loads(pickle.dumps(clip_of(gallery, 2)))
    clip.write(tmp_path / "clip.mp4")
    seen = [
        np.flatnonzero(np.abs(frame[100].astype(int) - 150).max(1) > 40)[0]
        for frame in frames_of(tmp_path / "clip.mp4")
    ]
    assert len(seen) in (80, 81) and min(np.diff(seen)) >= -1 and clip.seconds == pytest.approx(8, abs=0.3)


def test_the_player_gets_a_long_visit_whole_with_context_and_can_stop(tmp_path, model):
    video = write_video(tmp_path / "a.avi", [np.full((90, 2000, 3), 99, np.uint8)] * 60, rate=1, codec="mpeg4")
    video.with_suffix(".txt").write_text("".join(f"{n},1,{n},20,20,50,1\n" for n in range(11, 52)))
    resight.index(tmp_path / "g", video, boxes=video.with_suffix(".txt"), model=model)
    with Gallery(tmp_path / "g") as gallery:
        clip = clip_of(gallery, 1)
    clip.write(tmp_path / "whole.mp4")
    frames = frames_of(tmp_path / "whole.mp4")
    assert clip.seconds == 46 and len(frames) == 47 and frames[0].shape[1] == 960
    cut, turns = io.BytesIO(), iter(range(99))
    clip.write(cut, stop=lambda: next(turns) >= 5)
    with av.open(io.BytesIO(cut.getvalue())) as played:
        assert len(list(played.decode())) == 5


def test_a_cameras_picture_shows_nobody(gate):
    picture = camera_picture(gate, "gate")
    assert picture.shape[:2] == SIZE and max(sharpness(picture, x) for x in (SUBJECT, ERASED, UNLISTED)) < 20


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_awkward_names_stay_text(tmp_path, model, detector):
    crossing(tmp_path / "a.mp4", 0, seconds=1)
    video = (tmp_path / "a.mp4").rename(tmp_path / os.fsdecode(b"T\xfcr.mp4"))
    resight.index(tmp_path / "g", video, boxes=tmp_path / "a.txt", camera="../Двор #1?", model=model)
    with Gallery(tmp_path / "g") as gallery:
        made = resight.handover(gallery, gallery.cases.start(1), tmp_path / os.fsdecode(b"a:\xfc"))
    [own] = json.loads((made.folder / "manifest.json").read_text(encoding="utf-8"))["sightings"]
    assert own["source"] == "Tür.mp4" and own["started_at"] is None and made.clips[0].parent.name == "clips"
    assert len(frames_of(made.clips[0])) == 10


def test_the_detector_finds_bystanders_in_crops(tmp_path, detector, monkeypatch):
    two = Detections(np.array([[0.0, 0, 60, 128], [40, 0, 64, 100]]), np.array([0.99, 0.99]))
    monkeypatch.setattr(type(detector), "__call__", lambda *_: two)
    with Gallery() as gallery:
        case = gallery.cases.start(gallery.add(walk(0), camera="hall").id)
        stills = stills_on(resight.handover(gallery, case, tmp_path / "out").page.read_text())
    edges = np.abs(np.diff(np.array(stills, int)[:, :100], axis=2))
    assert edges[:, :, 34:].max() < 20 and edges[:, :, :28].max() > 40


def test_a_clip_keeps_its_sources_colours_and_pixel_shape(tmp_path, model, detector):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    video = write_video(tmp_path / "a.mp4", [np.full((96, 200, 3), (200, 40, 60), np.uint8)] * 3, prepare=widen)
    with Gallery(model=model) as gallery:
        video.with_suffix(".txt").write_text("".join(f"{n},1,11,31,20,60,1\n" for n in (1, 2, 3)))
        resight.index(gallery, video, boxes=video.with_suffix(".txt"))
        [clip] = resight.handover(gallery, gallery.cases.start(1), tmp_path / "out").clips
    with Video(clip) as written:
        picture = next(written.pictures())
        assert (picture.size, picture.stretch) == ((200, 96), 2)
        np.testing.assert_allclose(picture.pixels[60, 150], (200, 40, 60), atol=6)


def test_on_real_footage_bystanders_are_blurred_and_the_subject_is_clear(real_data, tmp_path):
    tally = hand_over(real_data / "pets2009/view1.avi", real_data / "pets2009/gt.txt", tmp_path, None, subject=15)
    assert len(tally.unknown) > 100 and min(tally.blurred(), tally.blurred("unknown")) >= 98 and tally.clear >= 90
    assert tally.cpu_seconds < 2 * tally.clip_seconds  # so within the clip's length on two cores
