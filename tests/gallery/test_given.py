"""A caller's own tracker, and the small promises of `search`."""

import csv
import io
import json
import os
import shutil

import numpy as np
import pytest
from footage_of import Walk, erase, figure, record
from helpers import filled, people_vectors, scene, walk
from PIL import Image

import resight
from resight import Gallery, ResightError, SeveralPeople
from resight.embedding.config import BUNDLED


def rows(first, last):
    return [[n, n / 5, 10 * n, 32, 10 * n + 64, 160] for n in range(first, last)]


def test_a_tracklet_is_added_with_its_boxes_and_extended_by_its_key(tmp_path):
    video, gallery = record(tmp_path / "a.mp4", [Walk(0, 0, 2)]), Gallery()
    known = {"camera": "gate", "key": "7"}
    first = gallery.add(walk(0), started_at="2026-03-14 09:00Z", boxes=rows(0, 4), source=video, **known)
    gallery.add(walk(1), camera="yard", key="7")
    longer = gallery.extend(walk(0, length=6, first=4), boxes=rows(4, 10), ended_at="2026-03-14 09:00:30Z", **known)
    assert (longer.id, longer.frames, longer.start, longer.end, longer.source) == (first.id, 10, 0, 1.8, str(video))
    assert gallery.boxes(1).rows.tolist() == rows(0, 10) and len(gallery.crops(1)) == 8
    assert gallery.recordings.video_of(1) == str(video)
    assert [hit.tracklet.id for hit in gallery.search(walk(0), after="2026-03-14 09:00:20Z")] == [1]
    for wrong in ({"boxes": rows(2, 5)}, {"boxes": [[1, 2, 3, 4]]}, {"ended_at": "2026-03-14 08:00Z"}):
        with pytest.raises(ResightError):
            gallery.extend(walk(0), **known, **wrong)
    assert gallery.tracklet(1) == longer
    erase(gallery, 1)
    with pytest.raises(ResightError, match="erased"):
        gallery.extend(walk(0), **known)


@pytest.mark.usefixtures("usual_points")
def test_a_query_with_its_camera_scores_as_a_tracklet_of_that_camera_does():
    vectors = people_vectors(30, 2, cast=1)
    with filled(vectors) as gallery:
        by_id, told, untold = (
            gallery.search(query, cameras=["c1"], **more)[0].score
            for query, more in ((1, {}), (vectors[0, 0], {"from_camera": "c0"}), (vectors[0, 0], {}))
        )
    assert told == pytest.approx(by_id) and untold < told - 0.02


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_a_descriptors_scale_does_not_matter(scale):
    vector, gallery = people_vectors(1, 1)[0, 0], Gallery()
    gallery.add(vector.astype(float) * scale, camera="gate")
    np.testing.assert_allclose(gallery.descriptors().vectors[0], vector, atol=1e-6)


def test_a_photo_of_a_scene_is_searched_for_the_person_in_it(site, tmp_path, detector):
    Image.fromarray(scene([(2, 20, 0), (1, 200, 0)])).save(tmp_path / "scene.png")
    with Gallery(site) as gallery:
        with pytest.raises(SeveralPeople):
            gallery.search(tmp_path / "scene.png")
        assert [gallery.search(str(tmp_path / "scene.png"), pick=n)[0].tracklet.key for n in (1, 2)] == ["t2", "t1"]


def test_two_people_on_screen_at_once_are_never_both_the_query(tmp_path):
    video = record(tmp_path / "a.mp4", [Walk(0, 0, 2, 8, 8), Walk(0, 0, 2, 200, 200)])
    video.with_suffix(".txt").write_text(video.with_suffix(".txt").read_text().replace(",1,201,", ",2,201,"))
    resight.index(gallery := Gallery(), video, boxes=video.with_suffix(".txt"))
    twins = gallery.search([figure(0)])
    assert [hit.grade for hit in twins] == ["possible"] * 2 and sum(hit.probability for hit in twins) < 1.001
    assert gallery.search(1)[0].probability < 1e-9


def test_a_model_that_differs_only_in_its_settings_is_another_model(site, crops, tmp_path):
    other = shutil.copytree(BUNDLED, tmp_path / "other")
    (other / "config.json").write_text(json.dumps(json.loads((other / "config.json").read_text()) | {"threshold": 0.7}))
    with Gallery(site) as gallery:
        with pytest.raises(ResightError, match="reembed"):
            resight.index(gallery, crops, model=other)
        gallery.reembed(other)
        assert gallery.config.threshold == gallery.model.config.threshold == 0.7
    assert len(list((site / "models").iterdir())) == 1


def test_csv_holds_every_match_unless_it_says_so(tmp_path, cli):
    filled([people_vectors(1, 26, cast=0)[0], *people_vectors(20, 1, seed=1)], tmp_path / "g").close()
    cli("case", "g", "thief", "--confirm", 1, "--confirm", 2)
    table = list(csv.DictReader(io.StringIO(cli("search", "g", 1, "--csv").out)))
    assert [row["confirmed"] for row in table] == ["True"] + ["False"] * 24
    assert "Raise --top" in cli("search", "g", 1, "--csv", "--top", 5).err


def test_find_filters_its_results_by_time(tmp_path, cli):
    video = record(tmp_path / "gate_20260314_090000.mp4", [Walk(0, 0, 2), Walk(1, 6, 8)])
    Image.fromarray(figure(0)).save("photo.png")
    found = cli(
        "find", "photo.png", video, "--boxes", video.with_suffix(".txt"), "--after", "2026-03-14 09:00:04", "--json"
    )
    assert [result["key"] for result in found.json["results"]] == ["2"]


def test_a_read_only_gallery_is_listed_and_searched_untouched(site, cli, monkeypatch):
    before = {path: path.stat().st_mtime_ns for path in [site, *site.rglob("*")]}
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # root may write anywhere
    assert len(cli("list", site, "--json").json) == 8 and cli("search", site, 1, "--json").json["results"][0]["id"] == 5
    assert "readonly" in cli("forget", site, "--tracklet", 1, "--yes").err
    assert before == {path: path.stat().st_mtime_ns for path in [site, *site.rglob("*")]}
