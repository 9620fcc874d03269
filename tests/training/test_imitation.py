import numpy as np
import pytest
import torch
from helpers import TINY, save_frames, walk

import resight
from resight.datasets import load_dataset
from resight.models.families import build_network
from resight.studies.train import train_recipe
from resight.training.augment import remix
from resight.training.cache import cached
from resight.training.loop import start_accelerator
from resight.training.objectives import objective_for
from resight.training.recipe import load_recipe

STUDENT = [*TINY, "gam=off", "pwam=off", "prune=0", "policy=spread:4", "teacher=bundled", "erase=0"]
SAME_SIZE = ["stripes=4", "stripe_size=128"]


def test_a_student_comes_to_give_its_teachers_descriptors_and_inherits_its_terms(dataset, tmp_path, model):
    changes = [*STUDENT, *SAME_SIZE, "epochs=40", "rate=3e-3", "shift=0", "colour=0", "blur=0"]
    recipe = load_recipe("fcfnet-small", changes)
    folder = train_recipe(load_dataset(dataset), tmp_path / "run", recipe, start_accelerator(), shared=tmp_path)
    student = resight.load_model(folder)
    clips = [t.images for t in load_dataset(dataset).train]
    assert (student.embed(clips) * model.embed(clips)).sum(1).mean() > 0.4
    assert [run.dataset for run in student.config.trained_on] == ["Market-1501", dataset.name]


def test_half_of_a_batch_is_unlabelled_crops(dataset, tmp_path):
    save_frames(tmp_path / "crops", [np.full_like(frame, 7) for frame in walk(0)])
    data = load_dataset(dataset)
    recipe = load_recipe("fcfnet-small", [*STUDENT, *SAME_SIZE, f"unlabelled={tmp_path / 'crops'}"]).fitted_to(data)
    objective = objective_for(build_network(recipe.model), recipe, cached(data, recipe.model.input))
    rng = np.random.default_rng(0)
    clips = objective.load(objective.epoch(rng)[0], rng).clips
    assert [bool((clip == 7).all()) for clip in clips] == [True, False] * (len(clips) // 2)


@pytest.mark.parametrize(("changes", "message"), [([], "values"), ([*SAME_SIZE, "unlabelled=."], "no pictures")])
def test_a_teacher_or_a_folder_that_does_not_fit_is_named(dataset, tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(resight.ResightError, match=message):
        resight.train(dataset, "run", recipe="fcfnet-small", changes=[*STUDENT, *changes])


def test_a_remix_keeps_the_head_and_takes_anothers_legs_in_some_order_of_colours():
    clips = torch.arange(12.0).view(4, 1, 3, 1, 1).expand(4, 2, 3, 10, 4)
    mixed = remix(clips, 1)
    assert torch.equal(mixed[..., 0, :].sort(2).values, clips[..., 0, :])
    assert torch.equal(mixed[..., -1, :].sort(2).values, clips.roll(2, 0)[..., -1, :])
    assert torch.equal(mixed[:, 0], mixed[:, 1]) and torch.equal(remix(clips, 0), clips)
