"""Workers on this machine.

Each is a fresh interpreter, as under the spawn start method, but the main script is never run
again: it needs no `__main__` guard. A worker that dies costs only its own task, where the pools
of `concurrent.futures` and loky fail every task under way. Nor can they tell a task's progress, or
send a paused run back to the worker that holds it.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import attrs

from derivo import PluginError, settings
from derivo.engine import available_cores
from derivo.experiments import Payload, Task, WorkerLost

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
EXIT_SECONDS = 2.0


@attrs.frozen
class Processes:
    """Processes on this machine."""

    jobs: int | None = settings.integer(None, "Default: the cores available.", low=1, high=1024)

    @contextmanager
    def start(self, payload: Payload) -> Iterator["_ProcessPool"]:
        count = min(self.jobs or available_cores(), payload.tasks)
        pool = _ProcessPool(count, payload.pack(with_files=False))
        try:
            yield pool
        finally:
            pool.close()


class _Process:
    def __init__(self, packed: bytes, threads: int) -> None:
        self.progress = 0.0
        self._greeting: tuple[bytes, int] | None = (packed, threads)
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
        search_path = os.pathsep.join(entry or os.curdir for entry in map(str, sys.path))
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "derivo_plugins.executors.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**limits, **os.environ, "PYTHONPATH": search_path},
            start_new_session=True,  # so that Ctrl-C reaches it once, through the coordinator
        )

    def perform(self, task: Task) -> Any:
        requests, replies = self.child.stdin, self.child.stdout
        assert requests
        assert replies
        try:
            if self._greeting:
                pickle.dump(self._greeting, requests)
                self._greeting = None
            pickle.dump(task, requests)
            requests.flush()
            while (message := pickle.load(replies))[0] == "progress":
                self.progress = message[1]
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            status = self.child.returncode
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise WorkerLost(f"Its process died ({how}).") from None
        finally:
            self.progress = 0.0
        if message[0] == "error":
            raise PluginError(f"A worker process cannot do its work; try jobs=1.\n{message[1]}")
        return message[1]

    def dismiss(self) -> None:
        """A worker ends when its input does, as it also does if the coordinator is killed."""
        with suppress(OSError):
            self.child.stdin.close()  # type: ignore[union-attr]

    def reap(self) -> None:
        try:
            self.child.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()

    def close(self) -> None:
        self.dismiss()
        self.reap()
        self.child.stdout.close()  # type: ignore[union-attr]


class _ProcessPool:
    """A thread waits on each busy process."""

    def __init__(self, count: int, packed: bytes) -> None:
        self.count, self._packed = count, packed
        self._threads = ThreadPoolExecutor(count, "derivo-pool")
        self._processes: list[_Process] = []
        # Last in, first out: a paused run goes on in the process that still holds it.
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        self._closed = False
        for _ in range(count):
            self._idle.put(self._spawn())

    def _spawn(self) -> _Process:
        process = _Process(self._packed, max(1, available_cores() // self.count))
        self._processes.append(process)
        return process

    def submit(self, task: Task) -> "Future[Any]":
        return self._threads.submit(self._perform, task)

    def _perform(self, task: Task) -> Any:
        process = self._idle.get()
        try:
            return process.perform(task)
        except WorkerLost:
            if not self._closed:
                self._processes.remove(process)
                process = self._spawn()
            raise
        finally:
            self._idle.put(process)

    def progress(self) -> float:
        return sum(process.progress for process in self._processes)

    def interrupt(self) -> None:
        for process in self._processes:
            process.child.send_signal(signal.SIGINT)

    def close(self) -> None:
        self._closed = True
        for process in list(self._processes):
            process.dismiss()
        for process in list(self._processes):
            process.reap()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.close()
