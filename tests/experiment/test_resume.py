import os
import signal
from pathlib import Path

import pytest
import torch

from mvgc import catalogue
from mvgc.methods.base import Method
from tests.experiment.support import finish, offline_runs, outcome, result, results, wait_for

TRAINED = [name for name in catalogue.choices("method") if catalogue.config_of("method", name).get("epochs")]
# Short schedules that still pass through every stage.
STAGES = {"self_training_from": 3, "contrast_from": 4, "refresh_interval": 3, "epochs": 8}


def staged(method):
    own = catalogue.config_of("method", method)
    return [f"method={method}", *(f"method.{key}={value}" for key, value in STAGES.items() if key in own)]


def interrupt_in(monkeypatch, epochs, number=signal.SIGINT):
    """Sends this process a real signal in the middle of each of these epochs."""
    objective = Method.objective

    def signalling(self, **terms):
        if self.current_epoch + 1 in epochs:
            os.kill(os.getpid(), number)
        return objective(self, **terms)

    monkeypatch.setattr(Method, "objective", signalling)


@pytest.mark.parametrize("method", TRAINED)
def test_a_resumed_run_is_the_uninterrupted_one(train, monkeypatch, method):
    command = staged(method)
    train(*command, "hydra.run.dir=whole")
    stops = range(1, 9) if method in ("ccarl", "ngce") else [4]
    interrupt_in(monkeypatch, stops)
    for _ in stops:
        assert "hydra.run.dir=parts" in train(*command, "hydra.run.dir=parts", status=130).out
    assert f"after epoch {stops[-1]}" in train(*command, "hydra.run.dir=parts").out
    assert outcome("parts") == outcome("whole")
    assert result("parts")["initial"] == result("whole")["initial"]


@pytest.mark.parametrize(
    ("method", "number", "status", "arguments", "saved"),
    [
        ("ccarl", signal.SIGINT, 130, [], 5),
        ("ngce", signal.SIGTERM, 143, [], 5),
        ("ngce", signal.SIGKILL, -9, ["trainer.checkpoint_seconds=0"], 4),
    ],
)
def test_a_real_process_resumes_after_a_signal(train, spawn, method, number, status, arguments, saved):
    pausing = f"method._target_=tests.experiment.plugins.Pausing{method.upper()}"
    command = [
        *staged(method),
        pausing,
        "logger=wandb" if number != signal.SIGKILL else "logger=none",
        "hydra.run.dir=run",
    ]
    process = spawn(*command, *arguments, PAUSE_AT="5")
    wait_for(lambda: any(Path().glob("*.paused")), process)
    os.killpg(process.pid, number)
    assert "Traceback" not in finish(process, status)
    assert not any(Path("run", name).exists() for name in ("result.json", "failure.json"))

    assert f"after epoch {saved}" in train(*command).out
    train(*staged(method), "hydra.run.dir=whole")
    assert outcome("run") == outcome("whole")
    if number != signal.SIGKILL:
        first, second = offline_runs("run")
        assert first.info.run_id == second.info.run_id
        assert [row["epoch"] for row in first.history + second.history] == list(range(9))
        assert (first.exit_code, second.exit_code) == (1, 0)


def test_a_signal_ends_a_whole_sweep_and_it_resumes(train, monkeypatch):
    command = ["-m", "method.epochs=2,6,3", "hydra.sweep.dir=sweep"]
    with monkeypatch.context() as patch:
        interrupt_in(patch, [4], signal.SIGTERM)
        assert "hydra.sweep.dir=sweep" in train(*command, status=143).out
    assert [found["epochs"] for found in results("sweep")] == [2]
    said = train(*command)
    assert said.out.count("already finished") == said.out.count("after epoch 4") == 1
    assert len(results("sweep")) == 3


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_every_parallel_job_saves_before_a_sweep_stops(train, spawn, send, number):
    command = ["-m", "seed=0,1", "hydra.sweep.dir=sweep"]
    # The third worker is idle.
    process = spawn(*command, "hydra/launcher=joblib", "hydra.launcher.n_jobs=3", PAUSE_AT="3")
    wait_for(lambda: len(list(Path().glob("*.paused"))) == 2, process)
    send(process.pid, number)
    assert "Traceback" not in finish(process, 128 + number)
    assert train(*command).out.count("after epoch 3") == 2


@pytest.mark.parametrize("damage", ["one weight", "cut short", "weights alone"])
def test_a_damaged_checkpoint_is_named_and_kept(train, damage):
    train("hydra.run.dir=run")
    Path("run/result.json").unlink()
    path = Path("run/checkpoint.ckpt")
    saved, whole = torch.load(path), path.read_bytes()
    weights = saved["state_dict"]["layer.weight"].numpy().tobytes()
    if damage == "weights alone":
        torch.save({key: saved[key] for key in ("state_dict", "epoch")}, path)
    else:
        path.write_bytes(
            whole[:-100] if damage == "cut short" else whole.replace(weights, bytes(4) + weights[4:])
        )
    before = path.read_bytes()
    assert "checkpoint.ckpt is damaged" in train("hydra.run.dir=run", status=1).err
    assert path.read_bytes() == before


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_checkpoint_cannot_run_code(train):
    train("hydra.run.dir=run")
    Path("run/result.json").unlink()
    torch.save(torch.load("run/checkpoint.ckpt") | {"extra": Trap()}, "run/checkpoint.ckpt")
    assert "more than weights" in train("hydra.run.dir=run", status=1).err
    assert not Path("sprung").exists()
