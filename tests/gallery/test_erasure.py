import io
import sqlite3
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from footage_of import Walk, erase, keys, record
from helpers import filled, people_vectors, save_frames, walk

import resight
from resight import Gallery, ResightError
from resight.frames.images import Crop
from resight.gallery import erasure, tracklets, vector_index
from resight.gallery.appearance import Appearance
from resight.gallery.sealed import PAGE, seal


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file() and "-shm" not in path.name)


def test_no_bytes_stay_behind_however_the_tree_was_shuffled(tmp_path, monkeypatch):
    """Rows of every length are added and erased in turn, so that SQLite moves the living ones about."""
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 50)
    monkeypatch.setattr(vector_index, "SEGMENT", 64)
    rng, secrets = np.random.default_rng(0), {}
    with Gallery(tmp_path) as gallery, Gallery(tmp_path) as reader:  # its connection keeps the journal in being
        store = gallery._store
        camera = gallery.site.provide("gate").id
        for turn in range(4):
            with gallery.transaction():
                for vector in people_vectors(150, 1, seed=turn)[:, 0]:
                    jpeg = rng.bytes(int(rng.integers(40, 9000)))
                    looks = Appearance(gallery.config, vector, 0, [Crop(0, 1, jpeg)])
                    number = tracklets.write(store, looks, camera_id=camera, frames=1)
                    secrets[number] = [jpeg[:16], jpeg[-16:], vector[:4].tobytes(), vector[-4:].tobytes()]
            reader.refresh_index()
            going = rng.choice(list(secrets), 100, replace=False).tolist()
            segments = store.column("SELECT substr(sealed, 3000, 32) FROM segments WHERE length(sealed) > 5000")
            gone = [secret for number in going for secret in secrets.pop(number)]
            before = on_disk(tmp_path)
            assert segments and all(secret in before for secret in gone[::4] + segments)
            erase(gallery, *going)
            after = on_disk(tmp_path)
            assert not any(secret in after for secret in gone + segments)
            assert {hit.tracklet.id for hit in reader.search(vector, top=999)} == secrets.keys()
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*"))


def test_no_sealed_byte_lies_in_a_page_that_sqlite_moves(tmp_path):
    rng, table_leaf = np.random.default_rng(0), 13
    secrets = [rng.bytes(length) for length in range(16, 9000, 61)]
    with Gallery(tmp_path) as gallery:
        gallery._store.run_many("INSERT INTO crops VALUES (?, ?)", enumerate(map(seal, secrets)))
    file = (tmp_path / "gallery.sqlite").read_bytes()
    assert table_leaf not in {file[file.index(secret[:12]) // PAGE * PAGE] for secret in secrets}


def test_erasing_writes_in_proportion_to_what_it_erases(tmp_path):
    with filled(people_vectors(1500, 1), tmp_path) as gallery:
        gallery._store.empty_journal(0)
        before = np.fromfile(tmp_path / "gallery.sqlite", np.uint8).reshape(-1, 4096)
        erase(gallery, 700)
        after = np.fromfile(tmp_path / "gallery.sqlite", np.uint8).reshape(-1, 4096)
    assert len(before) == len(after) > 1500 and (before != after).any(1).sum() < 40


def test_a_reader_delays_the_last_step_but_no_search(site, monkeypatch):
    monkeypatch.setattr(erasure, "READERS_GRACE", 1.5)
    reader = sqlite3.connect(site / "gallery.sqlite", isolation_level=None)
    reader.execute("BEGIN").execute("SELECT * FROM tracklets").fetchall()
    with Gallery(site) as erasing, Gallery(site) as searching:
        secret, errors = erasing.descriptors([1]).vectors.tobytes()[:64], []

        def forget():
            with pytest.raises(ResightError, match="a reader holds") as raised:
                erase(erasing, 1)
            errors.append(raised)

        (thread := threading.Thread(target=forget)).start()
        while len(searching) == 8:
            time.sleep(0.01)
        for _ in range(3):  # each writes to the log
            assert 1 not in [hit.tracklet.id for hit in searching.search(5)]
            Gallery(site).close()
        assert thread.is_alive()
        thread.join()
        assert errors and secret in on_disk(site)
        reader.close()
        Gallery(site).close()
        assert secret not in on_disk(site)


def test_a_full_disk_leaves_the_gallery_open_and_the_next_open_finishes(site, monkeypatch):
    def full(store):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patched:
        with Gallery(site) as gallery:
            secret = gallery.jpegs(1)[0][700:748]
            patched.setattr(erasure, "_next_doomed", full)
            with pytest.raises(ResightError, match="not yet overwritten"):
                erase(gallery, 1)
        with Gallery(site) as gallery:
            assert len(gallery) == 7 and secret in on_disk(site)
    Gallery(site).close()
    assert secret not in on_disk(site)


def test_forget_shows_what_stays_and_indexing_does_not_undo_it(site, crops, cli):
    ran = cli("forget", site, "--tracklet", 1, 2, "--yes")
    assert str(crops / "yard" / "t0") in ran.out.split("will stay")[1]
    assert str(crops / "hall" / "t0") in ran.out.split("still show")[1]
    save_frames(crops / "hall" / "t0", walk(0, length=5))
    assert resight.index(site, [crops], redo=True).added == 0
    event = next(event for event in cli("audit", site, "--json").json if event["action"] == "forget")
    with Gallery(site) as gallery:
        receipt = gallery.receipt(event["id"])
    assert f"receipt {receipt.id}" in ran.out and receipt.tracklets == [1, 2] and len(receipt.sources) == 2


def test_forget_asks_first_and_goes_by_age_person_or_source(site, crops, cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert cli("forget", site, "--tracklet", 1).status == 2
    for age in ("30", "-400d"):
        assert cli("forget", site, "--older-than", age, "--yes").status == 2
    cli("index", site, crops / "hall" / "t3", "--start", "2020-01-01 10:00")
    cli("forget", site, "--older-than", "30d", "--yes")
    cli("forget", site, "--person", cli("people", site, "--json").json[0]["id"], "--yes")
    cli("forget", site, "--source", crops / "yard", "--yes")
    assert [t["id"] for t in cli("list", site, "--json").json] == [2, 3]


@pytest.mark.parametrize("indexed", ["real", "links"])
@pytest.mark.parametrize("named", ["real", "links", "links/hall", "real/hall/t0"])
def test_a_source_is_found_behind_links(tmp_path, indexed, named):
    save_frames(tmp_path / "real" / "hall" / "t0", walk(0, length=1))
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "hall").symlink_to(tmp_path / "real" / "hall")
    resight.index(gallery := Gallery(), tmp_path / indexed)
    assert len(gallery.plan_erasure(source=tmp_path / named).tracklets) == 1


@pytest.mark.parametrize("exact_up_to", [10_000, 50])
@pytest.mark.usefixtures("usual_points")
def test_every_near_match_is_listed(monkeypatch, exact_up_to):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", exact_up_to)
    monkeypatch.setattr(vector_index, "SEGMENT", 64)
    with filled(people_vectors(100, 2, seed=1)) as gallery:
        for n, vector in enumerate(people_vectors(1, 504, cast=0)[0]):
            gallery.add(vector, camera=f"c{n % 2}")
        assert [t.id for t in gallery.plan_erasure([201]).staying] == list(range(202, 705))


def test_a_scrap_at_the_same_place_and_moment_is_a_near_match(tmp_path):
    walks = [Walk(0, 0, 2, 8, 100), Walk(4, 2, 2.4, 100, 110), Walk(5, 1, 3, 300, 300)]
    video = record(tmp_path / "a.mp4", walks)
    resight.index(gallery := Gallery(), video, boxes=video.with_suffix(".txt"))
    assert [t.key for t in gallery.plan_erasure([1]).staying] == ["5"]


def test_retention_keeps_no_path_or_box_and_never_claims_the_erased_hours(tmp_path, cli):
    days = {"old": datetime.now(UTC) - timedelta(40), "new": datetime.now(UTC) - timedelta(1)}
    for person, (folder, day) in enumerate(days.items()):
        record(
            tmp_path / "v" / f"{folder}-files" / f"gate_{day:%Y%m%dT%H%M%SZ}.mp4", [Walk(person, 0, 2), Walk(5, 2, 4)]
        )
    for box_file in tmp_path.glob("v/*/*.txt"):
        box_file.rename(tmp_path / "v" / box_file.name)
    cli("index", "g", "v", "--boxes", "v", "--camera", "gate")
    cli("forget", "g", "--tracklet", next(t["id"] for t in cli("list", "g", "--json").json if t["key"] == "1"), "--yes")
    cli("forget", "g", "--older-than", "30d", "--yes")
    assert b"old-files" not in on_disk(tmp_path / "g")
    assert cli("index", "g", "v", "--boxes", "v", "--json").json["expired"]
    with Gallery(tmp_path / "g") as gallery:
        assert keys(gallery) == [2, 6] and not gallery._store.value("SELECT count(*) FROM tombstones")
        asked = gallery.tracklets()[0].id
    found = cli("search", "g", asked, "--json").json
    assert "1 video" in found["searched"][0] and "retention" in found["left_out"][0]
    assert cli("search", "g", asked, "--before", "35d").out.startswith("Nothing was searched")


def test_retention_without_a_time_keeps_only_a_digest(tmp_path):
    video = record(tmp_path / "secret-name.mp4", [Walk(0, 0, 2)])
    with Gallery(tmp_path / "g") as gallery:
        resight.index(gallery, video, boxes=video.with_suffix(".txt"), camera="gate")
        gallery.forget(gallery.plan_erasure(older_than=timedelta()))
        assert resight.index(gallery, video, boxes=video.with_suffix(".txt"), redo=True).added == 0
    assert b"secret-name" not in on_disk(tmp_path / "g")


def test_many_unread_files_are_one_line(site, tmp_path, cli):
    (tmp_path / "bad").mkdir()
    for n in range(30):
        (tmp_path / "bad" / f"{n}.mp4").write_bytes(b"not a video")
    cli("index", site, "bad")
    [line] = cli("search", site, 1, "--json").json["left_out"]
    assert line.startswith("30 files could not be read, such as")
