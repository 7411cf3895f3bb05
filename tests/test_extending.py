"""The example of docs/extending.md, from the command line and from Python."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from mvgc import GraphClusterer, load_dataset

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "extension"


def test_the_page_shows_the_example_as_it_is():
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)
    for file in [*EXAMPLE.glob("*.py"), *EXAMPLE.glob("conf/*/*.yaml")]:
        assert file.read_text() in blocks, file


def test_an_outside_method_and_dataset_agree_between_the_command_and_python(tmp_path, monkeypatch):
    arguments = ["--config-dir", "conf", "method=agreement", "dataset=rings", "logger=none"]
    subprocess.run(
        [sys.executable, ROOT / "src" / "train.py", *arguments, f"hydra.run.dir={tmp_path}"],
        cwd=EXAMPLE,
        env=os.environ | {"PYTHONPATH": str(EXAMPLE)},
        check=True,
    )
    monkeypatch.syspath_prepend(EXAMPLE)
    graph = load_dataset(EXAMPLE / "conf/dataset/rings.yaml")
    model = GraphClusterer(method=EXAMPLE / "conf/method/agreement.yaml").fit(graph)
    assert np.array_equal(pd.read_csv(tmp_path / "assignments.csv")["cluster"], model.labels_)
    assert json.loads((tmp_path / "result.json").read_text())["metrics"]["acc"] > 0.9
    assert model.history_[-1]["loss/total"] < model.history_[0]["loss/total"]
