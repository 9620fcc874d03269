import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, crossing, make_dataset, save_frames, walk
from PIL import Image

import resight
from resight.datasets import load_dataset
from resight.embedding.weights import load_weights
from resight.frames.flow import yuv_and_flow
from resight.studies.embedded import Embedded
from resight.studies.reproduce import STUDIES, stitched, variant_recipe
from resight.training.stages import stage_recipes

SET_TINY = [f"--set={change}" for change in TINY]
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_fusion.py"


def test_every_variant_of_every_study_is_a_valid_recipe():
    for name, study in STUDIES.items():
        for row, variant in study["variants"].items():
            assert {*variant.get("join", []), variant.get("against", row)} <= study["variants"].keys()
            assert "join" in variant or variant_recipe(name, row)
            for dataset in variant.keys() - {"set", "join", "against"}:
                assert re.fullmatch(r"((-|[\d.]+\*?)/){5}", variant[dataset] + "/")


@pytest.mark.parametrize(("changes", "prune"), [([], 0), (["prune=30"], 30)])
def test_every_variant_of_modules_has_the_same_steps_and_pruning(changes, prune):
    plans = [stage_recipes(variant_recipe("modules", row, None, changes)) for row in STUDIES["modules"]["variants"]]
    assert len({(first, second.epochs, second.prune, second.second_stage) for first, second in plans}) == 1
    assert plans[0][1].prune == prune


def test_a_study_shares_its_stages_estimates_and_resumes(cli, dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("RESIGHT_CACHE", str(tmp_path / "cache"))
    rows = ["--only", "Baseline", "--only", "+PWAM1", "--only", "+PWAM2"]
    command = ["reproduce", "modules", dataset, "--out", "study", "--splits", 2, *rows, *SET_TINY]
    assert "on the CPU" in cli(*command, "--dry-run", "--device", "cpu").out
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    first = cli(*command)
    assert first.out.startswith("3 variants on 2 splits: about") and "| +PWAM2 |" in first.out and "±" in first.out
    assert len(list((tmp_path / "study" / "checkpoints").iterdir())) == 2 * 3
    monkeypatch.delattr("resight.training.estimate._epoch_seconds")  # nothing is left to time
    again = cli(*command)
    assert "about 0:00" in again.out and again.out.splitlines()[1:] == first.out.splitlines()[1:]
    record = json.loads((tmp_path / "study" / "modules.json").read_text())
    own, control = (np.mean([split["map"] for split in record["variants"][row]]) for row in ("+PWAM1", "Baseline"))
    assert len(record["variants"]["+PWAM1"]) == 2 and record["gains"]["+PWAM1"]["over"] == "Baseline"
    assert record["gains"]["+PWAM1"]["map"]["mean"] == pytest.approx(own - control)
    assert (tmp_path / "study" / "modules.png").exists()


def test_the_random_control_prunes_as_many_frames_without_a_scorer(cli, dataset, tmp_path):
    ran = cli("reproduce", "pruning", dataset, "--out", ".", "--splits", 1, "--only", "40% at random", *SET_TINY)
    assert "| 40% at random |" in ran.out and len(list(tmp_path.glob("checkpoints/*"))) == 1
    model, paths = resight.load_model(next(tmp_path.glob("models/*"))), sorted(dataset.glob("0/hall/t0/*"))
    forwards, backwards = model.describe([paths, paths[::-1]])
    assert len(forwards.frames) == 3
    assert [paths.index(f) for f in forwards.frames] == [paths[::-1].index(f) for f in backwards.frames]


def test_stitching_is_weighed_on_training_people_alone(tmp_path):
    data = load_dataset(make_dataset(tmp_path, people="0123456789", length=1))
    held = data.for_validation()
    trained, scored = ({t.person for t in side} for side in (held.train, held.protocol()[1].queries))
    assert not trained & scored and trained | scored == {t.person for t in data.train}
    part = Embedded(data.protocol()[1], np.ones((1, 1, 1)), np.ones((1, 1, 1)))
    for gains, weights in (([3, 1], [0.75, 0.25]), ([2, -1], [1, 0]), ([-1, 0], [0.5, 0.5])):
        assert stitched([part, part], gains).queries.ravel().tolist() == weights


def test_the_stitching_and_cross_dataset_studies_run_to_their_tables(cli, dataset, tmp_path):
    larger = make_dataset(tmp_path / "larger", people="0123456789", length=2)
    common = ["--out", "study", "--splits", 1]
    stitching = cli("reproduce", "fcfnet", larger, *common, "--only", "Weighted stitching", *SET_TINY)
    assert "| Weighted stitching |" in stitching.out and "training on 8 tracklets of 4 people" in stitching.err
    crossed = cli("reproduce", "cross-dataset", dataset, "--test-on", larger, *common, "--set=epochs=1")
    assert "to larger" in crossed.out
    assert json.loads((tmp_path / "study" / "cross-dataset.json").read_text())["variants"]["STFMM"][0]["queries"] == 10


def test_stfmm_trains_exports_indexes_and_explains_from_rgb_alone(cli, tmp_path, detector):
    root = make_dataset(tmp_path / "data")
    single, *_ = [save_frames(root / str(n) / "entrance" / "t0", walk(n, "entrance", 1)) for n in range(4)]
    assert cli("train", root, "--recipe", "stfmm", "--set", "epochs=1", "--out", "run").status == 0
    scored = cli("evaluate", root, "--model", "run", "--json").json
    assert (scored["policy"], scored["queries"]) == ("consecutive:128", 12)
    model = resight.load_model(tmp_path / "run")
    assert [views.shape for views in model.views([walk(0, length=1), walk(0, length=5)])] == [(16, 384)] * 2
    network = load_weights(model.folder, model.config).network
    for length in (1, 13):
        frames = torch.from_numpy(yuv_and_flow(np.stack(walk(1, length=length)))[:, 4:-4, 4:-4]).permute(0, 3, 1, 2)
        expected = torch.nn.functional.normalize(network.describe(network.encode(frames)[None])).detach()
        np.testing.assert_allclose(model.embed([walk(1, length=length)]), expected, atol=1e-4)
    assert cli("index", "g", root / "0", "--model", "run").status == 0
    assert len(cli("search", "g", single, "--json").json["results"]) == 2
    assert cli("explain", single, "--model", "run", "--out", "parts.png").status == 0
    video = crossing(tmp_path / "gate.mp4", 0)
    for boxes in (None, video.with_suffix(".txt")):
        resight.index(gallery := resight.Gallery(model=model), video, boxes=boxes)
        [tracklet], crops = gallery.tracklets(), gallery.crops(1)
        assert len(crops) == tracklet.frames == 40
        np.testing.assert_allclose(gallery.descriptors().vectors, model.embed([crops]), atol=1e-5)


def test_a_researchers_own_fusion_gets_ordered_clips(cli, dataset, tmp_path):
    changes = ["--set", f"fusion={EXAMPLE}:Recent", "--set", "gam=off", "--set", "pwam=off", "--set", "rate=0.05"]
    assert cli("train", dataset, "--out", "run", *SET_TINY, *changes).status == 0
    assert cli("evaluate", dataset, "--model", "run", "--json").json["queries"] == 6
    frames = [*walk(0, length=1), *walk(1, length=1)]
    forwards, backwards = resight.load_model(tmp_path / "run").embed([frames, frames[::-1]])
    assert np.abs(forwards - backwards).max() > 1e-5


@pytest.mark.parametrize("bundled", [True, False])
def test_explain_draws_a_picture(cli, dataset, trained, bundled):
    model = [] if bundled else ["--model", trained]
    assert cli("explain", dataset / "0" / "hall" / "t0", "--out", "why.png", *model).status == 0
    assert np.asarray(Image.open("why.png")).std() > 10
