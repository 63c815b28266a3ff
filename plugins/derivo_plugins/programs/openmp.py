"""GNU OpenMP waits for ever in a fork for the threads that the parent had started."""

import ctypes
import re
from contextlib import suppress
from pathlib import Path

PAUSE_SOFT = 1


def prepare_to_fork() -> None:
    """End those threads. OpenMP starts others when it needs them."""
    with suppress(OSError):
        for path in set(re.findall(r"/.*/libgomp[^/\n]*", Path("/proc/self/maps").read_text())):
            library = ctypes.CDLL(path)
            if hasattr(library, "omp_pause_resource_all"):
                library.omp_pause_resource_all(PAUSE_SOFT)
            else:  # before GCC 9
                library.omp_set_num_threads(1)
