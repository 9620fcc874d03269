import numpy as np
import onnx
import pytest
import torch
from helpers import TINY_VIT, make_dataset, walk

import resight
from resight.datasets import load_dataset
from resight.models.families import build_network
from resight.models.fcfnet import vit
from resight.models.fcfnet.backbone import Maps
from resight.training.cache import blank, cached
from resight.training.loop import start_accelerator
from resight.training.objectives import objective_for
from resight.training.recipe import load_recipe
from resight.training.stages import Stages


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    """A small DINOv2, in the place of the published one."""
    from transformers import Dinov2Config, Dinov2Model

    theirs = Dinov2Model(Dinov2Config(hidden_size=384, num_attention_heads=6, num_hidden_layers=2)).eval()
    for parameter in theirs.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    theirs.save_pretrained(tmp_path)
    monkeypatch.setattr(vit, "try_to_load_from_cache", lambda *_: str(tmp_path / "model.safetensors"))
    return theirs


def test_published_weights_give_the_tokens_that_transformers_gives(theirs):
    ours = build_network(load_recipe("dinov2", TINY_VIT).model, pretrained=True).eval()
    frames = torch.randn(2, 3, 84, 42)
    maps, tokens = ours.back(ours.middle(ours.front(Maps(frames)))), theirs(frames).last_hidden_state
    torch.testing.assert_close(maps.token, tokens[:, :1], atol=1e-4, rtol=0)
    torch.testing.assert_close(maps.grid.permute(0, 2, 3, 1), tokens[:, 1:].view(2, 6, 3, 384), atol=1e-4, rtol=0)


def test_rewinding_takes_the_backbone_part_of_the_way_back_and_leaves_the_head(theirs, dataset, tmp_path):
    short = [*TINY_VIT, "pretrained=true", "frozen_blocks=1", "rate=1e-2"]
    recipes = [
        load_recipe("dinov2", [*short, f"rewind={share}"]).fitted_to(load_dataset(dataset)) for share in (0, 0.3)
    ]
    stages = Stages(cached(load_dataset(dataset), recipes[0].model.input), tmp_path / "run", start_accelerator("cpu"))
    trained, rewound = (stages.run(recipe).network for recipe in recipes)
    start, (before, after) = theirs.layernorm.weight, (network.back.norm.weight for network in (trained, rewound))
    assert (before - start).abs().max() > 1e-3
    torch.testing.assert_close(after - start, 0.7 * (before - start))
    torch.testing.assert_close(rewound.main_head.state_dict(), trained.main_head.state_dict())


def test_the_first_blocks_are_frozen_and_rates_fall_towards_them(dataset):
    recipe = load_recipe("dinov2")
    with torch.device("meta"):
        objective = objective_for(build_network(recipe.model), recipe, blank(load_dataset(dataset), recipe.model.input))
    shares = [recipe.rate_share(name) for name, p in objective.named_parameters() if p.requires_grad]
    assert list(dict.fromkeys(shares)) == pytest.approx([0.85**n for n in range(9, -1, -1)])
    assert not any(p.requires_grad for p in objective.network.front.parameters())


def test_gam_and_pwam_fit_on_a_transformer():
    network = build_network(load_recipe("dinov2", [*TINY_VIT, "gam=learned", "pwam=learned"]).model).eval()
    assert network.describe(network.encode(torch.rand(2, 3, 84, 42))[None]).shape == (1, (4 + 3) * 128)


def test_a_look_alike_batch_holds_the_people_with_the_nearest_centres(dataset):
    recipe = load_recipe("dinov2", [*TINY_VIT, "people=2", "look_alikes=1"])
    objective = objective_for(build_network(recipe.model), recipe, blank(load_dataset(dataset), recipe.model.input))
    batch, rng, [centres] = np.array([0, 1, 2, 3]), np.random.default_rng(0), objective.classifiers
    assert objective.load(batch, rng).labels.tolist() == [0, 0, 1, 1]
    axes = torch.eye(512)
    centres.move(torch.stack([axes[0], axes[1], axes[0] + axes[2]]), torch.arange(3))
    assert objective.load(batch, rng).labels.tolist() == [0, 0, 2, 2]
    centres.move(3 * axes[3:4], torch.tensor([0]))
    assert centres.centres[:2, :4].tolist() == [pytest.approx([0.5**0.5, 0, 0, 0.5**0.5]), [0, 1, 0, 0]]


def test_it_exports_int8_that_agrees_with_float_in_any_batch_and_loads_offline(tmp_path, monkeypatch):
    monkeypatch.delattr(vit, "published_weights")
    root = make_dataset(tmp_path / "data", length=3)
    folder = resight.train(root, tmp_path / "run", recipe="dinov2", changes=TINY_VIT)
    assert "MatMulInteger" in {node.op_type for node in onnx.load(folder / "frames.int8.onnx").graph.node}
    clips, model = [walk(person) for person in range(4)], resight.load_model(folder, device="cpu")
    exact, tuned = resight.load_model(folder, precision="float").embed(clips), model.embed(clips)
    assert np.linalg.norm(exact - tuned, axis=1).max() < np.linalg.norm(exact[0] - exact[1:], axis=1).min() / 5
    np.testing.assert_allclose(model.describe(clips)[0].vector, model.describe(clips[:1])[0].vector, atol=1e-6)
