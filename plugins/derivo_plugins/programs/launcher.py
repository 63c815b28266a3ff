"""A bare interpreter that forks supervisors, which spares each the 0.1 s of starting Python.

It never loads a user's code, and it ends when its connection closes. The fork server of
`multiprocessing` would run the user's main script again, and cannot fix the hashes of strings.
"""

import importlib
import os
import signal
import socket
from contextlib import suppress

from derivo_plugins.programs import processes, supervisor
from derivo_plugins.programs.jobs import PID_BYTES

_PRELOADED = ("derivo.modules", "derivo_plugins.programs.python")


def main(descriptor: int) -> None:
    """A request is two open files: a supervisor's line and its standard error. It gets a pid."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    signal.signal(signal.SIGCHLD, lambda *_: processes.has_children())  # which reaps
    for name in _PRELOADED:
        importlib.import_module(name)
    with suppress(ConnectionError), socket.socket(fileno=descriptor) as requests:
        while files := socket.recv_fds(requests, 1, 2)[1]:
            if (pid := os.fork()) == 0:
                requests.close()
                _become_supervisor(*files)
            for file in files:
                os.close(file)
            requests.sendall(pid.to_bytes(PID_BYTES))
    os._exit(0)


def _become_supervisor(line: int, errors: int) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(errors, 2)
    os.close(errors)
    importlib.invalidate_caches()
    supervisor.main(line)
