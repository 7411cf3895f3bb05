"""Ctrl-C and SIGTERM, as one exception that training can put off until it has saved a checkpoint."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(BaseException):
    """Not an `Exception`, or Hydra would go on to the next job."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.exit_status = 128 + signal_number


class Interruption:
    """A signal handler. It raises `Interrupted` at once or, while `deferred`, at the next `check`."""

    def __init__(self) -> None:
        self.deferred = False
        self.received: int | None = None
        self._received_at = 0.0

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self.received is None:
            self.received, self._received_at = number, time.monotonic()
            if not self.deferred:
                raise Interrupted(number)
        # A later Ctrl-C insists. Other repeats are only a parent process passing on what it got itself.
        elif number == signal.SIGINT and time.monotonic() - self._received_at > 1:
            raise Interrupted(number)

    def check(self) -> None:
        if self.received:
            raise Interrupted(self.received)


@contextmanager
def handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in SIGNALS if in_main_thread}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
