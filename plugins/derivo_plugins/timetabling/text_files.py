"""Reads the files that are no tables."""

from collections.abc import Iterator
from pathlib import Path

from derivo.files import read_text

MAX_CHARACTERS = 100_000_000


def lines_of(path: Path, limit: int = MAX_CHARACTERS) -> Iterator[tuple[str, list[str]]]:
    """The place and the words of each line that has any."""
    for number, line in enumerate(read_text(path, limit).split("\n"), 1):
        if words := line.split():
            yield f"{path}, line {number}", words
