"""Reads the files that are no tables."""

from collections.abc import Iterator
from pathlib import Path

from derivo import DataError

MAX_BYTES = 100_000_000


def check_size(path: Path, limit: int) -> None:
    if path.is_file() and path.stat().st_size > limit:
        raise DataError(f"{path} is larger than the limit of {limit:,} bytes.")


def read_text(path: Path) -> str:
    try:
        check_size(path, MAX_BYTES)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it in UTF-8.") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


def lines_of(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and the words of each line that has any."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.split():
            yield f"{path}, line {number}", words
