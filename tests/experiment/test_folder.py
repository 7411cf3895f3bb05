from pathlib import Path

import pytest
from filelock import FileLock

from mvgc.storage.layout import atomic
from tests.experiment.plugins import store
from tests.experiment.support import contents


def test_a_finished_run_is_only_read(train):
    train("hydra.run.dir=run")
    before = contents("run")
    assert "Already finished" in train("hydra.run.dir=run", "trainer.checkpoint_seconds=5").out
    assert contents("run") == before


@pytest.mark.parametrize("change", ["seed=1", "method.lr=0.5", "evaluation.oracle=true", "method.lr=-1"])
@pytest.mark.parametrize("finished", [True, False])
def test_another_config_may_not_use_the_folder(train, change, finished):
    train("hydra.run.dir=run")
    for name in [] if finished else ["result.json", "assignments.csv", "embedding.npy", "history.csv"]:
        Path("run", name).unlink()
    before = contents("run")
    said = train("hydra.run.dir=run", change, status=1)
    assert ("lr must be" if change == "method.lr=-1" else "other settings") in said.err
    assert contents("run") == before


def test_other_data_may_not_use_the_folder(train):
    train(*store("data.npz"), "n_clusters=3", "hydra.run.dir=run")
    before = contents("run")
    assert (
        "other data" in train(*store("data.npz", seed=1), "n_clusters=3", "hydra.run.dir=run", status=1).err
    )
    assert contents("run") == before


@pytest.mark.parametrize("name", ["config.yaml", "assignments.csv", "run.json"])
def test_a_users_own_file_is_never_overwritten(train, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("{}")
    assert name in train("hydra.run.dir=mine", status=1).err
    assert list(contents("mine")) == [name]
    assert Path("mine", name).read_text() == "{}"


def test_a_folder_in_use_is_refused(train):
    Path("run").mkdir()
    with FileLock("run/.lock"):
        assert "at work" in train("hydra.run.dir=run", status=1).err


def test_runs_in_the_same_second_get_their_own_folders(train, monkeypatch):
    class Frozen:
        now = staticmethod(lambda: Frozen)
        strftime = staticmethod(lambda pattern: "noon")

    monkeypatch.setattr("hydra.core.utils.datetime", Frozen)
    train()
    train()
    assert len(list(Path("outputs/noon").glob("noon-toy-small-*/result.json"))) == 2


def test_a_failed_write_leaves_the_old_file():
    Path("file").write_text("old")
    with pytest.raises(OSError), atomic(Path("file")) as partial:
        partial.write_text("ne")
        raise OSError("No space left on device")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("file", "old")]
