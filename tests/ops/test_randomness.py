import pytest
import torch

from mvgc.ops.randomness import dropout, seeded, stream


@pytest.mark.parametrize("drop", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(drop):
    torch.manual_seed(0)
    kept = dropout(torch.ones(50_001, 4), drop, training=True)
    torch.testing.assert_close((kept == 0).float().mean(0), torch.full((4,), drop), atol=0.01, rtol=0)
    assert kept.mean() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("globally", [False, True])
def test_seeded_repeats_and_restores(globally):
    before, draws = torch.get_rng_state(), []
    for seed in (0, 0, 1):
        with seeded(seed, torch.device("cpu"), globally):
            draws.append(torch.rand(3, generator=None if globally else stream()).tolist())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(before, torch.get_rng_state())
