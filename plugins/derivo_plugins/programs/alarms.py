"""Breaks into Python code that has run for too long."""

import ctypes
import signal
import threading
from collections.abc import Callable

REPEAT_SECONDS = 0.1
"""A bare `except` in the user's code may swallow the first."""
MOST_SECONDS = 1e8


class Overdue(BaseException):
    """Raised in the middle of the work."""


def call_within(seconds: float, work: Callable[[], None]) -> None:
    """A signal also reaches long arithmetic and sleep, but only in the main thread."""
    seconds = min(seconds, MOST_SECONDS)
    if threading.current_thread() is threading.main_thread():
        # If the program uses the clock's alarm itself, the one that counts CPU time serves.
        for timer, number in (
            (signal.ITIMER_REAL, signal.SIGALRM),
            (signal.ITIMER_VIRTUAL, signal.SIGVTALRM),
        ):
            if signal.getsignal(number) == signal.SIG_DFL:
                return _under_signal(timer, number, seconds, work)
    return _under_watch(seconds, work)


def _under_signal(timer: int, number: int, seconds: float, work: Callable[[], None]) -> None:
    is_working = True

    def ring(*_: object) -> None:
        if is_working:
            raise Overdue

    signal.signal(number, ring)
    try:
        signal.setitimer(timer, seconds, REPEAT_SECONDS)
        work()
    finally:
        is_working = False
        signal.setitimer(timer, 0)
        if (theirs := signal.signal(number, signal.SIG_DFL)) is not ring:
            signal.signal(number, theirs)


def _under_watch(seconds: float, work: Callable[[], None]) -> None:
    thread, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    is_working = True

    def watch() -> None:
        pause = seconds
        while not done.wait(pause) and is_working:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Overdue))
            pause = REPEAT_SECONDS

    threading.Thread(target=watch, daemon=True).start()
    try:
        work()
    finally:
        is_working = False
        done.set()
