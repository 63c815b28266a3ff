"""The run's end of a supervisor process."""

import os
import socket
import subprocess
import sys
import threading
import warnings
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, ClassVar

import psutil

from derivo import SettingError
from derivo.engine import check_cancelled
from derivo_plugins.programs import openmp
from derivo_plugins.programs.jobs import DISMISSAL, PID_BYTES, Job, Orders

POLL_SECONDS = 0.05
GRACE_SECONDS = 5
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from derivo_plugins.programs.launcher import main; main(int(sys.argv[1]))"
)
_DIED = "The process that loads the fitness script and watches its programs has died."


class _Launcher:
    """This end of a `launcher` process, which stays for later runs in the same surroundings."""

    _turn = threading.Lock()
    _latest: ClassVar["_Launcher | None"] = None

    def __init__(self, environment: dict[str, str], surroundings: object) -> None:
        self._surroundings = surroundings
        self._requests, theirs = socket.socketpair()
        self._requests.settimeout(None)
        theirs.settimeout(None)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # the run's standard output is for its results
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C must not look like a program's crash
                env=environment,
            )
        weakref.finalize(self, _end, self._requests, self._process, os.getpid())

    @classmethod
    def launch(cls, line: Connection, hash_seed: int) -> tuple["_Launcher", psutil.Process]:
        """A new supervisor on that line. Its launcher must be kept, to reap it."""
        environment = {"PYTHONHASHSEED": str(hash_seed), **os.environ}
        surroundings = environment, [*sys.path], os.getpid(), os.geteuid(), Path().stat()[1:3]
        with cls._turn:
            known, cls._latest = cls._latest, None  # after an error, an answer may be on its way
            if not (known and known._surroundings == surroundings and known._is_alive()):
                known = cls(environment, surroundings)
            try:
                socket.send_fds(known._requests, [b"?"], [line.fileno(), 2])
                pid = int.from_bytes(known._requests.recv(PID_BYTES, socket.MSG_WAITALL))
            except ConnectionError:
                pid = 0
            if not pid:
                raise SettingError(_DIED)
            cls._latest = known
        return known, psutil.Process(pid)

    def _is_alive(self) -> bool:
        return self._process.poll() is None


class Link:
    """It is closed by any error, since an answer might still be on its way."""

    def __init__(
        self, line: Connection, process: psutil.Process, orders: Orders, parent: object = None
    ) -> None:
        self._line, self.close = (
            line,
            weakref.finalize(self, _end, line, process, os.getpid(), parent),
        )
        if error := self.ask(orders):
            self.close()
            raise SettingError(str(error))

    @classmethod
    def fresh(cls, orders: Orders, hash_seed: int = 0) -> "Link":
        """With one `hash_seed`, sets have one order in every process."""
        line, theirs = Pipe()
        with theirs:
            launcher, process = _Launcher.launch(theirs, hash_seed)
        return cls(line, process, orders, launcher)

    @classmethod
    def forked(cls, orders: Orders, job: Job) -> "Link":
        """A copy of this process, which has the job exactly as the user left it."""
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
                raise SettingError(_DIED) from None
            raise


def _end(line: Connection | socket.socket, process: Any, owner: int, parent: object = None) -> None:
    """For a process of `subprocess` or of `psutil`. Its `parent` lives for at least as long."""
    if os.getpid() != owner:  # a fork of the caller has only a copy of the line
        line.close()
        return
    with suppress(Exception):  # it has gone already, or is slow to
        process.send_signal(DISMISSAL)
        line.close()
        process.wait(GRACE_SECONDS)
        return
    with suppress(Exception):
        line.close()
        process.kill()
        process.wait()
