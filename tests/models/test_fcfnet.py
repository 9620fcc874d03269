import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from resight.models.fcfnet.gam import GAM, warp
from resight.models.fcfnet.network import FCFNet
from resight.models.settings import FCFNetSettings

SMALL = FCFNetSettings(backbone="resnet10t")


@pytest.mark.parametrize(
    ("settings", "size", "millions"),
    [
        ({}, 4096, 1994),
        ({"gam": "off", "pwam": "off"}, 2048, 1014),
        ({"gam": "off", "pwam": "off", "fusion": "max"}, 2048, 1013),
        ({"gam": "off"}, 4096, 1559),
        ({"pwam": "off"}, 2048, 1449),
        ({"gam": "fixed", "pwam": "off"}, 2048, 1014),
    ],
)
def test_sizes_and_multiply_accumulates_are_the_papers(settings, size, millions):
    with torch.device("meta"):
        network = FCFNet(FCFNetSettings(**settings)).eval()
        with FlopCounterMode(display=False) as counter:
            features = network.encode(torch.zeros(1, 3, 128, 64))
        assert network.describe(features[None]).shape == (1, size)
    assert counter.get_total_flops() / 2e6 == pytest.approx(millions, abs=1.1)  # the counter leaves out GAM's sampler


def test_map_shapes():
    with torch.device("meta"):
        network, frames = FCFNet(FCFNetSettings()).eval(), torch.zeros(2, 3, 128, 64)
        res4 = network.res4(frames)
        maps = [network.res2(frames), res4, network.back(res4), network.pwam.agm(res4), network.pwam(res4)]
    assert [m.shape[1:] for m in maps] == [(256, 32, 16), (1024, 8, 4), (2048, 8, 4), (1, 8, 4), (2048, 4, 2)]


def test_gam_starts_at_the_identity():
    res2 = torch.rand(2, 8, 32, 16)
    torch.testing.assert_close(GAM(64)(res2, torch.rand(2, 64, 8, 4)), res2)


def test_a_known_shift_moves_the_map_and_reads_zero_outside():
    maps = torch.rand(1, 2, 32, 16)
    moved = warp(maps, torch.tensor([[1, 1, 2 * 3 / 16, 0]]))
    torch.testing.assert_close(moved[..., :-3], maps[..., 3:])
    assert not moved[..., -3:].any()


def test_fqam_is_a_plain_mean_of_weighted_maps():
    head, maps = FCFNet(SMALL).heads[0], torch.rand(6, 512, 8, 4)
    torch.nn.init.normal_(head.fqam.conv.weight, std=0.02)
    expected = (torch.sigmoid(head.fqam.conv(maps)) * maps).mean((0, 2, 3))
    torch.testing.assert_close(head.fuse(head.pool(maps)[None])[0], expected)


def test_stage_two_begins_as_the_baseline_and_keeps_its_front_frozen():
    baseline, full, frames = FCFNet(SMALL.baseline()).eval(), FCFNet(SMALL).eval(), torch.rand(2, 3, 128, 64)
    full.start_from(baseline)
    torch.testing.assert_close(
        full.describe(full.encode(frames)[None])[:, :512], baseline.describe(baseline.encode(frames)[None])
    )
    full.train().encode(frames).sum().backward()
    assert not full.front.training and not full.guide.training
    assert all(p.grad is None for part in (full.front, full.guide) for p in part.parameters())
    assert full.gam.offsets.weight.grad.any()
