import pytest
import torch

from mvgc.ops.self_training import log_assignment, self_training_loss


@pytest.mark.parametrize("freedom", [1.0, 3.0])
def test_loss_and_gradient_match_the_equations(freedom):
    torch.manual_seed(0)
    z, centres = torch.randn(30, 4, requires_grad=True), torch.randn(3, 4)
    kernel = (1 + (z[:, None] - centres).square().sum(2) / freedom) ** (-(freedom + 1) / 2)
    assigned = kernel / kernel.sum(1, keepdim=True)
    target = (assigned**2 / assigned.sum(0)).detach()
    target = target / target.sum(1, keepdim=True)
    expected = (target * (target / assigned).log()).sum() / 30
    loss = self_training_loss(log_assignment(z, centres, freedom))
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, z), torch.autograd.grad(expected, z))
