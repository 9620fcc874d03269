import numpy as np
import pytest
import torch
from helpers import TINY, make_dataset, save_frames, walk

import resight
from resight.datasets import load_dataset
from resight.models.families import build_network
from resight.studies.train import train_recipe
from resight.training.augment import remix
from resight.training.cache import cached
from resight.training.loop import start_accelerator
from resight.training.objectives import objective_for
from resight.training.recipe import load_recipe

STUDENT = [*TINY, "gam=off", "pwam=off", "prune=0", "policy=spread:4", "erase=0"]
SIZE_OF_BUNDLED = ["teacher=bundled", "stripes=4", "stripe_size=128"]


def small_model(folder, dataset, changes):
    recipe = load_recipe("fcfnet-small", [*STUDENT, *changes])
    return train_recipe(load_dataset(dataset), folder, recipe, start_accelerator(), shared=folder.parent)


def test_a_student_comes_to_give_its_teachers_descriptors_and_inherits_its_people(dataset, tmp_path):
    teacher = small_model(tmp_path / "teacher", make_dataset(tmp_path / "earlier", people="6789"), ["epochs=15"])
    changes = [f"teacher={teacher}", "seed=1", "epochs=40", "rate=3e-3", "shift=0", "colour=0", "blur=0"]
    student = resight.load_model(small_model(tmp_path / "student", dataset, changes))
    clips = [t.images for t in load_dataset(dataset).train]
    assert np.median((student.embed(clips) * resight.load_model(teacher).embed(clips)).sum(1)) > 0.6
    assert [run.dataset for run in student.config.trained_on] == ["earlier", dataset.name]


def test_half_of_a_batch_is_unlabelled_crops(dataset, tmp_path):
    save_frames(tmp_path / "crops", [np.full_like(frame, 7) for frame in walk(0)])
    data, changes = load_dataset(dataset), [*STUDENT, *SIZE_OF_BUNDLED, f"unlabelled={tmp_path / 'crops'}"]
    recipe = load_recipe("fcfnet-small", changes).fitted_to(data)
    objective = objective_for(build_network(recipe.model), recipe, cached(data, recipe.model.input))
    rng = np.random.default_rng(0)
    clips = objective.load(objective.epoch(rng)[0], rng).clips
    assert [bool((clip == 7).all()) for clip in clips] == [True, False] * (len(clips) // 2)


@pytest.mark.parametrize(
    ("changes", "message"), [(["teacher=bundled"], "values"), ([*SIZE_OF_BUNDLED, "unlabelled=."], "no pictures")]
)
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
