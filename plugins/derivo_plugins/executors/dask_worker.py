"""The part of the Dask executor that lives in each worker."""

import ctypes
import sys
import threading
from typing import Any

from distributed import WorkerPlugin, get_worker

from derivo.experiments import Payload, Task, WorkerLost, WorkerState


class WorkerStates(WorkerPlugin):
    """Opens the payload once for each of the worker's threads, so that they share no problem."""

    def __init__(self, packed: bytes, files: set[str]) -> None:
        self._packed, self._files = packed, files
        self._states: dict[int, WorkerState] = {}
        self._busy: set[int] = set()
        self._interrupted = self._abandoned = False

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()  # not before: the plugin travels as a pickle
        self._forget_modules()

    def perform(self, task: Task) -> Any:
        thread = threading.get_ident()
        if thread not in self._states:
            self._states[thread] = Payload.open(self._packed, threads=1)
        try:
            with self._lock:
                if self._interrupted:
                    raise KeyboardInterrupt
                self._busy.add(thread)
            try:
                reply = task(self._states[thread])
            finally:
                with self._lock:
                    self._busy.discard(thread)
        except KeyboardInterrupt:
            raise WorkerLost("It was interrupted.") from None
        if self._abandoned:  # the worker may be shutting down, which is no Ctrl-C and no failure
            raise WorkerLost("Its Dask worker was shut down.")
        return reply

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
        self._forget_modules()
        for state in self._states.values():
            state.close()

    def _forget_modules(self) -> None:
        """A worker outlives experiments, and must not keep a script that may yet be edited."""
        copies = tuple(state.files.name for state in self._states.values() if state.files)
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if name != "__main__" and (file in self._files or file.startswith(copies)):
                del sys.modules[name]


def perform(name: str, task: Task) -> Any:
    states: Any = get_worker().plugins[name]
    return states.perform(task)


def interrupt(name: str, dask_worker: Any) -> None:
    dask_worker.plugins[name].interrupt()
