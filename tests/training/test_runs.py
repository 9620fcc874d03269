import shutil

import numpy as np
import pytest
import torch
from helpers import TINY, make_dataset, walk

import resight
from resight.datasets import load_dataset
from resight.embedding.config import read_config
from resight.training import loop
from resight.training.cache import cached
from resight.training.objectives import ClipObjective
from resight.training.recipe import load_recipe
from resight.training.stages import Stages


def run_stages(root, checkpoints, *changes):
    dataset = load_dataset(root)
    recipe = load_recipe("fcfnet-small", [*TINY, "epochs=4", *changes]).fitted_to(dataset)
    return Stages(cached(dataset, recipe.model), checkpoints, loop.start_accelerator()).run(recipe).state_dict()


def interfere(monkeypatch, steps, action):
    """Checkpoint at every step, and put `action` in place of the loss at the given calls."""
    forward, calls = ClipObjective.forward, iter(range(1000))
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    monkeypatch.setattr(
        ClipObjective, "forward", lambda *a: action(forward(*a)) if next(calls) in steps else forward(*a)
    )


def interrupt(_):
    raise KeyboardInterrupt


def test_a_run_interrupted_in_both_stages_ends_with_the_same_weights(dataset, tmp_path, monkeypatch):
    unbroken = run_stages(dataset, tmp_path / "a", "average=0.5")
    interfere(monkeypatch, {2, 7}, interrupt)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run_stages(dataset, tmp_path / "b", "average=0.5")
    resumed = run_stages(dataset, tmp_path / "b", "average=0.5")
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_checkpoint(dataset, tmp_path, monkeypatch):
    from safetensors.torch import load_file

    interfere(monkeypatch, {2}, lambda loss: loss * torch.nan)
    with pytest.raises(resight.ResightError, match="no longer finite"):
        run_stages(dataset, tmp_path)
    [saved] = map(load_file, tmp_path.glob("*.safetensors"))
    assert len(saved["losses"]) == 2 and all(value.isfinite().all() for value in saved.values())


def test_resuming_with_anything_changed_is_refused_with_the_difference(dataset, trained, tmp_path):
    with pytest.raises(resight.ResightError, match="epochs: 2 -> 3"):
        resight.train(dataset, trained, changes=[*TINY, "epochs=3"])
    with pytest.raises(resight.ResightError, match="split: 0 -> 1"):
        resight.train(dataset, trained, split=1, changes=TINY)
    with pytest.raises(resight.ResightError, match="dataset content"):
        resight.train(make_dataset(tmp_path), trained, changes=TINY)
    assert resight.train(dataset, trained, changes=TINY) == trained
    assert (trained / "loss.png").exists()


def test_a_folder_of_other_files_is_not_trained_into(dataset, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(resight.ResightError, match="other files"):
        resight.train(dataset, tmp_path, changes=TINY)


def test_three_oddly_numbered_people_fine_tune_the_bundled_model(tmp_path, cli, model):
    root = make_dataset(tmp_path / "data", [3, 70, 9001])
    ran = cli("train", root, "--from", "bundled", "--split", "all", "--set", "epochs=1", "--out", "run")
    assert ran.status == 0 and "all 3 people" in ran.err
    tuned = resight.load_model(tmp_path / "run")
    assert [t.dataset for t in tuned.config.trained_on] == ["Market-1501", "data"]
    assert tuned.config.id != model.config.id
    assert np.vdot(tuned.embed([walk(0)]), model.embed([walk(0)])) > 0.9


def test_one_camera_is_announced_before_training_and_scored_by_the_protocol_that_fits(tmp_path, cli, monkeypatch):
    root = make_dataset(tmp_path / "data", cameras=["hall"], tracklets=2)
    interfere(monkeypatch, {0}, interrupt)
    assert "leave-one-out" in cli("train", root, "--out", "run", *(f"--set={change}" for change in TINY)).err
    scores = cli("evaluate", root, "--json").json
    assert (scores["protocol"], scores["queries"], scores["rank1"]) == ("leave-one-out", 8, 100)
    assert cli("evaluate", root, "--protocol", "camera-pairs").status == 2


def test_evaluate_keeps_to_the_models_split_and_owns_up_to_overlap(dataset, trained, cli, tmp_path):
    renamed = shutil.copytree(dataset, tmp_path / "renamed")
    own = cli("evaluate", renamed, "--model", trained, "--json", "--report", "scores.html").json
    assert (own["split"], own["queries"], own["overlap"]) == (0, 6, None)
    assert "data:image/png" in (tmp_path / "scores.html").read_text()
    assert "trained on 3 of the 6" in cli("evaluate", renamed, "--model", trained, "--split", "all", "--rerank").out
    assert read_config(trained).policy_name == "paper (20% pruned, clips of 2)"
