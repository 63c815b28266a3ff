"""Reads users' text files, and writes files so that a crash or a full disk loses nothing."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from derivo.errors import DataError, DerivoError

__all__ = ["read_text", "write_atomically"]

DRAFT_SUFFIX = ".draft"


def read_text(path: Path, limit: int, error: type[DerivoError] = DataError) -> str:
    """A UTF-8 file of at most `limit` characters, without its byte-order mark."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as cause:
        raise error(f"Cannot read {path}: {cause.strerror}.") from None
    except UnicodeError:
        raise error(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > limit:
        raise error(f"{path} is longer than the limit of {limit:,} characters.")
    return text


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
