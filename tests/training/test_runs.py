import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, TINY_VIT, make_dataset, walk

import resight
from resight.datasets import load_dataset
from resight.embedding.config import read_config
from resight.training import loop, pruning
from resight.training.cache import cached
from resight.training.checkpoint import seconds_between
from resight.training.objectives.clips import ClipObjective
from resight.training.recipe import load_recipe
from resight.training.stages import Stages, stage_recipes


def run_stages(root, checkpoints, *changes, recipe="fcfnet-small", size=TINY):
    dataset = load_dataset(root)
    recipe = load_recipe(recipe, [*size, "epochs=4", *changes]).fitted_to(dataset)
    return Stages(cached(dataset, recipe.model.input), checkpoints, loop.start_accelerator()).run(recipe).state_dict()


def interfere(monkeypatch, steps, action):
    """Checkpoint at every step, and put `action` in place of the loss at the given calls."""
    forward, calls = ClipObjective.forward, iter(range(1000))
    monkeypatch.setattr(loop, "seconds_between", lambda _: -1)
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
    monkeypatch.delattr(pruning, "quality_scores")  # the frames are scored only once
    resumed = run_stages(dataset, tmp_path / "b", "average=0.5")
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


def test_look_alike_batches_and_centres_resume_exactly(dataset, tmp_path, monkeypatch):
    changes = {"recipe": "dinov2", "size": [*TINY_VIT, "people=2", "look_alikes=1", "frozen_blocks=1"]}
    unbroken = run_stages(dataset, tmp_path / "a", **changes)
    interfere(monkeypatch, {2}, interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_stages(dataset, tmp_path / "b", **changes)
    resumed = run_stages(dataset, tmp_path / "b", **changes)
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mapped files")
def test_a_resumed_checkpoint_is_not_left_mapped(tmp_path):
    from resight.training.checkpoint import load_checkpoint, save_checkpoint

    layer = torch.nn.Linear(2, 2)
    optimiser = torch.optim.Adam(layer.parameters())
    layer(torch.ones(2)).sum().backward()
    optimiser.step()
    save_checkpoint(tmp_path / "state", layer, optimiser, [1.0])
    assert load_checkpoint(tmp_path / "state", layer, optimiser) == [1.0]
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()


def test_a_large_checkpoint_is_written_less_often(tmp_path):
    assert seconds_between(tmp_path / "state") == 30
    with (tmp_path / "state").open("wb") as file:
        file.truncate(703_000_000)
    assert 300 < seconds_between(tmp_path / "state") < 600


def test_stage_two_settings_leave_stage_one_shared_and_unshifted():
    changes = ["late_shift=true", "window_loss=1", "localiser_rate=1", "gam_start=0.9", "pwam_place=beside"]
    first, second = stage_recipes(load_recipe("fcfnet", ["shift=2", *changes]))
    assert first == stage_recipes(load_recipe("fcfnet"))[0] and second.augment.shift == 2


def test_the_window_loss_alone_moves_gam_when_asked_to(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(ClipObjective, "_loss", lambda _, features, labels: (0 * features.sum(), [None]))
    for weight in (0, 1):
        weights = run_stages(dataset, tmp_path, "epochs=1", "prune=0", "pwam=off", f"window_loss={weight}")
        assert weights["network.gam.offsets.weight"].any() == bool(weight)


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


def test_a_run_begun_before_a_setting_existed_is_the_same_run(dataset, trained, tmp_path):
    record = json.loads((trained / "run.json").read_text())
    del record["window_loss"], record["model"]["gam_start"]
    (tmp_path / "run.json").write_text(json.dumps(record))
    shutil.copy(trained / "config.json", tmp_path)
    assert resight.train(dataset, tmp_path, changes=TINY) == tmp_path
    with pytest.raises(resight.ResightError, match=r"gam_start: 1\S* -> 0\.9"):
        resight.train(dataset, tmp_path, changes=[*TINY, "gam_start=0.9"])


def test_a_folder_of_other_files_is_not_trained_into(dataset, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(resight.ResightError, match="other files"):
        resight.train(dataset, tmp_path, changes=TINY)


def test_three_oddly_numbered_people_fine_tune_the_bundled_model(tmp_path, cli, model):
    root = make_dataset(tmp_path / "data", [3, 70, 9001])
    changes = ["--set=epochs=1", "--set=rate_decay=0.5"]
    ran = cli("train", root, "--from", "bundled", "--split", "all", *changes, "--device", "cpu", "--out", "run")
    run = json.loads((tmp_path / "run/run.json").read_text())
    assert (run["frozen_blocks"], run["rate_decay"]) == (2, 0.5)
    assert ran.status == 0 and "all 3 people" in ran.err and "Training on the CPU" in ran.err
    tuned = resight.load_model(tmp_path / "run")
    assert [t.dataset for t in tuned.config.trained_on] == ["Market-1501", "data"]
    assert tuned.config.id != model.config.id
    assert np.vdot(tuned.embed([walk(0)]), model.embed([walk(0)])) > 0.9


def test_fine_tuning_may_change_the_frames_size_and_nothing_else(tmp_path, model):
    root, brief = make_dataset(tmp_path / "data", [1, 2, 3]), ["epochs=1", "rate=1e-9"]
    with pytest.raises(resight.ResightError, match="changes only its size"):
        resight.train(root, tmp_path / "shallow", start_from="bundled", changes=[*brief, "depth=9"])
    folder = resight.train(root, tmp_path / "run", split="all", start_from="bundled", changes=[*brief, "width=56"])
    narrow, people = resight.load_model(folder), [walk(n) for n in range(3)]
    assert narrow.config.architecture.width == 56
    cosines = narrow.embed(people) @ model.embed(people).T
    assert cosines.argmax(1).tolist() == [0, 1, 2] and cosines.diagonal().min() > 0.8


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
