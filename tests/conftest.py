import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import TINY, FigureDetector, make_dataset, save_frames, walk

import resight
from resight.cli import main
from resight.embedding.config import BUNDLED, read_config
from resight.embedding.points import OperatingPoints

os.environ.setdefault("OMP_NUM_THREADS", "1")  # before torch is imported: each core already runs its own tests


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ.setdefault("RESIGHT_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RESIGHT_DATA"):
        pytest.skip("RESIGHT_DATA is not set")
    return Path(os.environ["RESIGHT_DATA"]).resolve()


@pytest.fixture(scope="session")
def model():
    return resight.load_model()


@pytest.fixture(scope="session")
def _with_usual_points(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("usual"), read_config(BUNDLED)
    for name in config.files:
        shutil.copy(BUNDLED / name, folder)
    usual = config.model_copy(update={"threshold": 0.55, "points": OperatingPoints.around(0.55)})
    (folder / "config.json").write_text(usual.model_dump_json())
    return folder


@pytest.fixture
def usual_points(_with_usual_points, monkeypatch):
    """For made-up descriptors, whose cosines do not follow the bundled model's."""
    monkeypatch.setattr("resight.embedding.config.BUNDLED", _with_usual_points)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("dataset"), people="012345")


@pytest.fixture(scope="session")
def trained(dataset, tmp_path_factory):
    return resight.train(dataset, tmp_path_factory.mktemp("trained"), recipe="fcfnet", changes=TINY)


@pytest.fixture
def crops(tmp_path):
    """Four figures in two cameras: tracklets 1 to 4 in the hall, and the same as 5 to 8 in the yard."""
    for camera in ("hall", "yard"):
        for person in range(4):
            save_frames(tmp_path / "crops" / camera / f"t{person}", walk(person, camera))
    return tmp_path / "crops"


@pytest.fixture
def site(crops, tmp_path, model):
    resight.index(tmp_path / "site.gallery", [crops], model=model)
    return tmp_path / "site.gallery"


@pytest.fixture
def detector(monkeypatch):
    stand_in = FigureDetector()
    for module in ("resight.operating.analysis", "resight.footage.detector"):
        monkeypatch.setattr(f"{module}.load_detector", lambda *_: stand_in)
    return stand_in


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run
