"""Folders that an earlier release wrote. Never regenerate them: write a migration instead."""

import shutil
from pathlib import Path

import pytest

from tests.experiment.support import result

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("method", ["ccarl", "ngce"])
def test_a_stopped_run_of_format_1_resumes(train, method):
    folder = shutil.copytree(STORED / method, Path.cwd() / "run")
    assert "after epoch 5" in train("--config-path", str(folder), "hydra.run.dir=run").out
    assert result("run")["epochs"] == 8
    train("--config-path", str(folder), "hydra.run.dir=afresh")
    assert result("run")["metrics"] == pytest.approx(result("afresh")["metrics"], abs=0.03)
