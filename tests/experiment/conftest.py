import os
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from mvgc.experiment.cli import main
from tests.experiment.support import PLUGINS, ROOT, with_defaults


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(monkeypatch, capsys):
    """Runs the command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        options = [] if "--config-path" in arguments else ["--config-dir", str(PLUGINS)]
        monkeypatch.setattr(sys, "argv", ["mvgc-train", *options, *with_defaults(arguments)])
        code = 0
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, out + err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def spawn():
    """Starts the command in a process group of its own, as a terminal would."""
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "src.train", "--config-dir", str(PLUGINS), *with_defaults(arguments)]
        process = subprocess.Popen(
            command,
            env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()
