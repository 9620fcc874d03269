import json
import shutil
import sqlite3
import subprocess
import sys
from datetime import timedelta

import faiss
import numpy as np
import pytest
from helpers import people_vectors, save_frames, walk

import resight
from resight import Gallery, ResightError
from resight.gallery import vector_index


def filled(vectors, path=None):
    gallery = Gallery(path)
    for person, seen in enumerate(vectors):
        for camera, vector in enumerate(seen):
            gallery.add(vector, camera=f"c{camera}", key=str(person))
    return gallery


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
def test_strangers_get_no_match_at_any_size(size):
    vectors = people_vectors(size + 50, 2)
    with filled(vectors[:size, :1]) as gallery:
        assert np.mean([gallery.search(v)[0].match for v in vectors[size:, 1]]) <= 0.05
        assert np.mean([gallery.search(v)[0].match for v in vectors[:size, 1]]) >= 0.9


def test_the_threshold_follows_a_site_where_everyone_looks_alike():
    vectors = people_vectors(140, 2, size=512, cast=0) + 1.1 * people_vectors(1, 1, seed=9)
    with filled(vectors[:40, :1]) as gallery:
        assert np.mean([gallery.search(v)[0].match for v in vectors[40:, 1]]) <= 0.05


def test_searching_leaves_torch_unimported(site, crops):
    code = """import sys, resight
gallery = resight.Gallery(sys.argv[1])
assert gallery.search(1) and gallery.search(sys.argv[2]) and "torch" not in sys.modules"""
    environment = {"PATH": ""}  # as on a machine without an NVIDIA driver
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
    assert np.load("v.npz")["vectors"].shape == (8, 1024)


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


def test_a_large_gallery_uses_an_index_and_rebuilds_a_damaged_one(tmp_path, monkeypatch):
    vectors = people_vectors(150, 3)
    with filled(vectors, tmp_path) as gallery:
        exact = gallery.search(1, top=2), gallery.search(1, cameras=["c2"], top=1), gallery.people()
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 100)
    for _ in range(2):
        with Gallery(tmp_path) as gallery:
            found = gallery.search(1, top=2), gallery.search(1, cameras=["c2"], top=1)
            assert [[h.tracklet for h in hits] for hits in found] == [[h.tracklet for h in hits] for hits in exact[:2]]
            assert gallery.people() == exact[2]
        assert (tmp_path / "index.npz").stat().st_size > 1000
        (tmp_path / "index.npz").write_bytes(b"damaged")
    with Gallery(tmp_path) as gallery:
        gallery.search(1)
        assert gallery.search(gallery.add(vectors[9, 0], camera="c0").id)[0].tracklet.key == "9"


def test_forget_leaves_no_bytes_behind_and_indexing_does_not_undo_it(site, crops, cli, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 2)
    with Gallery(site) as watching:  # a second connection keeps the journal from being removed on close
        watching.search(1)
        # The index interleaves its tracklets' codes, so the block that holds this one's stands for them.
        lists = watching._current().index.codes.invlists
        codes = faiss.rev_swig_ptr(lists.get_codes(0), 2048).tobytes()
        secrets = [codes, watching.store.rows("t.id = 1").vectors.tobytes()[:64]]
        secrets += [jpeg[start : start + 48] for jpeg in watching.store.crops(1) for start in (700, 1500, 2300)]

        def present():
            content = b"".join(
                path.read_bytes() for path in site.iterdir() if path.is_file() and "-shm" not in path.name
            )
            return [secret in content for secret in secrets]

        assert all(present()[:2]) and any(present()[2:])
        ran = cli("forget", site, "--tracklet", 1, 2, "--yes")
        assert "will stay" in ran.out and str(crops / "hall" / "t0") in ran.out.split("still show")[1]
        assert not any(present())
        save_frames(crops / "hall" / "t0", walk(0, length=5))
        assert resight.index(site, [crops]).added == 0
        assert {hit.tracklet.id for hit in watching.search(5)} == {3, 4, 6, 7, 8}
    assert "forget" in [event["action"] for event in cli("audit", site, "--json").json]
    assert all(path.stat().st_mode & 0o077 == 0 for path in [site, *site.rglob("*")])


def test_forget_asks_first_and_goes_by_age_person_or_source(site, crops, cli, monkeypatch):
    import io

    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert cli("forget", site, "--tracklet", 1).status == 2
    assert cli("forget", site, "--older-than", "30", "--yes").status == 2
    cli("index", site, crops / "hall" / "t3", "--start", "2020-01-01 10:00")
    cli("forget", site, "--older-than", "30d", "--yes")
    cli("forget", site, "--person", cli("people", site, "--json").json[0]["id"], "--yes")
    cli("forget", site, "--source", crops / "yard", "--yes")
    assert [t["id"] for t in json.loads(cli("list", site, "--json").out)] == [2, 3]
