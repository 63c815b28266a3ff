"""Writes files so that a crash or a full disk loses nothing."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from derivo.errors import DataError

__all__ = ["write_atomically"]

DRAFT_SUFFIX = ".draft"


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace a file only once its successor is whole and on the disk. Text is written as UTF-8.

    A link is followed, and the file keeps its permissions. Raises `DataError`.
    """
    file, content = Path(path), content.encode() if isinstance(content, str) else content
    try:
        if file.exists() and not file.is_file():  # a pipe or a device cannot be replaced
            file.write_bytes(content)
        else:
            _replace(file.resolve(), content)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(file: Path, content: bytes) -> None:
    draft = file.with_name(f".{os.getpid()}-{threading.get_ident()}{DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as stream:
            with suppress(OSError):  # there is no such file yet, or the disk knows no modes
                shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
