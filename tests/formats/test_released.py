"""What each released format wrote, from drawn figures, must open whole. Never make these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import walk

import resight


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_gallery_and_its_model_open_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    expected = json.loads(archive.with_suffix(".json").read_text())
    with resight.Gallery(tmp_path, create=False) as gallery:
        assert [t.to_json() for t in gallery.tracklets()] == expected["tracklets"]
        assert gallery.search(1)[0].confirmed and len(gallery.store.boxes(1)) == 4 and gallery.store.crops(3)
        assert [event["action"] for event in gallery.audit()] == ["confirm", "forget", "search"]
        model = resight.load_model(gallery.store.model_folder())
        np.testing.assert_allclose(model.embed([walk(0)])[0], expected["descriptor"], atol=0.02)
        gallery.reembed(None)
        assert gallery.add(walk(3), camera="yard").id == 5
