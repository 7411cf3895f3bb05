import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from mvgc import load_dataset, load_model
from mvgc.errors import InputError
from mvgc.experiment.predict import main
from tests.experiment.support import ROOT, contents

CUSTOMERS = ROOT / "examples" / "customers"


@pytest.fixture
def predict(capsys):
    def run(*arguments, fails=False):
        if fails:
            with pytest.raises(SystemExit, match="1"):
                main(list(map(str, arguments)))
            return capsys.readouterr().err
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("method", ["ccarl", "toy"])
def test_a_runs_own_files_get_its_own_clusters(train, predict, method):
    train(
        f"method={method}",
        "dataset=files",
        f"dataset.path={CUSTOMERS}",
        "dataset.views=[shops]",
        "hydra.run.dir=run",
    )
    for _ in range(2):
        assert "Assigned 150 nodes" in predict("run", CUSTOMERS, "--output", "new/assignments.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("new/assignments.csv"), pd.read_csv("run/assignments.csv"), atol=1e-3
    )
    assert load_model("run").labels_.tolist() == pd.read_csv("run/assignments.csv").cluster.tolist()


def test_later_files_are_read_as_the_runs_were_but_need_no_labels(train, predict):
    rows = [f"c{n};{'ab'[n % 2]};{10 + 50 * (n % 2) + n % 7},5;{n % 2 + 1};{n % 5}" for n in range(60)]
    for folder, text in {
        "first": "\n".join(["Client;Segment;Größe;branch;churn", *rows]),
        "later": "Client;Größe;branch\n007;63,5;2",
    }.items():
        Path(folder).mkdir()
        Path(folder, "nodes.csv").write_text(text, "cp1252")
    settings = [
        "id_column=Client",
        "label_column=Segment",
        "encoding=cp1252",
        "ignore=[churn]",
        "categorical=[branch]",
    ]
    train(
        "method=ccarl",
        "n_clusters=2",
        "dataset=files",
        "dataset.path=first",
        *(f"dataset.{s}" for s in settings),
        "hydra.run.dir=run",
    )
    expected = [["007", pd.read_csv("run/assignments.csv").cluster[1]]]
    assert (
        pd.read_csv(io.StringIO(predict("run", "later")), dtype={"node": str}).to_numpy()[:, :2].tolist()
        == expected
    )
    Path("later/nodes.csv").write_text("key;Größe;branch\n007;63,5;2", "utf-8")
    assert predict("run", "later", "dataset.encoding=utf-8", "dataset.id_column=key").count("007,") == 1
    assert "id_column" in predict("run", "later", "dataset.id_colum=key", fails=True)


def test_nothing_but_an_earlier_prediction_is_overwritten(train, predict):
    shutil.copytree(CUSTOMERS, "data")
    train("dataset=files", "dataset.path=data", "hydra.run.dir=run")
    before = contents("run"), contents("data")
    for output in ("run/assignments.csv", "data/nodes.csv", "data"):
        assert "another --output" in predict("run", "data", "-o", output, fails=True)
    with pytest.raises(InputError, match="belongs to a run"):
        load_model("run").save("run")
    assert (contents("run"), contents("data")) == before
    assert len(load_model("run").predict(load_dataset("files", path="data"))) == 150


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("tests/report/format_1", "format 1, which has no model"),
        ("tests/experiment/format_1/ccarl", "no model yet"),
        ("examples", "holds no model.npz"),
        ("nowhere", "no file or folder"),
        ("README.md", "Could not read"),
    ],
)
def test_a_run_without_a_model_is_explained(predict, run, expected):
    assert expected in predict(ROOT / run, CUSTOMERS, fails=True)
