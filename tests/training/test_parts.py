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
from resight.training.cache import cached
from resight.training.losses import triplet_loss
from resight.training.recipe import Recipe, load_recipe
from resight.training.sampler import identity_batches
from resight.training.schedule import learning_rate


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


def test_a_recipe_as_windows_saves_it(tmp_path):
    (tmp_path / "r.toml").write_bytes(b"\xef\xbb\xbfepochs = 3\r\n\r\n[model]\r\ngam = 'off'\r\n")
    assert load_recipe(tmp_path / "r.toml", ["model.pwam=off"]) == Recipe(
        epochs=3, model=FCFNetSettings(gam="off", pwam="off")
    )


@pytest.mark.parametrize(
    ("change", "message"), [("epoch=3", "no such setting"), ("rate=-1", "rate"), ("x", "KEY=VALUE")]
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(ResightError, match=message):
        load_recipe("fcfnet", [change])


def test_the_cache_notices_changed_data_and_checks_space(tmp_path, monkeypatch):
    root = make_dataset(tmp_path / "data")
    before = cached(load_dataset(root, "all"), FCFNetSettings())
    moved = cached(load_dataset(shutil.copytree(root, tmp_path / "copy"), "all"), FCFNetSettings())
    save_frames(root / "0" / "hall" / "t0", walk(7, length=1))
    after = cached(load_dataset(root, "all"), FCFNetSettings())
    assert before.fingerprint == moved.fingerprint != after.fingerprint
    assert np.array_equal(after.pixels[0], walk(7)[0])
    usage = shutil.disk_usage(tmp_path)._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ResightError, match="are free"):
        cached(load_dataset(root, 1), FCFNetSettings())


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
