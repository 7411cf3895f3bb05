import getpass
import socket
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
import wandb
from omegaconf import OmegaConf

from mvgc.catalogue import SWEEP_DIR
from mvgc.experiment.tracking import WANDB_OPTIONS, wandb_run
from tests.experiment.plugins import store
from tests.experiment.support import finish, offline_runs, outcome, result

KEY = "0" * 40


def test_an_offline_run_holds_the_config_the_curves_and_the_scores(train):
    arguments = ["method=ccarl", "method.epochs=4", "method.self_training_from=2", "evaluation.interval=2"]
    said = train(*arguments, "logger=wandb", "logger.tags=[draft]", "seed=2", "hydra.run.dir=run")
    assert said.out.count("wandb sync run/wandb/offline-run-*") == 1
    (run,) = offline_runs("run")
    assert (run.info.display_name, run.exit_code) == ("ccarl-small-epochs=4,self_training_from=2-seed2", 0)
    assert list(run.info.tags) == ["ccarl", "small", "draft"]
    assert {"method": "ccarl", "dataset": "small", "seed": 2}.items() <= run.config.items()
    assert run.config["method_config"] == result("run")["config"]["method"]

    logged, written = pd.DataFrame(run.history), pd.read_csv("run/history.csv")
    assert {"loss/total", "loss/self_training", "view_weight/view1"} <= set(written)
    pd.testing.assert_frame_equal(logged[written.columns], written)
    assert logged.dropna(subset="watch/acc").epoch.tolist() == [0, 2, 4]
    assert result("run")["metrics"].items() <= run.summary.items()


def test_a_sweep_is_a_group_of_runs_with_the_same_summary_keys(train):
    train("-m", "method=ccarl,kmeans", "trainer.max_epochs=2", "logger=wandb", "hydra.sweep.dir=study")
    (first,), (second,) = map(offline_runs, sorted(Path("study").glob("*-small-*")))
    assert first.info.run_id != second.info.run_id
    assert first.info.run_group == second.info.run_group == "study"
    assert first.summary.keys() == second.summary.keys() >= {"acc", "fit_seconds", "initial/acc"}


@pytest.mark.parametrize("fault", ["method.nan_at=2", "dataset.nodes=1"])
def test_a_failed_job_shows_as_failed(train, fault):
    train(fault, "logger=wandb", "hydra.run.dir=run", status=1)
    assert [run.exit_code for run in offline_runs("run")] == [1]


def test_nothing_private_is_logged(train, tmp_path):
    ids = [f"customer-{number}" for number in range(30)]
    data = store(tmp_path / "data.npz", node_ids=ids, labels=np.tile(["churned", "loyal"], 15))
    train(*data, "logger=wandb", "hydra.run.dir=run")
    with pytest.raises(KeyError, match="customer-secret"):
        train(*data, "logger=wandb", "hydra.run.dir=crashed", "method.crash=true")
    for (run,) in map(offline_runs, ["run", "crashed"]):
        assert run.config["dataset_config"]["path"] == "data.npz"
        for private in ("customer-", "churned", str(tmp_path), f"/{getpass.getuser()}/"):
            assert private.encode() not in run.everything
        assert run.info.host != socket.gethostname()
        assert not run.info.git.commit


@pytest.mark.parametrize("broken", ["init", "Run.log", "Run.define_metric"])
def test_a_tracking_failure_loses_nothing(train, monkeypatch, broken):
    monkeypatch.setattr(f"wandb.{broken}", MagicMock(side_effect=RuntimeError("the service is gone")))
    assert train("logger=wandb", "hydra.run.dir=run").err.count("the service is gone") == 1
    train("hydra.run.dir=untracked")
    assert outcome("run") == outcome("untracked")


@pytest.fixture
def init(monkeypatch):
    """W&B as on a machine with no WANDB_MODE, with a mock in place of the call that would go online."""
    wandb.teardown()
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setattr(wandb, "setup", lambda _: MagicMock(settings=wandb.Settings()))
    monkeypatch.setattr(wandb, "init", MagicMock())
    yield wandb.init
    wandb.teardown()


@pytest.mark.parametrize(
    ("login", "mode", "expected"),
    [
        (None, "auto", "offline"),
        (None, "online", "offline"),
        ("variable", "auto", "online"),
        ("netrc", "auto", "online"),
        ("variable", "offline", "offline"),
    ],
)
def test_it_is_online_only_for_a_user_who_is_logged_in(init, monkeypatch, tmp_path, login, mode, expected):
    if login == "variable":
        monkeypatch.setenv("WANDB_API_KEY", KEY)
    if login == "netrc":
        Path("netrc").write_text(f"machine api.wandb.ai\n  login user\n  password {KEY}\n")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with wandb_run(tmp_path, mode, id="abc"):
        assert init.call_args.kwargs["mode"] == expected
        assert init.call_args.kwargs["resume"] == ("allow" if expected == "online" else None)


def test_a_failure_to_finish_is_no_error(init, tmp_path, capsys):
    init.return_value.finish.side_effect = OSError("gone")
    with wandb_run(tmp_path):
        pass
    assert "gone" in capsys.readouterr().err


def test_a_service_that_never_answers_costs_a_sweep_one_wait_and_no_run(train, monkeypatch):
    wandb.teardown()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.delenv("WANDB_MODE")
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("WANDB_API_KEY", KEY)
        monkeypatch.setitem(WANDB_OPTIONS, "init_timeout", 3)
        try:
            said = train("-m", "seed=0,1", "logger=wandb", "hydra.sweep.dir=sweep")
        finally:
            wandb.teardown()
    assert said.err.count("Tracking failed") == said.err.count("Logging offline instead") == 1
    assert ["acc" in run.summary for job in Path("sweep").glob("toy-*") for run in offline_runs(job)] == [
        True
    ] * 2


def test_the_sweeps_yaml_drives_the_command_as_an_agent_would(spawn):
    sweep = OmegaConf.to_container(OmegaConf.load(SWEEP_DIR / "wandb/ccarl-search.yaml"))
    assert (sweep["program"], sweep["command"][-1]) == ("mvgc-train", "${args_no_hyphens}")
    drawn = {key: space.get("value", space.get("max")) for key, space in sweep["parameters"].items()}
    drawn["dataset"] = "small"
    OmegaConf.save(
        {"wandb_version": 1} | {key: {"value": value} for key, value in drawn.items()}, "drawn.yaml"
    )
    agent = {"WANDB_SWEEP_ID": "sweep1", "WANDB_RUN_ID": "trial1", "WANDB_SWEEP_PARAM_PATH": "drawn.yaml"}
    arguments = [f"{key}={value}" for key, value in drawn.items()]
    finish(spawn(*arguments, "logger=wandb", "method.epochs=2", "hydra.run.dir=run", **agent))
    (run,) = offline_runs("run")
    assert (run.info.run_id, run.info.sweep_id) == ("trial1", "sweep1")
    assert run.summary[sweep["metric"]["name"]] == result("run")["metrics"]["modularity"]
