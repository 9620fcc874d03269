import numpy as np
import pytest
from helpers import save_frames, walk

from resight import ResightError
from resight.datasets import load_dataset


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_ward(real_data):
    ward = load_dataset(real_data / "ward", 3)
    assert (len(ward.tracklets), sum(t.frames for t in ward.tracklets)) == (210, 4786)
    assert {int(t.person) for t in ward.train} == set(np.random.RandomState(3).permutation(np.arange(1, 71))[:35])


def test_own_folders_with_accents_spaces_and_litter(tmp_path):
    save_frames(tmp_path / "zoe\u0308" / "Lobby 2" / "t1", walk(0))
    touch(tmp_path, ".DS_Store", "zoe\u0308/Lobby 2/t1/._0001.jpg", "zoe\u0308/Lobby 2/t1/Thumbs.db")
    assert [(t.person, t.camera, t.frames) for t in load_dataset(tmp_path).tracklets] == [("zoë", "Lobby 2", 4)]


def test_market_as_its_archive_unpacks(tmp_path):
    root = tmp_path / "Market-1501-v15.09.15"
    touch(root / "bounding_box_train", "0002_c1s1_000451_03.jpg", "0002_c1s2_000551_01.jpg.jpg", "Thumbs.db")
    touch(root / "bounding_box_test", "-1_c1s1_000401_03.jpg", "0000_c1s1_000151_01.jpg", "0001_c2s1_001976_01.jpg")
    with pytest.raises(ResightError, match="query is missing"):
        load_dataset(tmp_path)
    touch(root / "query", "0001_c1s1_001051_00.jpg")
    market = load_dataset(tmp_path)
    assert [(t.person, t.frames) for t in market.train] == [("0002", 2)]
    assert [t.person for t in market.protocol()[1].gallery] == ["0000", "0001"]
    assert {t.person for t in load_dataset(tmp_path, "all").train} == {"0001", "0002"}


def test_viper(tmp_path):
    touch(tmp_path, "cam_a/000_45.bmp", "cam_b/000_180.bmp")
    assert [(t.person, t.camera) for t in load_dataset(tmp_path).tracklets] == [("000", "cam_a"), ("000", "cam_b")]
