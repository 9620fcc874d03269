import numpy as np
import pytest
import torch
from helpers import scene
from PIL import Image
from scipy.io import savemat

import resight
from resight.footage.boxes import Detections, iou
from resight.models.pyramid_detector import Cells
from resight.studies.train_detector import read_recipe
from resight.training.detection.batches import batch_maker
from resight.training.detection.labels import labelled
from resight.training.detection.objective import assign
from resight.training.detection.recipe import PictureSet
from resight.training.detection.scenes import SceneMaker

RECIPE = """
pretrained = false
epochs = 1
steps = 2
scenes = 2
int8 = false
settings = {sure = 0.45}

[[sets]]
name = "drawn"
pictures = "images/*.png"
terms = "none"
share = 1
people = [0]
"""
OWN = {"name": "drawn", "pictures": "images/*.png", "terms": "none", "share": 1, "people": [0]}


@pytest.fixture
def pictures(tmp_path):
    """One picture with a white figure at 96,32 to 160,160, and a Roboflow copy of it."""
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    pixels = np.zeros_like(scene([]))
    pixels[32:160, 96:160] = 255
    for name in ("a.rf.1", "a.rf.2"):
        Image.fromarray(pixels).save(tmp_path / "images" / f"{name}.png")
        (tmp_path / "labels" / f"{name}.txt").write_text(f"0 {1 / 3} 0.5 {1 / 6} {2 / 3}\n2 0.9 0.5 0.1 0.1\n")
    return tmp_path


def test_own_labels_and_the_teachers_are_weighed_and_the_teacher_is_asked_once(pictures):
    boxes, calls = np.array([[200, 10, 240, 110], [98, 34, 158, 158], [300, 10, 340, 110.0]]), []

    def teacher(pixels, scale):
        calls.append(scale)
        return Detections(boxes, np.array([0.95, 0.6, 0.5]))

    for _ in range(2):
        [found] = labelled(pictures, PictureSet(**OWN, teacher_pixels=192 * 96), teacher, pictures / "cache.jsonl")
        assert (found.people.tolist(), found.doubtful.tolist(), calls) == (
            boxes[:2].tolist(),
            boxes[2:].tolist(),
            [0.5],
        )
    savemat(pictures / "a.rf.1.mat", {"loc": [[320, 20], [20, 20]]})
    crowd = PictureSet(**OWN | {"people": []}, teacher_pixels=1, heads="../{stem}.mat")
    [found] = labelled(pictures, crowd, teacher, pictures / "cache.jsonl")
    assert found.people.tolist() == boxes[2:].tolist() and found.doubtful[-1].tolist() == [0, 10, 40, 105]


def test_a_scenes_boxes_follow_its_pixels(pictures):
    make, checked = SceneMaker([labelled(pictures, PictureSet(**OWN), None, pictures)], [1], []), 0
    for seed in range(20):
        drawn = make(256, 192, np.random.default_rng(seed))
        bright = np.asarray(drawn.image.convert("L")) > 80
        for left, top, right, bottom in drawn.people.round().astype(int):
            assert bright[top:bottom, left:right].mean() > 0.85
            checked += 1
        for left, top, right, bottom in np.vstack([drawn.people, drawn.doubtful]).round().astype(int):
            bright[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = False
        assert bright.mean() < 0.01
    assert checked > 20


def test_helpers_draw_the_same_batch(pictures):
    make, batches = SceneMaker([labelled(pictures, PictureSet(**OWN), None, pictures)], [1], []), []
    for helpers in (0, 1):
        with batch_maker(make, helpers) as make_batch:
            batches.append(make_batch(96, 64, np.random.default_rng(0).spawn(6)))
    assert batches[0].pixels.shape == (6, 64, 96, 3) and batches[0].people.any()
    assert all(np.array_equal(alone, helped) for alone, helped in zip(*batches, strict=True))


def test_each_cell_learns_its_own_person_and_a_doubtful_one_is_not_punished():
    people, doubtful = torch.tensor([[0.0, 0, 20, 60], [10, 0, 30, 60]]), torch.tensor([[100.0, 0, 120, 60]])
    boxes = torch.cat([people + 1, doubtful, doubtful.repeat(5, 1) + 100])
    centres = torch.tensor([[12.0, 30], [18, 30], [110, 30], *[[210, 130]] * 5])
    # In a batch, this scene's boxes are filled up with an empty one, beside a scene that has nobody.
    batch = [torch.stack([torch.cat([b, torch.zeros(1, 4)]), torch.zeros(len(b) + 1, 4)]) for b in (people, doubtful)]
    found = assign(Cells(boxes.expand(2, -1, -1), torch.zeros(2, 8), centres), *batch)
    (quality, nothing), (targets, _), (counted, everywhere) = found
    assert not nothing.any() and everywhere.all()
    np.testing.assert_allclose(quality, [*iou(people.numpy(), boxes[:2].numpy()).diagonal(), *[0] * 6], atol=1e-5)
    assert torch.equal(targets[:2], people) and counted.tolist() == [True, True, False, *[True] * 5]


def test_a_trained_detector_loads_and_runs_at_any_size(pictures, cli):
    (pictures / "recipe.toml").write_text(RECIPE)
    assert cli("train-detector", pictures, "--out", "run", "--recipe", "recipe.toml").status == 0
    detector = resight.load_detector(pictures / "run")
    assert detector.settings.sure == 0.45
    assert [len(detector.network(scene([], size))) for size in ((64, 32), (100, 200))] == [42, 588]


def test_a_faulty_recipe_names_the_set_and_the_setting(pictures):
    (pictures / "recipe.toml").write_text(RECIPE.replace("share =", "shares ="))
    with pytest.raises(resight.ResightError, match=r"shares, in \[\[sets\]\] number 1: no such setting"):
        read_recipe(pictures / "recipe.toml")
