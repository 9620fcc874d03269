from datetime import UTC, datetime
from fractions import Fraction
from pathlib import PurePath

import numpy as np
import pytest
from helpers import scene, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

from resight import ResightError
from resight.footage.mot import mot_lines, read_mot
from resight.footage.naming import read_path
from resight.footage.video import Video
from resight.times import as_moment, parse_span

FRAMES = [scene([(0, 10 * n, n)]) for n in range(6)]


def pictures(path, rate=None):
    with Video(path, rate) as video:
        return list(video.pictures())


@pytest.mark.parametrize(
    ("name", "codec", "container", "rate"),
    [
        ("a.mp4", "libx264", None, Fraction(24000, 1001)),
        ("a.mkv", "libx265", None, Fraction(1, 2)),
        ("a.avi", "mjpeg", None, 10),
        ("a.mov", "libx264", None, 10),
        ("a.ts", "libx264", None, 10),
        ("named.mkv", "mpeg2video", "mpeg", 25),
        ("a.264", "libx264", "h264", 12),
        ("a.265", "libx265", "hevc", 12),
    ],
)
def test_what_recorders_write_has_true_times_and_colours(tmp_path, name, codec, container, rate):
    found = pictures(write_video(tmp_path / name, FRAMES, rate, codec, container))
    assert [p.time for p in found] == pytest.approx([n / rate for n in range(6)], abs=2e-3)
    assert not any(p.after_gap for p in found)
    assert np.abs(found[3].pixels[70:90, 55:70] - FRAMES[3][70:90, 55:70].astype(int)).mean() < 6


def test_a_variable_rate_far_from_zero_with_a_gap(tmp_path):
    times = [0, 0.1, 0.35, 0.4, 60, 60.1]
    found = pictures(write_video(tmp_path / "a.mkv", FRAMES, times=[9000 + t for t in times]))
    assert [p.time for p in found] == pytest.approx(times)
    assert [p.after_gap for p in found] == [False] * 4 + [True, False]


def test_a_rotation_tag_and_wide_pixels(tmp_path):
    def tag(stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    picture = pictures(write_video(tmp_path / "a.mp4", [np.rot90(f, -1)[:, ::2] for f in FRAMES], prepare=tag))[0]
    assert picture.size == (384, 96) and picture.stretch == 0.5
    assert np.abs(picture.pixels - FRAMES[0][::-2][::-1].astype(int)).mean() < 4


def test_a_bare_stream_without_a_rate_asks_for_one(tmp_path):
    path = write_video(tmp_path / "a.mjpeg", FRAMES, codec="mjpeg", container="mjpeg")
    with pytest.raises(ResightError, match="--fps"):
        pictures(path)
    assert pictures(path, 5)[-1].time == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    ["#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n", "ffconcat version 1.0\nfile a.ts\n"],
)
def test_a_playlist_is_never_followed_and_a_name_is_never_a_protocol(tmp_path, text, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.ts", FRAMES)
    (tmp_path / "list.m3u8").write_text(text)
    with pytest.raises(ResightError):
        pictures("list.m3u8")
    write_video(tmp_path / "concat:a.ts", FRAMES[:2])
    assert len(pictures("concat:a.ts")) == 2


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("x/ch01_20260314090000.mp4", "ch01"),
        ("x/NVR_ch2_main_20260314090000_20260314100000.dav", "NVR_ch2"),
        ("x/Front Door_2026-03-14_09-00-00.mp4", "Front Door"),
        ("x/2026-03-14 09.00.00 lobby.mkv", "lobby"),
        ("x/20260314-090000_cam3.ts", "cam3"),
        ("x/10.0.0.5_01_20260314090000123.mp4", "10.0.0.5_01"),
        ("x/lobby/20260314T090000.mp4", "lobby"),
        ("x/lobby/2026-03-14/09-00-00.mp4", "lobby"),
        ("x/2026/03/14/lobby/090000.mp4", "lobby"),
        ("x/2026-03-14/lobby/09.mp4", "lobby"),
        ("x/2026-03-14/cam2_090000.mp4", "cam2"),
        ("x/20260314/yard_09-00.mp4", "yard"),
        ("x/lobby_2026-03-14_09.mp4", "lobby"),
        ("x/lobby/2026-03-14/001/dav/09/09.00.00-10.00.00[R][0@0][0].dav", "lobby"),
    ],
)
def test_common_spellings_of_camera_and_time(path, camera):
    assert read_path(PurePath(path)) == (camera, datetime(2026, 3, 14, 9).astimezone())


def test_zones_patterns_and_unknown_times():
    nine = datetime(2026, 3, 14, 9, tzinfo=UTC)
    assert read_path(PurePath("recordings/2026-03-14/09/gate/00.00.mp4")) == ("gate", nine)
    assert read_path(PurePath("x/gate-1773478800.mp4")) == ("gate", nine)
    assert read_path(PurePath("x/14.03.26 10h+0100 gate.mp4"), "%d.%m.%y %Hh%z {camera}") == ("gate", nine)
    assert read_path(PurePath("x/gate_03-04-2026_09-00.mp4")) == ("gate", None)
    assert [read_path(PurePath(p)) for p in ("x/a.mp4", "gate/clip_002.mp4")] == [("a", None), ("gate", None)]
    assert as_moment("14 March 2026 10am GMT+1") == as_moment("2026-03-14T09:00Z") == nine
    assert [parse_span(t).total_seconds() for t in ("1:05", "1h30m", "-90s", "2 days")] == [65, 5400, -90, 172800]


@pytest.mark.parametrize("text", ["03/04/2026 09:00", "09:00", "soon"])
def test_an_ambiguous_time_is_refused(text):
    with pytest.raises(ResightError):
        as_moment(text)


@pytest.mark.parametrize(
    "text",
    [
        "1,7,11.5,21,30,60,1,-1,-1,-1\n",
        "\ufeffframe,id,left,top,width,height\r\n\r\n1, 7, 11.5, 21, 30, 60\r\n",
        "1 7  11.5 21 30 60",
        "1\t7\t11.5\t21\t30\t60",
        "1;7;11,5;21;30;60",
        "note,track_id,frame,w,h,x,y\nok,7,1,30,60,11.5,21",
        "1,7,11.5,21,30,60,1,1,0.8\n1,8,1,1,9,9,0,1,1\n1,9,1,1,9,9,1,3,1\n",
    ],
)
def test_box_files_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert read_mot(tmp_path / "a.txt").tolist() == [[0, 7, 10.5, 20, 40.5, 80, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "1,7,11,21",
        '1,7,"1,011",21,30,60',
        "0,7,1,1,9,9",
        "1,7,1,1,9,9\n1,7,5,5,9,9",
        "frame,id,x1,y1,x2,y2\n1,7,1,1,9,9",
    ],
)
def test_a_wrong_box_file_is_named(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(ResightError, match=r"a\.txt"):
        read_mot(tmp_path / "a.txt")


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([",", ", ", " ", "\t", ";"]), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_written_boxes_read_back_in_any_spelling(tmp_path_factory, seed, separator, ending):
    corners = np.random.default_rng(seed).uniform(-50, 2000, (5, 2, 2)).round(2)
    rows = np.column_stack([range(5), range(5), np.sort(corners, axis=1).reshape(5, 4)])
    path = tmp_path_factory.mktemp("boxes") / "a.txt"
    path.write_bytes(mot_lines([(3, rows)]).replace(",", separator).replace("\n", ending).encode())
    np.testing.assert_allclose(read_mot(path)[:, 2:6], rows[:, 2:], atol=1e-6)
