"""Keeps two processes from writing to one results folder."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from derivo.errors import DataError

LOCK = ".lock"


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, however that happens.

    Many clusters' file systems have no locks. There a `Claim` alone decides.
    """
    with (folder / LOCK).open("ab") as file:
        try:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise DataError(
                f"Another process is writing to {folder}. Wait for it to end."
            ) from None
        except (ImportError, OSError):
            pass
        yield


class Claim:
    """The latest to claim a folder may write to it, so a killed job leaves nothing in the way."""

    def __init__(self, folder: Path) -> None:
        self._file, self._token = folder / ".writer.lock", secrets.token_hex()
        self._file.write_text(self._token)

    def require(self) -> None:
        with suppress(FileNotFoundError):
            if self._file.read_text() != self._token:
                raise DataError(
                    f"Another process has taken over {self._file.parent}, and will finish the runs."
                )
