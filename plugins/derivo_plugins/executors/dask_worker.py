"""The part of the Dask executor that lives in each worker."""

import ctypes
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin, get_worker
from distributed.utils import sync

from derivo import DerivoError
from derivo.experiments import Payload, Suspect, Task, WorkerLost, WorkerState


class WorkerStates(WorkerPlugin):
    """Opens the payload once for each of the worker's threads, so that they share no problem."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._home = packed, (socket.gethostname(), os.getpid())
        self._states: dict[int, WorkerState] = {}
        self._busy: set[int] = set()
        self._interrupted = self._abandoned = False

    def setup(self, worker: Any) -> None:
        # Not before, as the plugin travels as a pickle.
        self._lock, self._door = threading.Condition(), threading.Lock()
        with suppress(DerivoError):  # its first task reports that
            self._forget_modules()

    def perform(self, key: str, task: Task) -> Any:
        thread = threading.get_ident()
        try:
            with self._turn(thread, alone=isinstance(task, Suspect)):
                _start_once(key)
                with self._lock:
                    if thread not in self._states:
                        self._states[thread] = Payload.open(self._packed, threads=1)
                reply = task(self._states[thread])
        except KeyboardInterrupt:
            raise WorkerLost("It was interrupted.") from None
        if self._abandoned:  # the worker may be shutting down, which is no Ctrl-C and no failure
            raise WorkerLost("Its Dask worker was shut down.")
        return reply

    @contextmanager
    def _turn(self, thread: int, alone: bool) -> Iterator[None]:
        """A suspect waits until the other threads are idle, and keeps them so."""
        with ExitStack() as door:
            door.enter_context(self._door)
            try:
                with self._lock:
                    self._lock.wait_for(lambda: not (alone and self._busy))
                    if self._interrupted:
                        raise KeyboardInterrupt
                    self._busy.add(thread)
                if not alone:
                    door.close()
                yield
            finally:
                with self._lock:
                    self._busy.discard(thread)
                    self._lock.notify_all()

    def interrupt(self) -> None:
        """Ctrl-C for each task under way. Dask cannot cancel one, and signals reach no thread."""
        with self._lock:
            self._interrupted = True
            while self._busy:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._busy.pop()), ctypes.py_object(KeyboardInterrupt)
                )

    def teardown(self, worker: Any) -> None:
        self._abandoned = True
        self.interrupt()
        if self._states:
            self._forget_modules()
        for state in self._states.values():
            state.close()

    def _forget_modules(self) -> None:
        """A worker outlives experiments, and must not keep a script that may yet be edited."""
        if self._home == (socket.gethostname(), os.getpid()):  # a cluster of the user's threads
            return
        sources = Payload.sources(self._packed)
        names = {source.name for source in sources}
        arrivals = (state.arrival for state in self._states.values())
        copies = tuple(str(each.copies) for each in arrivals if each and each.copies)
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            is_source = Path(file).name in names and Path(file).resolve() in sources
            if name != "__main__" and (is_source or file.startswith(copies)):
                del sys.modules[name]


def _start_once(key: str) -> None:
    """Dask starts a task again when its worker dies, and a crash would take one after another.

    The scheduler drops the mark together with the task.
    """
    worker = get_worker()
    if sync(worker.loop, worker.scheduler.get_metadata, keys=[key], default=None):
        raise WorkerLost("Its Dask workers died.")
    sync(worker.loop, worker.scheduler.set_metadata, keys=[key], value=True)


def perform(name: str, key: str, task: Task) -> Any:
    states: Any = get_worker().plugins[name]
    return states.perform(key, task)


def interrupt(name: str, dask_worker: Any) -> None:
    dask_worker.plugins[name].interrupt()
