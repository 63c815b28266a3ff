"""The run's end of a supervisor process."""

import os
import subprocess
import sys
import warnings
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from derivo import SettingError
from derivo.engine import check_cancelled
from derivo_plugins.programs import openmp
from derivo_plugins.programs.jobs import DISMISSAL, Job, Orders

POLL_SECONDS = 0.05
GRACE_SECONDS = 5
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from derivo_plugins.programs.supervisor import main; main(int(sys.argv[1]))"
)


class Link:
    """It is closed by any error, since an answer might still be on its way."""

    def __init__(self, line: Connection, process: Any, orders: Orders) -> None:
        self._line, self.close = line, weakref.finalize(self, _end, line, process)
        if error := self.ask(orders):
            self.close()
            raise SettingError(str(error))

    @classmethod
    def fresh(cls, orders: Orders, hash_seed: int = 0) -> "Link":
        """With one `hash_seed`, sets have one order in every process."""
        line, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # the run's standard output is for its results
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C must not look like a program's crash
                env={"PYTHONHASHSEED": str(hash_seed), **os.environ},
            )
        return cls(line, process, orders)

    @classmethod
    def forked(cls, orders: Orders, job: Job) -> "Link":
        """A copy of this process, which has the job exactly as the user left it."""
        import psutil

        from derivo_plugins.programs.supervisor import main

        line, theirs = Pipe()
        openmp.prepare_to_fork()
        # Python warns that a fork may deadlock. Its programs then time out, which proves nothing.
        with warnings.catch_warnings(action="ignore"):
            pid = os.fork()
        if pid == 0:
            try:
                line.close()
                os.setsid()
                nowhere = os.open(os.devnull, os.O_RDWR)
                for standard in range(3):
                    os.dup2(nowhere, standard)
                sys.stdout = sys.stderr = os.fdopen(nowhere, "w")
                main(theirs.fileno(), job)
            finally:
                os._exit(1)
        theirs.close()
        return cls(line, psutil.Process(pid), orders)

    def ask(self, message: object) -> Any:
        try:
            self._line.send(message)
            while not self._line.poll(POLL_SECONDS):
                check_cancelled()
            return self._line.recv()
        except BaseException as error:
            self.close()
            if isinstance(error, EOFError | ConnectionError):
                raise SettingError(
                    "The process that loads the fitness script and watches its programs has died."
                ) from None
            raise


def _end(line: Connection, process: Any) -> None:
    """For a process of `subprocess` or of `psutil`."""
    with suppress(Exception):  # it has gone already, or is slow to
        process.send_signal(DISMISSAL)
        line.close()
        process.wait(GRACE_SECONDS)
        return
    with suppress(Exception):
        line.close()
        process.kill()
        process.wait()
