import json
import shutil

import numpy as np
import onnx
import pytest
import torch
from helpers import save_frames, walk

import resight
from resight.embedding.config import BUNDLED
from resight.embedding.frame_policies import frame_policy
from resight.embedding.policy import quality_scores, unpruned
from resight.embedding.weights import load_weights
from resight.frames.images import load_stack
from resight.graphs.export import export_graph
from resight.graphs.quantise import quantise
from resight.models.network import OnPixels
from resight.runtime import open_graph
from resight.vectors import unit


def test_quality_scores_sum_to_32():
    assert quality_scores(np.random.default_rng(0).random((13, 8, 4))).sum() == pytest.approx(32)


def test_pruning_rounds_down_keeps_time_order_and_drops_the_earlier_tie():
    assert unpruned(np.array([5.0, 1, 9, 1, 3]), 39).tolist() == [0, 2, 3, 4]


def test_the_last_clip_cycles_through_its_own_frames():
    assert frame_policy("paper", 6, 0).fusion_clips(8).tolist() == [[0, 1, 2, 3, 4, 5], [6, 7, 6, 7, 6, 7]]


def test_pruning_changes_the_descriptor_at_test_time(trained):
    model, frames = resight.load_model(trained, precision="float"), walk(0, length=5) + walk(1, length=5)
    [pruned] = model.describe([frames])
    model.config = model.config.model_copy(update={"prune": 0})
    assert len(pruned.frames) == 8
    assert not np.allclose(pruned.vector, model.embed([frames])[0], atol=1e-5)
    np.testing.assert_allclose(pruned.vector, model.embed([pruned.frames])[0], atol=1e-6)


@pytest.mark.parametrize("length", [1, 13, 46])
def test_onnx_agrees_with_torch_in_any_batch(trained, length):
    model, frames = resight.load_model(trained, precision="float", threads=1), walk(0, length=length)
    weights, kept = load_weights(trained, model.config), model.describe([frames])[0].frames
    with torch.no_grad():
        features = OnPixels(weights, "frames")(torch.from_numpy(load_stack(kept, 64, 32)))
        expected = unit(
            weights.network.describe(features[model.config.frame_policy.fusion_clips(len(kept))]).mean(0).numpy()
        )
    np.testing.assert_allclose(model.embed([frames])[0], expected, atol=1e-4)
    np.testing.assert_allclose(model.embed([frames, *(walk(n) for n in range(6))])[0], expected, atol=1e-4)


def test_a_long_tracklet_is_fused_a_few_clips_at_a_time(trained):
    model, sizes = resight.load_model(trained, threads=1), []
    fusion = model.graphs.fusion
    model.graphs = model.graphs._replace(fusion=lambda clips: sizes.append(len(clips)) or fusion(clips))
    model.embed([walk(0, length=50)])
    assert sizes == [8, 8, 4]  # 40 frames survive pruning, in clips of 2


def test_int8_stays_close_to_float_on_real_crops(model, real_data):
    clips = [sorted((real_data / "ward").glob(f"{person:04}0002*"))[:8] for person in range(1, 11)]
    assert (model.embed(clips) * resight.load_model(precision="float").embed(clips)).sum(1).mean() > 0.99


def test_quantisation_keeps_in_float_the_layer_that_it_would_break(tmp_path):
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(16, 16, 1, bias=False) for _ in range(5)]
    layers[2].weight.data[0] *= 1e4  # one huge channel, which the next layer ignores
    layers[3].weight.data[:, 0] = 0
    data = torch.randn(8, 16, 4, 4)
    export_graph(torch.nn.Sequential(*layers), data, (0,), tmp_path / "a.onnx")
    expected = open_graph(tmp_path / "a.onnx")(data.numpy())

    def error(graph):
        return np.abs(graph(data.numpy()) - expected).mean() / np.abs(expected).mean() / 0.1

    assert quantise(tmp_path / "a.onnx", tmp_path / "b.onnx", [data.numpy()], error) == 2
    assert error(open_graph(tmp_path / "b.onnx")) <= 1
    assert any(node.op_type == "QuantizeLinear" for node in onnx.load(tmp_path / "b.onnx").graph.node)


@pytest.mark.parametrize("which", ["bundled", "trained"])
def test_5000_frames_are_never_in_memory_at_once(which, trained, tmp_path):
    import tracemalloc

    path = save_frames(tmp_path, walk(0, length=1)) / "1.png"
    model = resight.load_model(trained if which == "trained" else None)
    tracemalloc.start()
    model.embed([[path] * 5000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 128 * 64 * 3 / 2


def test_files_arrays_and_bgr_give_one_descriptor(model, tmp_path):
    frames = walk(0)
    vectors = model.embed([frames, np.stack(frames), save_frames(tmp_path, frames), sorted(tmp_path.iterdir())])
    assert vectors.dtype == np.float32 and np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    np.testing.assert_allclose(vectors, model.embed([[f[..., ::-1] for f in frames]] * 4, bgr=True), atol=1e-6)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([np.zeros((8, 4, 3))], "uint8"),
        ([np.zeros((0, 4, 3), np.uint8)], "empty"),
        ([np.zeros((3, 8, 4), np.uint8)], "shape"),
        ([], "at least one"),
        (["nowhere.jpg"], "does not exist"),
    ],
)
def test_wrong_frames_are_refused(model, frames, message):
    with pytest.raises(resight.ResightError, match=message):
        model.embed([frames])


def test_a_wrong_model_is_an_error(trained, tmp_path):
    with pytest.raises(resight.ResightError, match="no model folder"):
        resight.load_model(tmp_path / "mistyped")
    folder = shutil.copytree(BUNDLED, tmp_path / "model")
    shutil.copy(trained / "model.safetensors", folder)
    with pytest.raises(resight.ResightError, match="another model"):
        resight.load_model(folder)
    (folder / "config.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(resight.ResightError, match="Upgrade"):
        resight.load_model(folder)


def test_the_bundled_model_is_small():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 80e6


def test_more_crops_are_kept_than_the_network_sees_and_they_give_the_same_descriptor(model):
    [found] = model.describe([walk(0, length=30)])
    assert (len(found.frames), len(model.config.frame_policy.shown(found.frames))) == (8, 3)
    np.testing.assert_array_equal(model.embed([found.frames])[0], found.vector)
