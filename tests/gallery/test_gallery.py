import os
import shutil
import sqlite3
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pytest
from helpers import filled, people_vectors, save_frames, walk

import resight
from resight import Gallery, ResightError


def test_add_and_search_from_python():
    with Gallery() as gallery:
        assert gallery.search(walk(0)) == []
        added = [
            gallery.add(walk(n, camera), camera=camera, key=f"track-{n}")
            for camera in ("hall", "yard")
            for n in range(3)
        ]
        hits = gallery.search(added[1].id, cameras=["yard"], top=2)
        assert hits[0].tracklet.key == "track-1" and [hit.match for hit in hits] == [True, False]
        assert gallery.search(walk(2, "entrance"))[0].tracklet.key == "track-2"
        assert gallery.tracklets() == added


@pytest.mark.parametrize("wrong", [np.zeros(512), np.ones(7), np.full(512, np.nan), np.ones((8, 4, 3)), [], None])
def test_wrong_input_changes_nothing(wrong):
    with Gallery() as gallery, pytest.raises(ResightError):
        try:
            gallery.add(wrong, camera="door")
        finally:
            assert not gallery.tracklets() and not gallery.cameras()


@pytest.mark.parametrize("size", [2, 30, 200])
@pytest.mark.usefixtures("usual_points")
def test_strangers_get_no_match_at_any_size(size):
    vectors = people_vectors(size + 50, 2)
    with filled(vectors[:size, :1]) as gallery:
        assert np.mean([gallery.search(v)[0].match for v in vectors[size:, 1]]) <= 0.05
        assert np.mean([gallery.search(v)[0].match for v in vectors[:size, 1]]) >= 0.9


@pytest.mark.parametrize(("size", "noise"), [(24, 0.25), (512, 1.02)], ids=["many look alike", "views differ"])
@pytest.mark.usefixtures("usual_points")
def test_the_threshold_follows_the_site(size, noise):
    """No constant serves both: strangers on the first site score higher than true matches on the second."""
    vectors = np.zeros((250, 2, 512), np.float32)
    vectors[..., :size] = people_vectors(250, 2, size=size, noise=noise, cast=0)
    with filled(vectors[:150, :1]) as gallery:
        assert np.mean([gallery.search(v)[0].match for v in vectors[150:, 1]]) <= 0.1
        assert np.mean([gallery.search(v)[0].match for v in vectors[:150, 1]]) >= 0.9


def test_searching_leaves_torch_and_scipy_unimported(site, crops):
    code = """import sys, resight
gallery = resight.Gallery(sys.argv[1])
assert gallery.search(1) and gallery.search(sys.argv[2]) and not {"torch", "scipy"} & sys.modules.keys()"""
    environment = os.environ | {"PATH": ""}  # as on a machine without an NVIDIA driver
    subprocess.run([sys.executable, "-c", code, site, crops / "hall" / "t0"], check=True, env=environment)


def test_a_source_is_known_by_its_content(site, crops, tmp_path):
    assert resight.index(site, [crops]).added == 0
    moved = crops.rename(tmp_path / "moved")
    assert resight.index(site, [moved]).added == 0
    save_frames(moved / "hall" / "t0", walk(8))
    assert resight.index(site, [moved]).added == 1
    assert all(t.source.startswith(str(moved)) for t in Gallery(site).tracklets())


def test_two_models_never_mix_and_reembed_keeps_ids_and_reviews(site, crops, trained, cli, tmp_path):
    refused = cli("index", site, crops, "--model", trained)
    assert refused.status == 2 and "reembed" in refused.err
    with Gallery(site) as gallery:
        gallery.review(1, 6, same=True)
    before, copy = cli("list", site, "--json").json, shutil.copytree(trained, tmp_path / "copy")
    assert cli("reembed", site, "--model", copy).status == 0
    shutil.rmtree(copy)
    moved = site.rename(tmp_path / "elsewhere")
    assert cli("list", moved, "--json").json == before
    assert cli("search", moved, 1, "--json").json["results"][0]["id"] == 6
    assert cli("search", moved, crops / "hall" / "t0" / "1.png").status == 0
    cli("export", moved, "--vectors", "v.npz")
    assert np.load("v.npz")["vectors"].shape == (8, resight.load_model(trained).config.size)


def test_a_newer_format_and_a_foreign_folder_are_refused(site, crops):
    with sqlite3.connect(site / "gallery.sqlite") as db:
        db.execute("PRAGMA user_version=99")
    with pytest.raises(ResightError, match="Upgrade"):
        Gallery(site)
    with pytest.raises(ResightError, match="other files"):
        Gallery(crops)


def test_times_filter_and_a_camera_is_corrected(cli, tmp_path):
    with Gallery(tmp_path / "g") as gallery:
        for vector, time in zip(people_vectors(1, 3)[0], ["2026-03-14 23:50Z", "2026-03-15 00:10Z", None], strict=True):
            gallery.add(vector, camera="ch1", started_at=time)
        gallery.correct_camera("ch1", rename="door", shift=timedelta(hours=1))
        assert gallery.add(vector, camera="ch1").camera == "door"
    found = cli("search", "g", 1, "--after", "2026-03-15T02:00+01:00", "--json").json
    assert [r["started_at"] for r in found["results"]] == ["2026-03-15T01:10:00.000+00:00"]
    assert "2 tracklets whose time is unknown." in found["left_out"]
    assert "It has: door" in cli("search", "g", 1, "--camera", "dor").err


def test_reviews_steer_search_and_people():
    with filled(people_vectors(12, 2)) as gallery:
        first = gallery.people()
        assert [p.tracklets for p in first] == [[n, n + 1] for n in range(1, 24, 2)]
        rejection = gallery.review(1, 2, same=False)
        gallery.review(1, 3, same=True)
        assert [hit.tracklet.id for hit in gallery.search(1, top=2)] == [3, 4]
        assert 2 not in [hit.tracklet.id for hit in gallery.search(3, top=50)]
        assert any({1, 3} <= set(p.tracklets) and 2 not in p.tracklets for p in gallery.people())
        gallery.undo(rejection.id)
        gallery.add(people_vectors(12, 2)[5, 0], camera="c2")
        assert {p.id: p.tracklets for p in gallery.people()}[first[5].id] == [11, 12, 25]
