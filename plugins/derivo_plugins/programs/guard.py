"""Scores phenotypes in other processes, under limits on time and memory."""

import os
import subprocess
import sys
import weakref
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

import cloudpickle

from derivo import FitnessError, SettingError
from derivo.engine import check_cancelled
from derivo_plugins.programs.jobs import Job, Orders, ProgramFailure, ScriptError, Shape

POLL_SECONDS = 0.05
GRACE_SECONDS = 5
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from derivo_plugins.programs.supervisor import main; main(int(sys.argv[1]))"
)


class Guard:
    """Each thread that calls `score` is served by a process, which stays until `close`."""

    def __init__(self, job: Job, shape: Shape, timeout: float, megabytes: int) -> None:
        if os.name != "posix":
            raise SettingError("Limits on evolved programs need Linux, macOS or WSL.")
        try:
            self._orders = Orders(cloudpickle.dumps(job), shape, timeout, megabytes)
        except Exception as error:
            raise SettingError(
                f"The fitness function cannot be sent to another process ({error}). "
                "Put it in a file, and name it as module:function."
            ) from error
        self._idle: deque[_Link] = deque()

    def score(self, tasks: list[tuple[str, int]]) -> list[list[float] | ProgramFailure]:
        """The outcome of each pair of a phenotype and a seed."""
        try:
            link, loaded = self._idle.pop(), True
        except IndexError:
            link, loaded = _Link(), False
        try:
            if not loaded and (error := link.ask(self._orders)):
                raise SettingError(str(error))
            outcomes: list[Any] = link.ask(tasks)
        except (EOFError, ConnectionError):
            link.close()
            raise SettingError(
                "The process that loads the fitness script and watches its programs has died."
            ) from None
        except BaseException:
            link.close()
            raise
        self._idle.append(link)
        if isinstance(outcomes[-1], ScriptError):
            raise FitnessError(str(outcomes[-1]), tasks[len(outcomes) - 1][0])
        return outcomes

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class _Link:
    """The run's end of one supervisor."""

    def __init__(self) -> None:
        self._line, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # the run's standard output is for its results
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C must not look like a program's crash
                env={"PYTHONHASHSEED": "0", **os.environ},  # one order of sets in every process
            )
        self.close = weakref.finalize(self, _end, self._line, process)

    def ask(self, message: object) -> Any:
        self._line.send(message)
        while not self._line.poll(POLL_SECONDS):
            check_cancelled()
        return self._line.recv()


def _end(line: Any, process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    line.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
    process.kill()
    process.wait()
