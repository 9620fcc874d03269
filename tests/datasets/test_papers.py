"""The papers' datasets, as trees of empty files around the real tables."""

import shutil

import pytest
from scipy.io import loadmat

from resight import ResightError
from resight.datasets import load_dataset


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def test_mars_has_the_published_counts_under_its_three_protocols(real_data, tmp_path):
    shutil.copytree(real_data / "protocols" / "mars-info", tmp_path / "info")
    with pytest.raises(ResightError, match=r"train_name\.txt is missing.*MARS-evaluation"):
        load_dataset(tmp_path)
    for half, frames in (("train", 509_914), ("test", 681_089)):
        (tmp_path / f"bbox_{half}").mkdir()
        (tmp_path / "info" / f"{half}_name.txt").write_text("".join(f"0001C1F{n}.jpg\r\n" for n in range(frames)))
    mars = load_dataset(tmp_path)
    assert (len(mars.train), len({t.person for t in mars.train})) == (8298, 625)
    assert mars.train[0].images[0] == str(tmp_path / "bbox_train" / "0001" / "0001C1F0.jpg")
    sizes = {name: (len(p.queries), len(p.gallery), p.trapezoid) for name, p in mars.protocols.items()}
    assert sizes == {"official": (1980, 11310, True), "full": (1980, 11310, False), "reduced": (1980, 9330, False)}
    reduced = mars.protocols["reduced"]
    held = {(t.person, t.camera) for t in reduced.gallery}
    assert sum(any((q.person, c) in held for c in "123456" if c != q.camera) for q in reduced.queries) == 1840


def test_ilids_splits_are_positions_in_the_sorted_folders(real_data, tmp_path):
    numbers = [n for n in range(1, 320) if n % 16]
    for camera in ("cam1", "cam2"):
        for n in numbers:
            touch(tmp_path / "i-LIDS-VID" / "sequences" / camera / f"person{n:03}" / "1.png")
    with pytest.raises(ResightError, match=r"ilidsvid\.mat is missing"):
        load_dataset(tmp_path)
    (tmp_path / "train-test people splits").mkdir()
    table = shutil.copy(real_data / "protocols/train_test_splits_ilidsvid.mat", tmp_path / "train-test people splits")
    for root in (tmp_path, tmp_path / "i-LIDS-VID"):
        queries = load_dataset(root, 4).protocol()[1].queries
        assert {int(t.person) for t in queries} == {numbers[i - 1] for i in loadmat(table)["ls_set"][4, :150]}
        assert {t.camera for t in queries} == {"cam1"}


@pytest.fixture(scope="module")
def prid(tmp_path_factory):
    root = tmp_path_factory.mktemp("prid")
    for camera, people in (("cam_a", 205), ("cam_b", 210)):
        for n in range(1, people + 1):
            for frame in range(1, 28 if n > 22 else 3):
                touch(root / "multi_shot" / camera / f"person_{n:04}" / f"{frame}.png")
    return root


def test_prid_needs_no_split_file_and_names_its_split(prid):
    for protocol, half in (("200", 100), ("178", 89)):
        data = load_dataset(prid, 0, protocol)
        queries = data.protocol()[1].queries
        assert (len(data.train), len(queries), data.split_origin) == (2 * half, half, "seeded random halves")
        assert not {t.person for t in queries} & {t.person for t in data.train}


def test_prid_178_takes_the_official_splits_where_they_are(prid, real_data, tmp_path):
    (tmp_path / "multi_shot").symlink_to(prid / "multi_shot")
    table = shutil.copy(real_data / "protocols/train_test_splits_prid.mat", tmp_path)
    data = load_dataset(tmp_path, 2, "178")
    assert data.split_origin == "official"
    assert {int(t.person) - 22 for t in data.protocol()[1].queries} == set(loadmat(table)["ls_set"][2, :89])


def test_duke_reads_both_spellings_and_every_frame(tmp_path):
    for part in ("train", "query", "gallery"):
        for name in ("0001_C6_F0010_X30823.jpg", "0001C6F0002X30815.jpg"):
            touch(tmp_path / part / "0001" / "0007" / name)
    [tracklet] = load_dataset(tmp_path).train
    assert (tracklet.camera, tracklet.frames) == ("6", 2) and "F0002" in tracklet.images[0]
