import subprocess
import sys

import pytest

from mvgc.errors import InputError
from mvgc.ops import memory
from tests.support import planted, quick_fit

CAP_KILOBYTES = 12_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v is enforced on Linux")
@pytest.mark.parametrize(
    ("overrides", "cure"),
    [
        # 16 GB would fit on many machines, but not under the cap.
        ("method=ccarl method.solver=pot_entropic dataset.nodes=20000", "method.solver=matrix_free"),
        ("method=dualgr dataset.nodes=200000", "method"),
    ],
)
def test_a_quadratic_run_is_refused_under_a_memory_cap(overrides, cure, tmp_path):
    train = f"{sys.executable} -m src.train logger=none trainer.accelerator=cpu hydra.run.dir={tmp_path}"
    ended = subprocess.run(
        ["bash", "-c", f"ulimit -v {CAP_KILOBYTES}; {train} {overrides}"], capture_output=True, text=True
    )
    message = " ".join(ended.stderr.split())
    assert ended.returncode == 1
    assert "needs about" in message
    assert cure in message.partition("is free.")[2]
    assert "Traceback" not in message


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    graph = planted()
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", tmp_path / "memory.max")
    memory.CONTAINER_LIMIT.write_text("max\n")
    assert len(quick_fit("auto", graph).labels) == graph.n_nodes
    memory.CONTAINER_LIMIT.write_text("1000000\n")
    with pytest.raises(InputError, match="fewer clusters"):
        quick_fit("auto", graph)


def test_a_graph_too_large_to_generate_is_refused():
    with pytest.raises(InputError, match=r"dataset\.nodes"):
        planted(nodes=10**11)
