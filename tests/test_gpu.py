import pytest
import torch
from pytorch_lightning import Callback

from mvgc.catalogue import choices
from mvgc.fit import fit
from tests.support import method, planted

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("name", choices("method"))
def test_a_gpu_scores_as_a_cpu_does(name):
    graph = planted(feature_noise=0.2, homophily=[0.9, 0.85])
    cpu, gpu = (fit(graph, method(name), 3, 100, accelerator=device) for device in ("cpu", "gpu"))
    assert gpu.metrics["acc"] > cpu.metrics["acc"] - 0.1


class NoWaiting(Callback):
    """Makes a wait for the GPU an error, in one epoch that has every loss and no refresh."""

    def on_train_batch_start(self, trainer, *_):
        torch.cuda.set_sync_debug_mode("error" if trainer.current_epoch == 13 else "default")

    def on_train_batch_end(self, *_):
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("name", ["ccarl", "ngce"])
def test_a_training_step_never_waits_for_the_gpu(name):
    try:
        assert fit(planted(), method(name, epochs=15), 3, 100, callbacks=[NoWaiting()]).epochs == 15
    finally:
        torch.cuda.set_sync_debug_mode("default")
