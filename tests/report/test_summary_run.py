import json

import pandas as pd
import pytest
import wandb

from mvgc.report.cli import main
from tests.experiment.support import offline_runs
from tests.report.fake_runs import write_run


@pytest.fixture
def sweep(tmp_path):
    for number, path in enumerate(["/home/secret/shop", "/home/secret/web"]):
        ids = [f"secret{node}" for node in range(12)]
        write_run(tmp_path / "study" / str(number), dataset="files", score=0.75, data={"path": path}, ids=ids)
    (tmp_path / "study" / "failure.json").write_text(json.dumps({"error": "Unknown node secret3"}))
    return tmp_path / "study"


def logged(run):
    return {key.partition(".")[0] for row in run.history for key in row if not key.startswith("_")}


def test_the_summary_holds_the_table_and_plots_and_nothing_about_nodes(sweep, capsys):
    main([str(sweep), "--wandb"])
    (run,) = offline_runs(sweep / "report")
    assert (run.info.run_group, run.info.job_type, run.exit_code) == ("study", "summary", 0)
    assert logged(run) == {"comparison", "Loss curves/1", "Loss curves/2"}
    (file,) = sweep.glob("report/wandb/offline-run-*/files/media/table/*.json")
    stored = json.loads(file.read_text())
    table = pd.DataFrame(stored["data"], columns=stored["columns"])
    assert table[["data", "acc"]].to_numpy().tolist() == [["path=shop", 0.75], ["path=web", 0.75]]
    assert b"secret" not in run.everything
    assert "wandb sync" in capsys.readouterr().out


def test_maps_go_only_on_request(sweep):
    main([str(sweep), "--wandb", "--wandb-maps", "--wandb-project", "paper"])
    (run,) = offline_runs(sweep / "report")
    assert run.info.project == "paper"
    assert {"Map/1", "Map/2"} <= logged(run)


def test_the_report_does_not_need_wandb_to_work(sweep, monkeypatch, capsys):
    monkeypatch.setattr(wandb, "init", lambda **_: 1 / 0)
    main([str(sweep)])
    assert capsys.readouterr().err == ""
    main([str(sweep), "--wandb", "--out", str(sweep / "second")])
    assert "Tracking failed" in capsys.readouterr().err
    assert (sweep / "second" / "report.html").exists()
