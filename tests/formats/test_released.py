"""What each released format wrote, from drawn figures, must open whole. Never make these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import walk

import resight

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_gallery_and_its_model_open_whole(number, tmp_path):
    shutil.unpack_archive(FOLDER / f"{number}.zip", tmp_path)
    expected = json.loads((FOLDER / f"{number}.json").read_text())
    with resight.Gallery(tmp_path, create=False) as gallery:
        found = [t.to_json() for t in gallery.tracklets()]
        assert [{name: t[name] for name in expected["tracklets"][0]} for t in found] == expected["tracklets"]
        assert [event["action"] for event in gallery.audit()] == expected.get("audit", ["confirm", "forget"])
        assert gallery.search(1)[0].confirmed and len(gallery.boxes(1)) == 4 and gallery.crops(3)
        np.testing.assert_allclose(gallery.model.embed([walk(0)])[0], expected["descriptor"], atol=0.02)
        gallery.reembed(None)
        assert gallery.add(walk(3), camera="yard").id == expected.get("next", 5)


def test_format_2_keeps_cases_areas_and_receipts(tmp_path):
    shutil.unpack_archive(FOLDER / "2.zip", tmp_path)
    with resight.Gallery(tmp_path, create=False) as gallery:
        case = gallery.cases.get("Red top")
        assert (case.confirmed, case.rejected, case.notes[0].text) == ([1, 2], [3], "Seen twice.")
        assert [t.id for t in gallery.browse(resight.Filter(area="door"))] == [1]
        erasure = [event["id"] for event in gallery.audit() if event["action"] == "forget"][-1]
        assert gallery.receipt(erasure).sources[0].start == 1.6 and gallery.recordings.horizon.year < 2026


def test_model_format_3_keeps_its_operating_points(tmp_path):
    shutil.unpack_archive(FOLDER / "2.zip", tmp_path)
    [model] = (tmp_path / "models").iterdir()
    shutil.copy(FOLDER / "3.config.json", model / "config.json")
    with resight.Gallery(tmp_path, create=False) as gallery:
        assert gallery.config.points.even == 0.9 and gallery.config.trained_on[-1].is_gallery
        assert gallery.search(walk(0))
