"""SLURM, containers and `timeout` ask a program to end with SIGTERM. It acts like Ctrl-C."""

import math
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

ECHO_SECONDS = 5.0
"""One request often arrives twice, and the second must not cut the saving short."""


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """A program that has its own handler keeps it."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    owner, last = os.getpid(), -math.inf

    def interrupt(number: int, frame: object) -> None:
        nonlocal last
        if os.getpid() != owner:  # a fork, such as a worker of the user's own pool
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        if monotonic() - last > ECHO_SECONDS:
            last = monotonic()
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
