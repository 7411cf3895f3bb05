import json
import os
from pathlib import Path

import joblib
import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from mvgc import catalogue
from mvgc.experiment.cli import register_configs
from mvgc.features.components import Projection
from tests.experiment.plugins import store
from tests.experiment.support import contents, finish, offline_runs, outcome, result, results

NAMED = sorted(path.stem for path in catalogue.SWEEP_DIR.glob("*.yaml"))
SWEEP = ["-m", "hydra.sweep.dir=sweep"]


def composed(*overrides):
    register_configs()
    with initialize_config_dir(str(catalogue.CONF_DIR), version_base="1.3"):
        return compose("config", list(overrides), return_hydra_config=True)


def jobs():
    return sorted(path for path in Path("sweep").iterdir() if path.is_dir())


def test_a_second_start_skips_what_is_finished_however_the_jobs_are_listed(train):
    train(*SWEEP, "seed=0,1")
    before = {job: contents(job) for job in jobs()}
    said = train(*SWEEP, "method.lr=0.5,0.01", "seed=1,0")
    assert said.out.count("already finished") == 2
    assert "4 finished, 0 failed" in said.out
    assert all(contents(job) == before[job] for job in before)
    assert sorted(found["variant"] for found in results("sweep")) == ["default"] * 2 + ["lr=0.5"] * 2


def test_changed_data_is_not_taken_for_finished(train):
    for seed, skipped in [(0, False), (1, False), (1, True), (0, True)]:
        said = train(*SWEEP, *store("data.npz", seed), "n_clusters=3")
        assert ("already finished" in said.out) == skipped
    assert len({found["data_fingerprint"] for found in results("sweep")}) == len(jobs()) == 2


def test_a_failed_job_is_recorded_lets_the_rest_run_and_is_tried_again(train):
    store("there.npz")
    command = [*SWEEP, "dataset=stored", "dataset.path=late.npz,there.npz", "n_clusters=3"]
    assert "1 finished, 1 failed" in train(*command, status=1).out
    (failure,) = Path("sweep").glob("*/failure.json")
    assert "late.npz" in json.loads(failure.read_text())["error"]
    store("late.npz")
    assert "2 finished, 0 failed" in train(*command).out


def test_a_graph_is_loaded_and_preprocessed_once_to_the_same_effect(train, monkeypatch):
    calls, components = [], Projection.fit
    monkeypatch.setattr(Projection, "fit", lambda *a: calls.append(a) or components(*a))
    data = [*store("data.npz"), "n_clusters=3"]
    train(*SWEEP, *data, "seed=0,1", "perturb.feature_noise=0,0.5")
    assert (Path("loads.txt").read_text(), len(calls)) == ("x", 2)
    train(*data, "seed=1", "perturb.feature_noise=0.5", "hydra.run.dir=alone")
    (job,) = Path("sweep").glob("*feature_noise=0.5-seed1-*")
    assert outcome(job) == outcome("alone")
    assert not any(Path("sweep").glob(".scratch-*"))


def test_a_sweep_may_set_a_key_that_the_default_method_lacks(train):
    train(*SWEEP, "method=ccarl,ngce", "method.epochs=1")
    assert [found["epochs"] for found in results("sweep")] == [1, 1]


def test_a_job_is_not_charged_for_the_memory_of_an_earlier_one(train):
    train(*SWEEP, "method.ballast_mb=400,0")
    peaks = {found["variant"]: found["peak_memory_mb"] for found in results("sweep")}
    assert peaks["ballast_mb=400"] > peaks["default"] + 300


def test_the_scratch_of_a_killed_sweep_is_removed(train):
    Path("sweep/.scratch-old").mkdir(parents=True)
    Path("sweep/.scratch-old/claimed").touch()
    train(*SWEEP)
    assert len(jobs()) == 1


@pytest.mark.parametrize(
    "launcher", [["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]]
)
def test_launchers_share_the_graph_and_the_cores(train, spawn, monkeypatch, launcher):
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    data = [*store("data.npz"), "n_clusters=3"]
    finish(spawn(*SWEEP, *data, "seed=0,1", "logger=wandb", *launcher))
    assert Path("loads.txt").read_text() == "x"
    assert max(int(path.read_text()) for path in Path().glob("*.threads")) <= max(1, joblib.cpu_count() // 2)
    folders = [path.parent for path in sorted(Path("sweep").glob("*/result.json"))]
    runs = [run for folder in folders for run in offline_runs(folder)]
    assert [(run.config["seed"], run.info.run_group, run.exit_code) for run in runs] == [
        (0, "sweep", 0),
        (1, "sweep", 0),
    ]
    train(*data, "seed=1", "hydra.run.dir=alone")
    assert np.allclose(np.load(folders[1] / "embedding.npy"), np.load("alone/embedding.npy"), atol=1e-5)


def test_the_slurm_config_is_one_that_submitit_takes():
    launcher = composed("hydra/launcher=slurm").hydra.launcher
    assert launcher._target_.endswith("SlurmLauncher")
    assert launcher.keys() == composed("hydra/launcher=submitit_slurm").hydra.launcher.keys()


@pytest.mark.parametrize("objective", ["modularity", "nmi"])
def test_a_search_maximises_its_objective_and_marks_the_use_of_labels(train, objective):
    command = [
        "multirun=ccarl-search",
        "method.epochs=2",
        "hydra.sweeper.n_trials=3",
        "hydra.sweep.dir=sweep",
    ]
    command += [] if objective == "modularity" else [f"objective={objective}"]
    assert "best_params" in train(*command).out
    trials = results("sweep")
    assert [trial["selected_with_labels"] for trial in trials] == [objective == "nmi"] * 3
    best = OmegaConf.load("sweep/optimization_results.yaml").best_value
    assert best == max(trial["metrics"][objective] for trial in trials)
    assert train(*command).out.count("already finished") == 3


def test_a_search_by_labels_needs_labels(train):
    assert "needs labels" in train(*store("data.npz"), "objective=acc", status=1).err


@pytest.mark.parametrize("name", [name for name in NAMED if "search" not in name])
def test_a_named_sweep_names_real_settings(name):
    config = composed(f"multirun={name}")
    parsed = OverridesParser.create().parse_overrides(
        [f"{k}={v}" for k, v in config.hydra.sweeper.params.items()]
    )
    (combinations,) = BasicSweeper.split_arguments(parsed, None)
    assert config.hydra.sweep.dir == f"outputs/{name}"
    assert {job[-1] for job in combinations} == {f"seed={seed}" for seed in range(5)}
    for override in {override for job in combinations for override in job}:
        key, value = override.split("=")
        if key in ("method", "dataset"):
            assert value in catalogue.choices(key)
        elif key == "ablation" or key.startswith("method."):
            path = catalogue.CONF_DIR / f"ablation/{value}.yaml"
            changes = OmegaConf.load(path) if key == "ablation" else {key[7:]: json.loads(value)}
            catalogue.build_method(catalogue.config_of("method", config.method.name, changes))
        else:
            assert OmegaConf.select(config, key) is not None


@pytest.mark.parametrize(("name", "n_jobs"), [("ccarl-ablation", 5), ("ngce-ablation", 7)])
def test_a_named_sweep_runs_with_other_seeds_and_data(train, name, n_jobs):
    train(f"multirun={name}", "seed=7", "trainer.max_epochs=1")
    found = [result(path.parent) for path in Path("outputs", name).glob("*/result.json")]
    assert len({run["variant"] for run in found}) == len(found) == n_jobs
    assert {(run["seed"], run["dataset"]) for run in found} == {(7, "small")}
