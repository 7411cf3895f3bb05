"""Ctrl-C and SIGTERM, as one exception that training can put off until it has saved a checkpoint."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(BaseException):
    """Not an `Exception`, or Hydra would go on to the next job; nor a `SystemExit`, whose status gets lost."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.exit_status = 128 + signal_number


class Interruption:
    """A signal handler. It raises `Interrupted` at once or, while `deferred`, at the next `check`."""

    def __init__(self) -> None:
        self.deferred = False
        self.received: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        first = self.received is None
        self.received = self.received or number
        # A repeated Ctrl-C insists. A repeated SIGTERM is only the sweep passing on what it got itself.
        if (first and not self.deferred) or (not first and number == self.received == signal.SIGINT):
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
