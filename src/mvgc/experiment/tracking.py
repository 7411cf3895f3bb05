"""Open and close a W&B run, without ever prompting, hanging or raising."""

from __future__ import annotations

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from wandb import Run

MODES = ("auto", "online", "offline", "disabled")

WANDB_OPTIONS: dict[str, Any] = {
    "init_timeout": 15,
    "finish_timeout": 30,
    "silent": True,
    # The terminal's output can quote ids, and the rest names the user's machine, paths and repository.
    "console": "off",
    "host": "mvgc",
    "disable_git": True,
    "disable_code": True,
    "disable_job_creation": True,
    "save_code": False,
    "x_disable_meta": True,
    "x_disable_machine_info": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}

# After a failed start, the next jobs of a sweep do not each wait for the service again.
RETRY_SECONDS = 600
_offline_until: dict[str, float] = {}


@contextmanager
def wandb_run(folder: Path, mode: str = "auto", **options: Any) -> Iterator[Run | None]:
    """A run that keeps its files in `folder`, or None if W&B will not start. An exception marks it failed.

    It is online if the user is logged in and the service answers, and otherwise offline. `options` go to
    `wandb.init`. Put what you log inside `tolerated()`.
    """
    run = None
    with tolerated():
        run = _start(folder, mode, options)
    exit_code = 1
    try:
        yield run
        exit_code = 0
    finally:
        if run is not None:
            with tolerated():
                run.finish(exit_code=exit_code)


@contextmanager
def tolerated(consequence: str = "Results on disk are not affected.") -> Iterator[None]:
    """Turn a failure of tracking into one line of warning."""
    try:
        yield
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        print(f"Tracking failed ({cause}). {consequence}", file=sys.stderr)


def sync_hint(folder: Path, within: str = "") -> str | None:
    """How to upload the offline runs of `folder`, or of its subfolders that match `within`, if it has any."""
    pattern = Path(within, "wandb", "offline-run-*")
    if not any(folder.glob(str(pattern))):
        return None
    return f"W&B is offline. To upload: wandb login && wandb sync {shlex.quote(str(folder))}/{pattern}"


def _start(folder: Path, mode: str, options: dict[str, Any]) -> Run:
    import wandb

    def init(mode: Literal["online", "offline", "disabled"]) -> Run:
        # Only the service can resume a run. Offline parts share an id, and are joined when they are synced.
        resume: Any = "allow" if mode == "online" and options.get("id") else None
        settings = wandb.Settings(**WANDB_OPTIONS)
        return wandb.init(
            dir=folder, mode=mode, resume=resume, reinit="create_new", settings=settings, **options
        )

    configured = wandb.setup(wandb.Settings(silent=True, console="off")).settings
    if mode == "auto":
        mode = configured.mode
    if mode == "disabled":
        return init("disabled")
    host = configured.base_url
    if mode not in ("offline", "dryrun") and time.monotonic() >= _offline_until.get(host, 0):
        with tolerated("Logging offline instead."):
            return init("online") if _logged_in(host) else init("offline")
        _offline_until[host] = time.monotonic() + RETRY_SECONDS
        wandb.teardown()  # the failed attempt still holds the run's id
    return init("offline")


def _logged_in(host: str) -> bool:
    """Looks where W&B keeps a login. `wandb.login()` would go to the network, or prompt."""
    from wandb.sdk.lib.wbauth import authenticate_session

    return authenticate_session(host=host, source="mvgc", prompt=False, update_session=False) is not None
