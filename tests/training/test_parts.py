import os
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import make_dataset, save_frames, walk
from hypothesis import given, settings
from hypothesis import strategies as st

from resight import ResightError
from resight.datasets import load_dataset
from resight.models.settings import FCFNetSettings
from resight.training.augment import augment
from resight.training.cache import blank, cached
from resight.training.losses import contrastive_loss, siamese_loss, triplet_loss
from resight.training.recipe import Augment, Recipe, load_recipe
from resight.training.sampler import identity_batches
from resight.training.schedule import learning_rate

SPEC = FCFNetSettings().input


@pytest.mark.parametrize(("epoch", "rate"), [(0, 3.5e-6), (10, 3.5e-4), (35, 1.05e-4), (199, 8.505e-7)])
def test_the_papers_learning_rate(epoch, rate):
    assert learning_rate(load_recipe("fcfnet"), epoch) == pytest.approx(rate)


@pytest.mark.parametrize(("people", "batches"), [(100, 8), (150, 12)])
def test_an_epoch_of_prid_and_of_ilids(people, batches):
    assert len(identity_batches(np.arange(people).repeat(2), 12, 2, np.random.default_rng(0))) == batches


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=12), st.integers(2, 8), st.integers(2, 4))
def test_every_batch_has_equal_groups_of_different_people(counts, people, clips):
    labels = np.repeat(np.arange(len(counts)), counts)
    batches = identity_batches(labels, people, clips, np.random.default_rng(0))
    assert batches
    for batch in batches:
        assert list(Counter(labels[batch]).values()) == [clips] * min(people, len(counts))


def test_triplet_loss_takes_the_hardest_pairs_in_float32():
    vectors = torch.tensor([[0.0], [300], [400], [900]]).half()  # their squares overflow half precision
    with torch.autocast("cpu"):
        loss = triplet_loss(vectors, torch.tensor([0, 0, 1, 1]), 0.3)
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx((0 + 200.3 + 400.3 + 0) / 4)


def test_the_contrastive_loss_leaves_each_vector_itself_out():
    vectors, labels = torch.tensor([[2.0, 0], [1, 0], [0, 3], [0, 1]]), torch.tensor([0, 0, 1, 1])
    assert contrastive_loss(vectors, labels, 0.5).item() == pytest.approx(np.log(np.exp(2) + 2) - 2)


@pytest.mark.parametrize(("labels", "plain", "squared"), [([0, 0], 0.5, 0.25), ([0, 1], 1.5, 1.75)])
def test_the_siamese_loss_takes_the_distance_or_its_square(labels, plain, squared):
    pair = torch.tensor([[0, 0], [0.3, 0.4]])
    losses = [siamese_loss(pair, torch.tensor(labels), 2, square).item() for square in (False, True)]
    assert losses == pytest.approx([plain, squared])


def test_grey_and_low_resolution_views():
    pixels = np.random.default_rng(0).integers(256, size=(2, 2, 84, 42, 3), dtype=np.uint8)

    def view(**chances):
        return augment(pixels, Augment(mirror=0, erase=0, **chances), torch.zeros(3, 1, 1)).frames

    assert view(grey=1).std(1).max() < 1e-6 < view().std(1).mean()
    assert view(low_resolution=1).diff().abs().mean() < view().diff().abs().mean() / 5


def test_a_recipe_as_windows_saves_it(tmp_path):
    (tmp_path / "r.toml").write_bytes(b"\xef\xbb\xbfepochs = 3\r\n\r\n[model]\r\ngam = 'off'\r\n")
    assert load_recipe(tmp_path / "r.toml", ["model.pwam=off"]) == Recipe(
        epochs=3, model=FCFNetSettings(gam="off", pwam="off")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("epoch=3", "no such setting"),
        ("rate=-1", "rate"),
        ("x", "KEY=VALUE"),
        ("squared=true", "does not apply"),
        ("frozen_blocks=2", "does not apply"),
        ("class_token=true", "has no 'class_token'"),
        ("backbone=facebook/dinov2-small", "multiples of 14"),
        ("look_alikes=0.5", "centres"),
        ("window_loss=1", "shift"),
        ("remix=0.3", "need a teacher"),
    ],
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(ResightError, match=message):
        load_recipe("fcfnet", [change])


def test_the_cache_notices_changed_data_and_checks_space(tmp_path, monkeypatch):
    root = make_dataset(tmp_path / "data")
    before = cached(load_dataset(root, "all"), SPEC)
    moved = cached(load_dataset(shutil.copytree(root, tmp_path / "copy"), "all"), SPEC)
    save_frames(root / "0" / "hall" / "t0", walk(7, length=1))
    after = cached(load_dataset(root, "all"), SPEC)
    assert before.fingerprint == moved.fingerprint != after.fingerprint
    assert np.array_equal(after.pixels[0], walk(7)[0])
    usage = shutil.disk_usage(tmp_path)._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ResightError, match="are free"):
        cached(load_dataset(root, 1), SPEC)


def test_validation_reads_the_training_cache_and_a_plan_builds_none(tmp_path, monkeypatch):
    monkeypatch.setenv("RESIGHT_CACHE", str(tmp_path / "cache"))
    dataset = load_dataset(make_dataset(tmp_path / "data", "012345", length=2), "all")
    assert len(blank(dataset, SPEC).rows) == 12 and not list(tmp_path.glob("cache/*/*"))
    held = cached(dataset.for_validation(), SPEC)
    [file] = tmp_path.glob("cache/*/*.npy")
    built, whole = file.stat().st_mtime_ns, cached(dataset, SPEC)
    assert (
        file.stat().st_mtime_ns == built and blank(dataset, SPEC).fingerprint == whole.fingerprint != held.fingerprint
    )
    assert held.people == 4 and np.array_equal(held.pixels[held.rows[0]], walk(1, length=2))


def test_text_labels_map_the_same_in_every_process(tmp_path):
    root = make_dataset(tmp_path, ["ann", "Bo", "zoë", "p10", "p9"], length=1)
    code = (
        "import sys; from resight.datasets import *; print(ascii([t.person for t in load_dataset(sys.argv[1]).train]))"
    )
    runs = {
        subprocess.check_output([sys.executable, "-c", code, root], env=os.environ | {"PYTHONHASHSEED": s})
        for s in "12"
    }
    assert len(runs) == 1
